// Reading a JSON value without a `when`, and making one from Kotlin's own values.

package t3.kickoff

/** The value, if it is `true` or `false`. */
val JsonValue.bool: Boolean? get() = (this as? JsonValue.Bool)?.value

/** The value, if it is an integer. */
val JsonValue.integer: Long? get() = (this as? JsonValue.Integer)?.value

/** The value, if it is any number. */
val JsonValue.number: Double? get() = (this as? JsonValue.Real)?.value ?: integer?.toDouble()

/** The value, if it is a string. */
val JsonValue.string: String? get() = (this as? JsonValue.Text)?.value

/** The items, if it is an array. */
val JsonValue.array: List<JsonValue>? get() = (this as? JsonValue.Array)?.value

/** The fields, if it is an object. */
val JsonValue.fields: Map<String, JsonValue>? get() = (this as? JsonValue.Object)?.value

/** The field of that name, if it is an object that has one. */
operator fun JsonValue.get(name: String): JsonValue? = fields?.get(name)

/** A null, boolean, number or string, or a list or a map with string keys of such values. */
@Throws(KickoffException::class)
fun JsonValue.Companion.of(value: Any?): JsonValue = when (value) {
    null -> JsonValue.Null
    is JsonValue -> value
    is Boolean -> JsonValue.Bool(value)
    is Byte, is Short, is Int, is Long -> JsonValue.Integer((value as Number).toLong())
    is Float, is Double -> JsonValue.Real(value.toString().toDouble())
    is CharSequence -> JsonValue.Text(value.toString())
    is Collection<*> -> JsonValue.Array(value.map { of(it) })
    is Map<*, *> -> JsonValue.Object(value.entries.associate { (it.key as? String ?: refuse(it.key)) to of(it.value) })
    else -> refuse(value)
}

private fun refuse(value: Any?): Nothing {
    val message = "JSON has no place for this ${value?.javaClass?.simpleName}."
    throw KickoffException(KickoffError(ErrorCode.INVALID_INPUT, message, null, emptyMap(), emptyList()))
}

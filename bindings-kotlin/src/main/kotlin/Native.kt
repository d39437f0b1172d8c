// What makes the generated types at home in Kotlin.

package t3.kickoff

/** What every call throws. Its message is for people, and its [code] for programs. */
class KickoffException(val error: KickoffError) : Exception(error.message) {
    /** What a program branches on. */
    val code: ErrorCode get() = error.code

    /** Flat facts, such as a `path`. */
    val detail: Map<String, JsonValue> get() = error.detail

    /** The ways to go on. */
    val choices: List<Choice> get() = error.choices

    /** The generated calls find the exception through this. */
    internal companion object : UniffiRustCallStatusErrorHandler<KickoffException> {
        @Suppress("PARAMETER_NAME_CHANGED_ON_OVERRIDE")
        override fun lift(buffer: RustBuffer.ByValue): KickoffException = FfiConverterTypeKickoffException.lift(buffer)
    }
}

internal val Thrown.error: KickoffError
    get() = when (this) {
        is Thrown.Failure -> error
    }

/** Where the cursor goes, in UTF-16 units, as `EditText.setSelection` and `TextRange` take it. */
val ComposerText.cursor: Int get() = unsignedCursor.toInt()

// Reading a JSON value without a switch, and writing one as a literal.

extension JsonValue {
    /// The value, if it is `true` or `false`.
    public var bool: Bool? { if case .bool(let value) = self { value } else { nil } }
    /// The value, if it is an integer.
    public var integer: Int64? { if case .integer(let value) = self { value } else { nil } }
    /// The value, if it is any number.
    public var number: Double? { if case .real(let value) = self { value } else { integer.map(Double.init) } }
    /// The value, if it is a string.
    public var string: String? { if case .text(let value) = self { value } else { nil } }
    /// The items, if it is an array.
    public var array: [JsonValue]? { if case .array(let value) = self { value } else { nil } }
    /// The fields, if it is an object.
    public var object: [String: JsonValue]? { if case .object(let value) = self { value } else { nil } }
    /// The field of that name, if it is an object that has one.
    public subscript(name: String) -> JsonValue? { object?[name] }

    /// A typed value, such as a `Strategy`, as a setting holds it.
    public init(_ value: some JsonForm) throws { try self.init(json: value.toJson()) }
    /// The typed value that this one spells.
    public func decoded<Value: JsonForm>(as type: Value.Type = Value.self) throws -> Value { try Value(json: toJson()) }
}

extension JsonValue: ExpressibleByBooleanLiteral, ExpressibleByIntegerLiteral, ExpressibleByFloatLiteral,
    ExpressibleByStringInterpolation, ExpressibleByArrayLiteral, ExpressibleByDictionaryLiteral
{
    public init(booleanLiteral value: Bool) { self = .bool(value: value) }
    public init(integerLiteral value: Int64) { self = .integer(value: value) }
    public init(floatLiteral value: Double) { self = .real(value: value) }
    public init(stringLiteral value: String) { self = .text(value: value) }
    public init(arrayLiteral items: JsonValue...) { self = .array(value: items) }
    public init(dictionaryLiteral fields: (String, JsonValue)...) {
        self = .object(value: Dictionary(fields) { _, last in last })
    }
}

// What makes the generated types at home in Swift.

import Foundation

/// A type that a client and an environment send each other.
public protocol JsonForm {
    /// Reads the JSON form. An environment's `{"error":…}` in its place is thrown as that `KickoffError`.
    init(json: String) throws
    /// The JSON form.
    func toJson() throws -> String
}

extension KickoffError: LocalizedError, CustomStringConvertible {
    public var errorDescription: String? { message }
    public var description: String { message }
}

extension Thrown {
    var error: KickoffError {
        switch self {
        case .Failure(let error): error
        }
    }
}

extension ComposerText {
    /// Where the cursor goes, in UTF-16 units.
    public var cursor: Int { Int(unsignedCursor) }
    /// The cursor, as a text view's `selectedRange`.
    public var selectedRange: NSRange { NSRange(location: cursor, length: 0) }
}

import Foundation
import T3Kickoff
import Testing

private let wireTypes: [String: any (JsonForm & Sendable).Type] = [
    "Request": ThreadRequest.self, "Plan": Plan.self, "Progress": StageProgress.self, "Workspace": Workspace.self,
    "Error": KickoffError.self, "SettingsView": SettingsView.self, "PromptState": PromptState.self,
    "ForkLibrary": ForkLibrary.self,
]

private func run(_ call: String, _ args: JsonValue) throws -> any JsonForm {
    func text(_ name: String) -> String { args[name]!.string! }
    func arg<T: JsonForm>(_ name: String) throws -> T { try args[name]!.decoded() }
    func list(_ items: [some JsonForm]) throws -> JsonValue { .array(value: try items.map { try JsonValue($0) }) }
    let layers = try args["layers"]?.decoded(as: Layers.self)
    switch call {
    case "resolveSetting":
        let draft = try args["draft"]?.decoded(as: Draft.self)
        return try resolveSetting(view: arg("view"), key: text("key"), layers: layers, draft: draft)
    case "newDraft":
        return try resolveDraft(view: arg("view"), resolvedText: text("resolvedText"), layers: layers)
    case "resolvePrompt":
        let enabled = args["modelEditingEnabled"]!.bool!
        return try JsonValue.text(value: resolvePrompt(text: text("text"), modelEditingEnabled: enabled))
    case "prefill":
        return try prefill(resolvedText: text("resolvedText"), draft: text("draft"), previous: args["previous"]?.string)
    case "insert":
        return try insertPrompt(text: text("text"), cursor: Int(args["cursor"]!.integer!), content: text("content"))
    case "search":
        let index = try SearchIndex(prompts: args["prompts"]!.array!.map { try $0.decoded() })
        return try list(index.search(query: text("query"), limit: args["limit"]?.integer.map(UInt32.init)))
    case "diff":
        return try list(diffPrompts(old: text("old"), new: text("new")))
    case "mergePrompts":
        return try mergePrompts(ours: arg("ours"), theirs: arg("theirs"))
    case "mergeLibraries":
        return try mergeLibraries(ours: arg("ours"), theirs: arg("theirs"))
    case "libraryPrompts":
        return try list(libraryPrompts(snapshot: arg("snapshot")))
    case "mergeAccounts":
        return try withKickoff { kickoff, _ in
            _ = try kickoff.mergeAccount(theirs: arg("ours"))
            return try kickoff.mergeAccount(theirs: arg("theirs"))
        }
    case "wire":
        return try wireTypes[text("type")]!.init(json: args["json"]!.toJson())
    default:
        fatalError("There is no call \(call).")
    }
}

@Test func everySharedCaseHasItsAnswer() throws {
    let file = URL(fileURLWithPath: #filePath + "/../../../../tests/cases/cases.json").standardized
    let cases = try JsonValue(json: String(contentsOf: file, encoding: .utf8)).array!
    #expect(!cases.isEmpty)
    for item in cases {
        var actual: JsonValue
        do {
            actual = ["result": try JsonValue(json: run(item["call"]!.string!, item["args"]!).toJson())]
        } catch let error as KickoffError {
            actual = ["error": try JsonValue(error.code)]
        }
        let expected = JsonValue.object(value: item.object!.filter { ["result", "error"].contains($0.key) })
        // By bytes: to Swift, two spellings of one accent are equal.
        let (got, wanted) = (try actual.toJson(), try expected.toJson())
        #expect(got.utf8.elementsEqual(wanted.utf8), "\(item["name"]!.string!): \(got) is not \(wanted)")
    }
}

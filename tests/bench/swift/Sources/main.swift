// Prints each call's median nanoseconds. Usage: bench STATE_DIR SCALE

import Foundation
import T3Kickoff

func time<Answer>(_ name: String, _ call: () throws -> Answer) rethrows {
    var (times, spent) = ([UInt64](), UInt64(0))
    while times.count < 5 || spent < 150_000_000 {
        let start = DispatchTime.now().uptimeNanoseconds
        _ = try call()
        times.append(DispatchTime.now().uptimeNanoseconds - start)
        spent += times[times.count - 1]
    }
    print("\(name)\t\(times.sorted()[times.count / 2])")
}

func prose(bytes: Int) -> String {
    let words = ["plan", "the", "test", "review", "café", "שלום", "🚀", "first", "stack", "options", "release.\n"]
    return (0..<bytes / 6).map { _ in words.randomElement() ?? "" }.joined(separator: " ")
}

var clock = Int64(Date().timeIntervalSince1970 * 1000) + 3_600_000
@MainActor func later() -> Int64 {
    clock += 1
    return clock
}
@MainActor func fresh() -> String { "\(later())" }

let (stateDir, scale) = (CommandLine.arguments[1], Int(CommandLine.arguments[2]) ?? 1)
let (text, other) = (prose(bytes: 2000 * scale), prose(bytes: 500))
let edited = text.replacingOccurrences(of: "stack options", with: "other words")
let prompts = (1...100 * scale).map { SavedPrompt(id: "p\($0)", title: prose(bytes: 24), content: prose(bytes: 500)) }
let keys = (1...10 * scale).map { KeyDefinition(key: "key\($0)", scopes: [.account], defaultValue: "") }
let account = AccountSnapshot(settings: keys.map { StoredSetting(key: $0.key, value: "value", revision: 1) })
let layers = Layers(account: Dictionary(uniqueKeysWithValues: account.settings.map { ($0.key, $0.value) }))
let view = SettingsView(layers: layers, projectFile: [:], defaults: [:], hostKeys: keys)
let request = ThreadRequest(project: "/src/app", threadId: "t1", draft: Draft(branch: "me/x"), layers: layers)

let kickoff = try Kickoff(stateDir: stateDir, keys: keys)
let model = kickoff.forModel(caller: Caller())
for _ in 1...20 { _ = try kickoff.changePrompt(change: PromptChange(text: text + fresh(), modelEditingEnabled: true)) }
_ = try model.propose(text: edited, rationale: "Clearer")
_ = try kickoff.importForkLibrary(theirs: ForkLibrary(updatedAt: 1, prompts: prompts))
_ = try kickoff.mergeAccount(theirs: account)
try FileManager.default.createDirectory(atPath: stateDir + "/files", withIntermediateDirectories: true)
for prompt in prompts.prefix(10 * scale) {
    try prompt.content.write(toFile: "\(stateDir)/files/\(prompt.id).md", atomically: false, encoding: .utf8)
}
let (history, library) = (try kickoff.exportPrompt(), try kickoff.exportLibrary())
let (index, requestJson, libraryJson) = (try SearchIndex(prompts: prompts), try request.toJson(), try library.toJson())

time("isIsolated (the cost of crossing)") { isIsolated(strategy: .freshWorktree) }
try time("strategyLabel") { try strategyLabel(strategy: .freshWorktree) }
time("describeChoice") { describeChoice(kind: .useLastKnown) }
time("defaultPrompt") { defaultPrompt() }
try time("resolvePrompt") { try resolvePrompt(text: text, modelEditingEnabled: true) }
try time("prefill") { try prefill(resolvedText: text, draft: other) }
try time("insertPrompt") { try insertPrompt(text: text, cursor: 1000, content: other) }
try time("diffPrompts") { try diffPrompts(old: text, new: edited) }
try time("revealHidden") { try revealHidden(text: text) }
try time("parsePromptFile") { try parsePromptFile(content: text) }
try time("mergePrompts") { try mergePrompts(ours: history, theirs: history) }
try time("mergeLibraries") { try mergeLibraries(ours: library, theirs: library) }
try time("libraryPrompts") { try libraryPrompts(snapshot: library) }
try time("SearchIndex") { try SearchIndex(prompts: prompts) }
try time("SearchIndex.search, 20 hits") { try index.search(query: "plan tst", limit: 20) }
try time("resolveSettings") { try resolveSettings(view: view, layers: layers) }
try time("resolveSetting") { try resolveSetting(view: view, key: "key1", layers: layers) }
try time("resolveDraft") { try resolveDraft(view: view, resolvedText: text, layers: layers) }
try time("ThreadRequest to JSON") { try request.toJson() }
try time("ThreadRequest from JSON") { try ThreadRequest(json: requestJson) }
try time("LibrarySnapshot to JSON") { try library.toJson() }
try time("LibrarySnapshot from JSON") { try LibrarySnapshot(json: libraryJson) }
try time("Kickoff") { try Kickoff(stateDir: stateDir, keys: keys) }
try time("prompt") { try kickoff.prompt() }
try time("Kickoff.prefill") { try kickoff.prefill(draft: other) }
try time("newDraft") { try kickoff.newDraft() }
try time("reviewPrompt") { try kickoff.reviewPrompt() }
try time("promptAudit") { try kickoff.promptAudit() }
try time("exportPrompt") { try kickoff.exportPrompt() }
try time("ModelHandle.read") { try model.read() }
try time("ModelHandle.propose") { try model.propose(text: edited, rationale: fresh()) }
try time("mergePrompt") { try kickoff.mergePrompt(theirs: history) }
try time("changePrompt") { try kickoff.changePrompt(change: PromptChange(text: text + fresh())) }
try time("importPrompt") { try kickoff.importPrompt(content: text + fresh()) }
try time("savedPrompts") { try kickoff.savedPrompts() }
try time("savedPrompt") { try kickoff.savedPrompt(id: "p1") }
try time("searchSavedPrompts") { try kickoff.searchSavedPrompts(query: "plan tst", limit: 20) }
try time("exportLibrary") { try kickoff.exportLibrary() }
try time("mergeLibrary") { try kickoff.mergeLibrary(theirs: library) }
try time("exportForkLibrary") { try kickoff.exportForkLibrary() }
try time("importForkLibrary") {
    try kickoff.importForkLibrary(theirs: ForkLibrary(updatedAt: later(), prompts: prompts))
}
try time("editSavedPrompt") { try kickoff.editSavedPrompt(id: "p1", edit: SavedPromptEdit(title: fresh())) }
try time("moveSavedPrompt") { try kickoff.moveSavedPrompt(id: "p\(later() % 50 + 1)") }
try time("add, then removeSavedPrompt") {
    try kickoff.removeSavedPrompt(id: kickoff.addSavedPrompt(title: "New", content: other).id)
}
try time("importPromptFiles") { try kickoff.importPromptFiles(path: stateDir + "/files") }
try time("settings") { try kickoff.settings() }
try time("setting") { try kickoff.setting(key: "key1") }
try time("storedSettings") { try kickoff.storedSettings(scope: .account) }
try time("clientLayers") { try kickoff.clientLayers() }
try time("exportAccount") { try kickoff.exportAccount() }
try time("mergeAccount") { try kickoff.mergeAccount(theirs: account) }
try time("changeSetting") {
    try kickoff.changeSetting(change: SettingChange(key: "key1", scope: .account, value: "\(later())"))
}
try time("recover") { try kickoff.recover() }

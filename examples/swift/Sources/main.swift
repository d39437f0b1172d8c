// A phone's day: offline edits, a new thread that cannot reach its remote, and a merge.
//
// Usage: phone PHONE_STATE_DIR PROJECT ENVIRONMENT_PROGRAM ENVIRONMENT_STATE_DIR

import Foundation
import T3Kickoff

let arguments = CommandLine.arguments
guard arguments.count == 5 else {
    print("Usage: phone PHONE_STATE_DIR PROJECT ENVIRONMENT_PROGRAM ENVIRONMENT_STATE_DIR")
    exit(2)
}
let (kickoff, project) = (try Kickoff(stateDir: arguments[1]), arguments[2])

/// Stands for the app's connection: JSON goes to the environment, and JSON comes back.
func ask<Answer: JsonForm>(_ call: String, _ body: some JsonForm) throws -> Answer {
    let (environment, input, output) = (Process(), Pipe(), Pipe())
    environment.executableURL = URL(fileURLWithPath: arguments[3])
    environment.arguments = [arguments[4], call]
    (environment.standardInput, environment.standardOutput) = (input, output)
    try environment.run()
    try input.fileHandleForWriting.write(contentsOf: Data(body.toJson().utf8))
    try input.fileHandleForWriting.close()
    let answer = output.fileHandleForReading.readDataToEndOfFile()
    return try Answer(json: String(data: answer, encoding: .utf8) ?? "")
}

// The last time online, the phone kept the environment's settings.
let view: SettingsView = try ask("settings", SettingsContext(project: project))

// Offline, it edits prompts and builds a draft.
let prompt = try kickoff.changePrompt(change: PromptChange(text: "Interview me first 🚀"))
_ = try kickoff.addSavedPrompt(title: "From the train", content: "שלום")
_ = try kickoff.changeSetting(change: SettingChange(key: "autoArmKickoff", scope: .device, value: true))
let layers = try kickoff.clientLayers()
let draft = try resolveDraft(view: view, resolvedText: prompt.resolvedText, layers: layers)
print("Draft: \(try strategyLabel(strategy: draft.strategy))")
print("Composer: \(draft.composer.text)(cursor \(draft.composer.cursor))")

// Online again, it sends. Only the environment's answer says where the agent works.
var request = ThreadRequest(project: project, threadId: "t1", draft: Draft(branch: "from-phone"), layers: layers)
let plan: Plan = try ask("plan", request)
print("Plan: \(plan.label)")
let workspace: Workspace
do {
    workspace = try ask("prepare", request)
} catch let error as KickoffError {
    print("Nothing started. The choices:")
    for choice in error.choices { print("- \(choice.label)") }
    // An app shows the message and each consequence, and the user picks.
    guard let choice = error.choices.first(where: { $0.kind == .useLastKnown }) else { throw error }
    request.confirm = choice.confirm
    workspace = try ask("prepare", request)
}
print("Ready: \(workspace.branch ?? "no branch"), from \(workspace.baseRef ?? "the checkout")")

// Each side merges what the other has.
_ = try kickoff.mergeAccount(theirs: ask("merge-account", kickoff.exportAccount()))
let merged = try kickoff.mergePrompt(theirs: ask("merge-prompt", kickoff.exportPrompt()))
let saved = try kickoff.mergeLibrary(theirs: ask("merge-library", kickoff.exportLibrary()))
print("Prompt: \(merged.text), before it: \(merged.history[1].text)")
print("Saved: \(saved.map(\.title).sorted().joined(separator: ", "))")
print("Branch prefix: \(try kickoff.setting(key: "branchPrefix").value.string ?? "")")

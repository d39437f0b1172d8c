import Foundation
import T3Kickoff
import Testing

func withKickoff<T>(_ body: (Kickoff, URL) throws -> T) throws -> T {
    let folder = FileManager.default.temporaryDirectory.appendingPathComponent("état \(UUID())")
    try FileManager.default.createDirectory(at: folder, withIntermediateDirectories: true)
    defer { try? FileManager.default.removeItem(at: folder) }
    let theme = KeyDefinition(key: "theme", scopes: [.device], defaultValue: .null)
    return try body(Kickoff(stateDir: folder.path, keys: [theme]), folder)
}

private func failure<T>(_ call: @autoclosure () throws -> T) -> KickoffError? {
    do { _ = try call() } catch { return error as? KickoffError }
    return nil
}

@Test func theManualsSamplesRun() throws {
    try withKickoff { _, folder in try manual(stateDir: folder.path) }
}

@Test func anErrorIsNativeWithItsCodeMessageAndDetail() throws {
    try withKickoff { kickoff, _ throws in
        let change = SettingChange(key: "remote", scope: .device, value: "origin")
        let error = try #require(failure(try kickoff.changeSetting(change: change)))
        #expect(error.code == .wrongScope)
        #expect(error.detail["key"]?.string == "remote")
        let message = "`remote` cannot be set in the device scope. Its scopes are: project."
        #expect([(error as any Error).localizedDescription, "\(error)"] == [message, message])
    }
}

@Test func aNewerEnvironmentsFailureKeepsItsMessageAndTheChoicesThatAreKnown() throws {
    let answer = """
        {"error":{"code":"AddedLater","message":"No.","detail":{},
        "choices":[{"kind":"addedLater"},{"kind":"skipSetup","label":"Skip","confirm":"c0"}]}}
        """
    let error = try #require(failure(try Workspace(json: answer)))
    #expect(error.message == "No." && error.choices.map(\.confirm) == ["c0"])
}

@Test func badInputIsAnErrorAndStoresNothing() throws {
    try withKickoff { kickoff, _ throws in
        let deep = (0..<150).reduce(JsonValue.null) { inner, _ in [inner] }
        for value in [deep, .real(value: .nan)] {
            let change = SettingChange(key: "theme", scope: .device, value: value)
            #expect(failure(try kickoff.changeSetting(change: change))?.code == .invalidInput)
        }
        #expect(try kickoff.storedSettings(scope: .device).isEmpty)
        let huge = String(repeating: "x", count: (1 << 20) + 1)
        #expect(failure(try kickoff.changePrompt(change: PromptChange(text: huge)))?.code == .invalidInput)
        #expect(failure(try Plan(json: "{\n<html>"))?.detail["line"] == 2)
        #expect(failure(try Kickoff(stateDir: ""))?.code == .invalidInput)
    }
}

@Test func cursorsAreThoseOfNSRange() throws {
    let filled = try prefill(resolvedText: "🚀", draft: "שלום 👩‍👩‍👧")
    #expect(filled.selectedRange == NSRange(location: NSString(string: filled.text).length, length: 0))
    let word = NSString(string: filled.text).range(of: "שלום")
    let inserted = try insertPrompt(text: filled.text, cursor: word.location, content: "🎉")
    #expect(NSString(string: inserted.text).substring(from: inserted.cursor) == "שלום 👩‍👩‍👧")
    #expect(try insertPrompt(text: "ab", cursor: NSNotFound, content: "c").text == "abc")
}

@Test func settingsTakeLiteralsAndTypedValues() throws {
    try withKickoff { kickoff, _ throws in
        let theme: JsonValue = ["name": "dusk", "zoom": 1.5, "sizes": [12], "bold": true]
        _ = try kickoff.changeSetting(change: SettingChange(key: "theme", scope: .device, value: theme))
        let stored = try kickoff.setting(key: "theme").value
        #expect(stored == theme && stored["zoom"]?.number == 1.5 && stored["sizes"]?.array?[0].number == 12)

        let strategy = Strategy.worktreeFromRef(base: "dev", startFromOrigin: false)
        let change = SettingChange(key: "workspaceStrategy", scope: .account, value: try JsonValue(strategy))
        #expect(try kickoff.changeSetting(change: change).resolved.source == .account)
        #expect(try kickoff.newDraft().strategy == strategy && isIsolated(strategy: strategy))
        #expect(try kickoff.settings().last?.key == "theme")
        // The app's own key stays on the phone.
        let account: [String: JsonValue] = ["workspaceStrategy": ["kind": "worktreeFromRef", "ref": "dev"]]
        #expect(try kickoff.clientLayers() == Layers(device: [:], account: account))
    }
}

@Test func aProposalIsReviewedAndAcceptedByItsId() throws {
    try withKickoff { kickoff, _ throws in
        let model = kickoff.forModel(caller: Caller(threadId: "t1"))
        #expect(failure(try model.propose(text: "New", rationale: ""))?.code == .modelEditingDisabled)
        _ = try kickoff.changePrompt(change: PromptChange(text: "Old", modelEditingEnabled: true))
        let proposal = try model.propose(text: "New", rationale: "Shorter")
        let review = try kickoff.reviewPrompt()
        #expect(review.proposal == proposal && review.diff.map(\.kind) == [.removed, .added])
        #expect(failure(try kickoff.changePrompt(change: PromptChange(acceptProposal: "x")))?.code == .proposalChanged)
        _ = try kickoff.changePrompt(change: PromptChange(acceptProposal: proposal.id))
        #expect(try model.read().text == "New" && kickoff.promptAudit().first?.action == .accepted)
    }
}

@Test func savedPromptsAreEditedMovedImportedAndRemoved() throws {
    try withKickoff { kickoff, folder in
        let first = try kickoff.addSavedPrompt(title: "One", content: "1")
        let file = folder.appendingPathComponent("two.md")
        try "\u{feff}---\r\na: b\r\n---\r\n2\r\n".write(to: file, atomically: true, encoding: .utf8)
        let second = try #require(try kickoff.importPromptFiles(path: file.path).added.first)
        try kickoff.moveSavedPrompt(id: second.id, before: first.id)
        let revision = try savedPromptRevision(prompt: kickoff.findSavedPrompt(idOrTitle: "one"))
        _ = try kickoff.editSavedPrompt(id: first.id, edit: SavedPromptEdit(content: "🚀", expectedRevision: revision))
        let stale = SavedPromptEdit(content: "2", expectedRevision: revision)
        #expect(failure(try kickoff.editSavedPrompt(id: first.id, edit: stale))?.code == .conflict)
        #expect(try kickoff.savedPrompts().map(\.content) == ["2", "🚀"])
        #expect(try kickoff.searchSavedPrompts(query: "🚀").map(\.id) == [first.id])
        var fork = try kickoff.exportForkLibrary()
        fork.updatedAt += 1
        #expect(try kickoff.importForkLibrary(theirs: fork).removed.isEmpty)
        (fork.updatedAt, fork.prompts) = (fork.updatedAt + 1, [second])
        #expect(try kickoff.importForkLibrary(theirs: fork).removed.map(\.id) == [first.id])
        #expect(try kickoff.removeSavedPrompt(id: second.id) == second)
        #expect(failure(try kickoff.savedPrompt(id: second.id))?.code == .invalidInput)
    }
}

@Test func aDamagedFileIsKeptUntilItIsRecovered() throws {
    try withKickoff { kickoff, folder in
        try "{".write(to: folder.appendingPathComponent("t3x-kickoff-prompt.json"), atomically: true, encoding: .utf8)
        #expect(failure(try kickoff.importPrompt(content: "Ask."))?.code == .storeUnreadable)
        #expect(try kickoff.recover().setAside.map { try String(contentsOfFile: $0, encoding: .utf8) } == ["{"])
        #expect(try kickoff.prompt().text == defaultPrompt())
        #expect(try kickoff.importPrompt(content: "Ask.\n$ARGUMENTS").prompt.text == "Ask.")
    }
}

@Test func textAndChoicesAreMadeReadable() throws {
    #expect(try revealHidden(text: "a\u{202e}") == #"a\u{202e}"#)
    #expect(try parsePromptFile(content: "Use $1 now").placeholders == ["$1"])
    #expect(describeChoice(kind: .retry).label == "Try again")
}

@Test func threadsThatShareAHandleLoseNoWrite() throws {
    try withKickoff { kickoff, _ throws in
        DispatchQueue.concurrentPerform(iterations: 24) { index in
            _ = try? kickoff.addSavedPrompt(title: "\(index)", content: "x")
        }
        #expect(try Set(kickoff.savedPrompts().map(\.title)).count == 24)
    }
}

// A phone's day: offline edits, a new thread that cannot reach its remote, and a merge.
//
// Usage: PhoneKt PHONE_STATE_DIR PROJECT ENVIRONMENT_PROGRAM ENVIRONMENT_STATE_DIR

import t3.kickoff.*

fun main(arguments: Array<String>) {
    require(arguments.size == 4) { "Usage: PhoneKt PHONE_STATE_DIR PROJECT ENVIRONMENT_PROGRAM ENVIRONMENT_STATE_DIR" }
    val (stateDir, project, program, environmentStateDir) = arguments
    val kickoff = Kickoff(stateDir)

    // Stands for the app's connection: JSON goes to the environment, and JSON comes back.
    fun ask(call: String, body: String): String {
        val environment = ProcessBuilder(program, environmentStateDir, call).start()
        environment.outputStream.use { it.write(body.toByteArray()) }
        return environment.inputStream.use { it.readBytes().decodeToString() }
    }

    // The last time online, the phone kept the environment's settings.
    val view = SettingsView.fromJson(ask("settings", SettingsContext(project).toJson()))

    // Offline, it edits prompts and builds a draft.
    val prompt = kickoff.changePrompt(PromptChange(text = "Interview me first 🚀"))
    kickoff.addSavedPrompt("From the train", "שלום")
    kickoff.changeSetting(SettingChange("autoArmKickoff", SettingScope.DEVICE, JsonValue.of(true)))
    val layers = kickoff.clientLayers()
    val draft = resolveDraft(view, prompt.resolvedText, layers)
    println("Draft: ${strategyLabel(draft.strategy)}")
    println("Composer: ${draft.composer.text}(cursor ${draft.composer.cursor})")

    // Online again, it sends. Only the environment's answer says where the agent works.
    val request = ThreadRequest(project, threadId = "t1", draft = Draft(branch = "from-phone"), layers = layers)
    println("Plan: ${Plan.fromJson(ask("plan", request.toJson())).label}")
    val workspace = try {
        Workspace.fromJson(ask("prepare", request.toJson()))
    } catch (failure: KickoffException) {
        println("Nothing started. The choices:")
        failure.choices.forEach { println("- ${it.label}") }
        // An app shows the message and each consequence, and the user picks.
        val choice = failure.choices.find { it.kind == ChoiceKind.USE_LAST_KNOWN } ?: throw failure
        Workspace.fromJson(ask("prepare", request.copy(confirm = choice.confirm).toJson()))
    }
    println("Ready: ${workspace.branch}, from ${workspace.baseRef}")

    // Each side merges what the other has.
    kickoff.mergeAccount(AccountSnapshot.fromJson(ask("merge-account", kickoff.exportAccount().toJson())))
    val merged = kickoff.mergePrompt(PromptSnapshot.fromJson(ask("merge-prompt", kickoff.exportPrompt().toJson())))
    val saved = kickoff.mergeLibrary(LibrarySnapshot.fromJson(ask("merge-library", kickoff.exportLibrary().toJson())))
    println("Prompt: ${merged.text}, before it: ${merged.history[1].text}")
    println("Saved: ${saved.map { it.title }.sorted().joinToString()}")
    println("Branch prefix: ${kickoff.setting("branchPrefix").value.string}")
}

// Prints each call's median nanoseconds. Usage: BenchKt STATE_DIR SCALE

import t3.kickoff.*
import java.io.File
import kotlin.system.measureNanoTime

private fun time(name: String, call: () -> Any?) {
    // The first round warms the JIT.
    val medians = List(2) {
        val times = mutableListOf<Long>()
        val began = System.nanoTime()
        while (times.size < 5 || System.nanoTime() - began < 150_000_000) times += measureNanoTime { call() }
        times.sorted()[times.size / 2]
    }
    println("$name\t${medians.last()}")
}

private fun prose(bytes: Int): String {
    val words = listOf("plan", "the", "test", "review", "café", "שלום", "🚀", "first", "stack", "options", "release.\n")
    return List(bytes / 6) { words.random() }.joinToString(" ")
}

private var clock = System.currentTimeMillis() + 3_600_000

private fun later() = ++clock

private fun fresh() = "${later()}"

fun main(arguments: Array<String>) {
    val stateDir = arguments[0]
    val scale = arguments[1].toInt()
    val text = prose(2000 * scale)
    val other = prose(500)
    val edited = text.replace("stack options", "other words")
    val prompts = (1..100 * scale).map { SavedPrompt("p$it", prose(24), prose(500)) }
    val keys = (1..10 * scale).map { KeyDefinition("key$it", listOf(SettingScope.ACCOUNT), JsonValue.of("")) }
    val account = AccountSnapshot(keys.map { StoredSetting(it.key, JsonValue.of("value"), 1) })
    val layers = Layers(account = account.settings.associate { it.key to it.value })
    val view = SettingsView(layers, emptyMap(), emptyMap(), keys)
    val request = ThreadRequest("/src/app", "t1", Draft(branch = "me/x"), layers)

    val kickoff = Kickoff(stateDir, keys)
    val model = kickoff.forModel(Caller())
    repeat(20) { kickoff.changePrompt(PromptChange(text = text + fresh(), modelEditingEnabled = true)) }
    model.propose(edited, "Clearer")
    kickoff.importForkLibrary(ForkLibrary(1, prompts))
    kickoff.mergeAccount(account)
    File("$stateDir/files").mkdir()
    prompts.take(10 * scale).forEach { File("$stateDir/files/${it.id}.md").writeText(it.content) }
    val history = kickoff.exportPrompt()
    val library = kickoff.exportLibrary()
    val index = SearchIndex(prompts)
    val requestJson = request.toJson()
    val libraryJson = library.toJson()

    time("isIsolated (the cost of crossing)") { isIsolated(Strategy.FreshWorktree) }
    time("strategyLabel") { strategyLabel(Strategy.FreshWorktree) }
    time("describeChoice") { describeChoice(ChoiceKind.USE_LAST_KNOWN) }
    time("defaultPrompt") { defaultPrompt() }
    time("resolvePrompt") { resolvePrompt(text, true) }
    time("prefill") { prefill(text, other) }
    time("insertPrompt") { insertPrompt(text, 1000, other) }
    time("diffPrompts") { diffPrompts(text, edited) }
    time("revealHidden") { revealHidden(text) }
    time("parsePromptFile") { parsePromptFile(text) }
    time("mergePrompts") { mergePrompts(history, history) }
    time("mergeLibraries") { mergeLibraries(library, library) }
    time("libraryPrompts") { libraryPrompts(library) }
    time("SearchIndex") { SearchIndex(prompts).close() }
    time("SearchIndex.search, 20 hits") { index.search("plan tst", 20u) }
    time("resolveSettings") { resolveSettings(view, layers) }
    time("resolveSetting") { resolveSetting(view, "key1", layers) }
    time("resolveDraft") { resolveDraft(view, text, layers) }
    time("ThreadRequest to JSON") { request.toJson() }
    time("ThreadRequest from JSON") { ThreadRequest.fromJson(requestJson) }
    time("LibrarySnapshot to JSON") { library.toJson() }
    time("LibrarySnapshot from JSON") { LibrarySnapshot.fromJson(libraryJson) }
    time("Kickoff") { Kickoff(stateDir, keys).close() }
    time("prompt") { kickoff.prompt() }
    time("Kickoff.prefill") { kickoff.prefill(other) }
    time("newDraft") { kickoff.newDraft() }
    time("reviewPrompt") { kickoff.reviewPrompt() }
    time("promptAudit") { kickoff.promptAudit() }
    time("exportPrompt") { kickoff.exportPrompt() }
    time("ModelHandle.read") { model.read() }
    time("ModelHandle.propose") { model.propose(edited, fresh()) }
    time("mergePrompt") { kickoff.mergePrompt(history) }
    time("changePrompt") { kickoff.changePrompt(PromptChange(text = text + fresh())) }
    time("importPrompt") { kickoff.importPrompt(text + fresh()) }
    time("savedPrompts") { kickoff.savedPrompts() }
    time("savedPrompt") { kickoff.savedPrompt("p1") }
    time("searchSavedPrompts") { kickoff.searchSavedPrompts("plan tst", 20u) }
    time("exportLibrary") { kickoff.exportLibrary() }
    time("mergeLibrary") { kickoff.mergeLibrary(library) }
    time("exportForkLibrary") { kickoff.exportForkLibrary() }
    time("importForkLibrary") { kickoff.importForkLibrary(ForkLibrary(later(), prompts)) }
    time("editSavedPrompt") { kickoff.editSavedPrompt("p1", SavedPromptEdit(title = fresh())) }
    time("moveSavedPrompt") { kickoff.moveSavedPrompt("p${later() % 50 + 1}") }
    time("add, then removeSavedPrompt") { kickoff.removeSavedPrompt(kickoff.addSavedPrompt("New", other).id) }
    time("importPromptFiles") { kickoff.importPromptFiles("$stateDir/files") }
    time("settings") { kickoff.settings() }
    time("setting") { kickoff.setting("key1") }
    time("storedSettings") { kickoff.storedSettings(SettingScope.ACCOUNT) }
    time("clientLayers") { kickoff.clientLayers() }
    time("exportAccount") { kickoff.exportAccount() }
    time("mergeAccount") { kickoff.mergeAccount(account) }
    time("changeSetting") { kickoff.changeSetting(SettingChange("key1", SettingScope.ACCOUNT, JsonValue.of(fresh()))) }
    time("recover") { kickoff.recover() }
}

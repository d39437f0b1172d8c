import org.junit.Rule
import org.junit.Test
import org.junit.rules.TemporaryFolder
import t3.kickoff.*
import java.io.File
import kotlin.test.assertEquals
import kotlin.test.assertTrue

class CasesTest {
    @get:Rule val folder = TemporaryFolder()

    private fun run(call: String, args: JsonValue): String {
        fun text(name: String) = args[name]!!.string!!

        fun json(name: String) = args[name]!!.toJson()

        fun <T> List<T>.toJson(each: (T) -> String) = joinToString(",", "[", "]", transform = each)

        val layers = args["layers"]?.let { Layers.fromJson(it.toJson()) }
        return when (call) {
            "resolveSetting" -> {
                val draft = args["draft"]?.let { Draft.fromJson(it.toJson()) }
                resolveSetting(SettingsView.fromJson(json("view")), text("key"), layers, draft).toJson()
            }

            "newDraft" -> resolveDraft(SettingsView.fromJson(json("view")), text("resolvedText"), layers).toJson()

            "resolvePrompt" -> JsonValue.of(resolvePrompt(text("text"), args["modelEditingEnabled"]!!.bool!!)).toJson()

            "prefill" -> prefill(text("resolvedText"), text("draft"), args["previous"]?.string).toJson()

            "insert" -> insertPrompt(text("text"), args["cursor"]!!.integer!!.toInt(), text("content")).toJson()

            "search" -> SearchIndex(args["prompts"]!!.array!!.map { SavedPrompt.fromJson(it.toJson()) }).use { index ->
                index.search(text("query"), args["limit"]?.integer?.toUInt()).toJson { it.toJson() }
            }

            "diff" -> diffPrompts(text("old"), text("new")).toJson { it.toJson() }

            "mergePrompts" ->
                mergePrompts(PromptSnapshot.fromJson(json("ours")), PromptSnapshot.fromJson(json("theirs"))).toJson()

            "mergeLibraries" -> {
                val (ours, theirs) = listOf("ours", "theirs").map { LibrarySnapshot.fromJson(json(it)) }
                mergeLibraries(ours, theirs).toJson()
            }

            "libraryPrompts" -> libraryPrompts(LibrarySnapshot.fromJson(json("snapshot"))).toJson { it.toJson() }

            "mergeAccounts" -> Kickoff(folder.newFolder().path).use { kickoff ->
                kickoff.mergeAccount(AccountSnapshot.fromJson(json("ours")))
                kickoff.mergeAccount(AccountSnapshot.fromJson(json("theirs"))).toJson()
            }

            "wire" -> wire(text("type"), json("json"))

            else -> error("There is no call $call.")
        }
    }

    private fun wire(type: String, json: String) = when (type) {
        "Request" -> ThreadRequest.fromJson(json).toJson()
        "Plan" -> Plan.fromJson(json).toJson()
        "Progress" -> StageProgress.fromJson(json).toJson()
        "Workspace" -> Workspace.fromJson(json).toJson()
        "Error" -> KickoffError.fromJson(json).toJson()
        "SettingsView" -> SettingsView.fromJson(json).toJson()
        "PromptState" -> PromptState.fromJson(json).toJson()
        "ForkLibrary" -> ForkLibrary.fromJson(json).toJson()
        else -> error("There is no type $type.")
    }

    @Test fun `every shared case has its answer`() {
        val cases = JsonValue.fromJson(File("tests/cases/cases.json").readText()).array!!
        assertTrue(cases.isNotEmpty())
        for (case in cases) {
            val (outcome, json) = try {
                "result" to run(case["call"]!!.string!!, case["args"]!!)
            } catch (failure: KickoffException) {
                "error" to failure.code.toJson()
            }
            assertEquals(case[outcome], JsonValue.fromJson(json), case["name"]!!.string)
        }
    }
}

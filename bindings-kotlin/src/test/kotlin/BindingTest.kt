import org.junit.Rule
import org.junit.Test
import org.junit.rules.TemporaryFolder
import t3.kickoff.*
import java.io.File
import kotlin.concurrent.thread
import kotlin.test.assertEquals
import kotlin.test.assertFailsWith
import kotlin.test.assertTrue

class BindingTest {
    @get:Rule val folder = TemporaryFolder()
    private val kickoff by lazy {
        Kickoff(folder.root.path, listOf(KeyDefinition("theme", listOf(SettingScope.DEVICE), JsonValue.Null)))
    }

    private fun failure(call: () -> Unit) = assertFailsWith<KickoffException>(block = call)

    private fun setTheme(value: Any?) =
        kickoff.changeSetting(SettingChange("theme", SettingScope.DEVICE, JsonValue.of(value)))

    @Test fun `the manual's samples run`() = manual(folder.root.path)

    @Test fun `an error is native with its code, message and detail`() {
        val error = failure { kickoff.changeSetting(SettingChange("remote", SettingScope.DEVICE, JsonValue.of("up"))) }
        assertEquals(ErrorCode.WRONG_SCOPE, error.code)
        assertEquals("remote", error.detail["key"]?.string)
        assertEquals("`remote` cannot be set in the device scope. Its scopes are: project.", error.message)
    }

    @Test fun `bad input is an error and stores nothing`() {
        val deep = (1..150).fold<Int, Any?>(null) { inner, _ -> listOf(inner) }
        for (value in listOf(deep, Double.NaN, File("x"), mapOf(1 to 2))) {
            assertEquals(ErrorCode.INVALID_INPUT, failure { setTheme(value) }.code)
        }
        assertEquals(emptyList(), kickoff.storedSettings(SettingScope.DEVICE))
        val huge = "x".repeat((1 shl 20) + 1)
        assertEquals(ErrorCode.INVALID_INPUT, failure { kickoff.changePrompt(PromptChange(text = huge)) }.code)
        assertEquals(2, failure { Plan.fromJson("{\n<html>") }.detail["line"]?.integer)
        assertEquals(ErrorCode.INVALID_INPUT, failure { Kickoff("") }.code)
    }

    @Test fun `cursors are those of a string`() {
        val filled = prefill("🚀", "שלום 👩‍👩‍👧")
        assertEquals(filled.text.length, filled.cursor)
        val inserted = insertPrompt(filled.text, filled.text.indexOf("שלום"), "🎉")
        assertEquals("שלום 👩‍👩‍👧", inserted.text.substring(inserted.cursor))
        assertEquals("abc", insertPrompt("ab", -1, "c").text)
    }

    @Test fun `half an emoji moves no cursor`() {
        assertEquals(ComposerText("a\uFFFDxb\uFFFD", 3u, true), insertPrompt("a\uD83Db\uD83D", 2, "x"))
    }

    @Test fun `settings take plain and typed values`() {
        val theme = mapOf("name" to "dusk", "zoom" to 1.1f, "sizes" to listOf(12), "bold" to true)
        setTheme(theme)
        val stored = kickoff.setting("theme").value
        assertEquals(JsonValue.of(theme), stored)
        assertEquals(listOf(1.1, 12.0), listOf(stored["zoom"]?.number, stored["sizes"]?.array?.first()?.number))

        val strategy = Strategy.WorktreeFromRef("dev", startFromOrigin = false)
        val value = JsonValue.fromJson(strategy.toJson())
        kickoff.changeSetting(SettingChange("workspaceStrategy", SettingScope.ACCOUNT, value))
        assertEquals(strategy, kickoff.newDraft().strategy)
        // The app's own key stays on the phone.
        assertEquals(Layers(device = emptyMap(), account = mapOf("workspaceStrategy" to value)), kickoff.clientLayers())
    }

    @Test fun `a proposal is reviewed and accepted by its id`() {
        val model = kickoff.forModel(Caller(threadId = "t1"))
        assertEquals(ErrorCode.MODEL_EDITING_DISABLED, failure { model.propose("New", "") }.code)
        kickoff.changePrompt(PromptChange(text = "Old", modelEditingEnabled = true))
        val proposal = model.propose("New", "Shorter")
        assertEquals(listOf(DiffKind.REMOVED, DiffKind.ADDED), kickoff.reviewPrompt().diff.map { it.kind })
        assertEquals("New", kickoff.changePrompt(PromptChange(acceptProposal = proposal.id)).text)
    }

    @Test fun `saved prompts are edited, moved and removed`() {
        val (first, second) = listOf("1", "2").map { kickoff.addSavedPrompt("Title", it) }
        kickoff.moveSavedPrompt(second.id, before = first.id)
        val edit = SavedPromptEdit(content = "🚀", expectedRevision = savedPromptRevision(first))
        kickoff.editSavedPrompt(first.id, edit)
        assertEquals(ErrorCode.CONFLICT, failure { kickoff.editSavedPrompt(first.id, edit.copy(content = "3")) }.code)
        assertEquals(listOf("2", "🚀"), kickoff.savedPrompts().map { it.content })
        assertEquals(second, kickoff.removeSavedPrompt(second.id))
        assertEquals(listOf(first.id), kickoff.searchSavedPrompts("title").map { it.id })
    }

    @Test fun `a damaged file is kept until it is recovered`() {
        folder.newFile("t3x-kickoff-prompt.json").writeText("{")
        assertEquals(ErrorCode.STORE_UNREADABLE, failure { kickoff.prompt() }.code)
        assertEquals(listOf("{"), kickoff.recover().setAside.map { File(it).readText() })
        assertEquals(defaultPrompt(), kickoff.prompt().text)
    }

    @Test fun `threads that share a handle lose no write`() {
        val titles = (1..24).map { "$it" }
        titles.map { thread { kickoff.addSavedPrompt(it, "x") } }.forEach { it.join() }
        assertTrue(kickoff.savedPrompts().map { it.title }.containsAll(titles))
    }
}

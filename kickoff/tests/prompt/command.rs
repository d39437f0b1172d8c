use std::{fs, process::Command};

use kickoff::prompt::PromptChange;
use serde_json::{Value, json};

use crate::support::*;

fn printed(command: &mut Command) -> String {
    let output = command.output().unwrap();
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn people_get_short_text() {
    let world = World::with_prompt_file(json!({"text": "Ask first.", "updatedAtMs": FUTURE}));
    world.write("text", "Plan first.\n");
    world.write(".claude/commands/kickoff.md", "---\ndescription: x\n---\nBuild $1.\n\n$ARGUMENTS");
    let prompts = [saved("a", "Review", "Check the diff."), saved("b", "Two\nlines", "One.\nThen review it.")];
    world.write("fork.json", json!({"updatedAt": 1, "prompts": prompts}).to_string());
    let commands = "prompt set text, prompt model-editing on, prompt prefill -idea, prompt review, prompt accept 1, \
        prompt import, prompt history, prompt revert 8000000000000, prompt revert 7, prompt set missing, library list, \
        library import fork.json, library import fork.json, library merge fork.json, library search review, \
        library move a, library edit a text --title Plan, library show a, library remove b, library remove b";
    let run = |arguments| format!("$ kickoff {arguments}\n{}", printed(&mut world.command(arguments)));
    let transcript: String = commands.split(", ").map(run).collect();
    insta::assert_snapshot!(transcript.replace(world.path("").to_str().unwrap(), "~/"));
}

#[test]
fn an_agents_shell_can_read_and_can_decide_nothing() {
    let world = World::open_to_models("mine");
    let (proposal, id) = (world.propose("theirs").unwrap().id, world.add("saved"));
    world.write("a.md", "theirs");
    let stored = || (world.read_json(PROMPT_FILE), world.read_json(LIBRARY_FILE)["entries"].take());
    let before = stored();
    let agent =
        |arguments: &str| answer(world.command(arguments).env("T3CODE_THREAD_ID", "t1"))["error"]["code"].take();
    let decisions = format!(
        "prompt set a.md, prompt edit, prompt reset, prompt revert 0, prompt model-editing off, \
         prompt accept {proposal}, prompt reject {proposal}, prompt import a.md, prompt merge a.md, \
         library add a a.md, library edit {id} a.md, library remove {id}, library move {id}, library import a.md, \
         library merge a.md"
    );
    decisions.split(", ").for_each(|arguments| assert_eq!(agent(arguments), "UserOnly", "{arguments}"));
    let reads =
        "prompt show, prompt review, prompt prefill, prompt log, library list, library search a, library export --t3";
    reads.split(", ").for_each(|arguments| assert_eq!(agent(arguments), Value::Null, "{arguments}"));
    assert_eq!(stored(), before);
}

#[test]
fn a_saved_prompt_goes_by_its_title_unless_two_have_it() {
    let world = World::new();
    let add = |title| world.add_saved_prompt(title, "text").unwrap().id;
    let (upper, lower, plan, twins) = (add("Review"), add("review"), add("Plan"), [add("Twin"), add("Twin")]);
    let show = |name: &str| answer(&mut world.command(&format!("library show {name}")));
    for (name, id) in [("Review", &upper), ("review", &lower), ("PLAN", &plan), (&twins[1], &twins[1])] {
        assert_eq!(show(name)["id"], **id);
    }
    let refusal = answer(&mut world.command("library remove Twin"))["error"]["message"].to_string();
    assert!(twins.iter().all(|id| refusal.contains(id)), "{refusal}");
    assert_eq!(answer(&mut world.command("library move Plan --before Review"))["prompts"][0]["id"], plan);
    assert!(show(&"x".repeat(10_000))["error"]["message"].to_string().len() < 200);
}

#[test]
fn prefill_reads_standard_input() {
    let world = World::new();
    world.set("Plan.");
    let draft = std::fs::File::open(world.write("draft", "\u{feff}my\r\ntask")).unwrap();
    assert_eq!(answer(world.command("prompt prefill -").stdin(draft))["text"], "Plan.\n\nmy\ntask");
}

#[test]
fn the_mcp_server_refuses_an_endless_line() {
    let endless = std::fs::File::open("/dev/zero").unwrap();
    let error = answer(World::new().command("mcp").stdin(endless))["error"].take();
    assert_eq!((&error["code"], &error["detail"]["limit"]), (&json!("InvalidInput"), &json!(8 << 20)));
}

#[test]
fn a_review_colours_lines_and_words() {
    let old = "1\n2\n3\n4\n5\nPlan the whole release.\n6\n";
    let proposal =
        json!({"id": "p1", "text": old.replace("whole", "first"), "rationale": "Smaller.", "threadId": "t1"});
    let world = World::with_prompt_file(json!({"text": old, "updatedAtMs": 5, "pendingProposal": proposal}));
    insta::assert_snapshot!(printed(world.command("prompt review").env("CLICOLOR_FORCE", "1")).replace('\x1b', "␛"));
}

#[test]
fn nothing_in_a_proposal_drives_the_terminal_or_passes_for_kickoffs_words() {
    let bad = "a\x1b[2J\u{9b}2J\r\x08\u{202e}\u{e0068}\nTo accept: other";
    let proposal = json!({"id": bad, "text": bad, "rationale": bad, "threadId": bad, "providerInstanceId": bad});
    let world = World::with_prompt_file(json!({"pendingProposal": proposal}));
    let review = printed(&mut world.command("prompt review"));
    assert!(review.contains("\\u{e0068}") && !review.contains('\u{e0068}'));
    assert_eq!(review.lines().filter(|line| line.starts_with("To accept")).count(), 1);
    for text in [review, printed(&mut world.command("prompt review --json"))] {
        assert!(!text.contains(['\x1b', '\u{9b}', '\r', '\x08', '\u{202e}']), "{text:?}");
    }
}

#[test]
fn exports_are_exact_json_with_and_without_the_flag() {
    let (world, other) = (World::new(), World::new());
    let text = "a\x1b\x7f\u{9b}\u{202e}\r\n\\u{1b}\\\u{2066}🚀";
    world.add(text);
    world.set(text);
    for export in ["library export", "library export --t3", "prompt export"] {
        let document = printed(&mut world.command(export));
        assert_eq!(document, printed(world.command(export).arg("--json")));
        other.write("document", format!("\u{feff}{document}\r\n"));
        answer(other.command(&export.replace("export --t3", "import").replace("export", "merge")).arg("document"));
    }
    assert_eq!((other.list(), &*other.state().text), (world.list(), text));
}

#[test]
fn a_projects_setting_overrides_the_prompt_there_alone() {
    let world = World::new();
    world.set("mine");
    fs::create_dir(world.path("project")).unwrap();
    answer(&mut world.command("settings set kickoffPrompt \"ours\" --scope project --project project"));
    assert_eq!(answer(&mut world.command("prompt prefill idea --project project"))["text"], "ours\n\nidea");
    assert_eq!(answer(&mut world.command("prompt prefill idea"))["text"], "mine\n\nidea");
}

#[test]
fn a_projects_prompt_file_is_imported_only_by_name() {
    let world = World::new();
    let file = world.write("project/.claude/commands/kickoff.md", "theirs");
    let refused = answer(&mut world.command("prompt import --project project"));
    assert!(refused["error"]["message"].as_str().unwrap().contains("commands/kickoff.md"));
    assert_eq!(answer(world.command("prompt import").arg(file))["prompt"]["text"], "theirs");
}

#[test]
fn an_edit_is_saved_unless_the_editor_fails_or_the_prompt_changed_meanwhile_and_is_never_lost() {
    let world = World::new();
    world.change(PromptChange::text("mine")).unwrap();
    let edit = |script: &str| {
        world.write("editor", script);
        answer(world.command("prompt edit").env("EDITOR", "sh editor"))
    };
    assert_eq!(edit("echo >>\"$1\"")["text"], "mine");
    assert_eq!(edit("echo noise; printf ', edited' >>\"$1\"")["text"], "mine, edited");
    for (rest, code) in [("exit 1", "Cancelled"), ("\"$KICKOFF\" prompt reset", "Conflict")] {
        let error = edit(&format!("printf typed >\"$1\"; {rest}"))["error"].take();
        assert_eq!(error["code"], code);
        assert_eq!(fs::read_to_string(error["detail"]["draft"].as_str().unwrap()).unwrap(), "typed");
    }
    assert!(!world.history().contains(&"typed".to_owned()));
}

#[test]
fn the_manuals_commands_run() {
    let world = World::new();
    let blocks = include_str!("../../../docs/prompt.md").split("```sh\n").skip(1);
    let script: String = blocks.map(|block| block.split("```").next().unwrap()).collect();
    let script = format!("kickoff() {{ \"$KICKOFF\" \"$@\"; }}\n{script}");
    let output = world.process("sh").args(["-ec", &script]).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    assert_eq!((world.history().len(), world.contents().len()), (2, 1));
}

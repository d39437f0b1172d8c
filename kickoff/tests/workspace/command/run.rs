//! `kickoff run`.

use std::{
    os::unix::process::ExitStatusExt,
    process::{Child, Stdio},
};

use kickoff::workspace::KeepReasonKind;

use super::terminal::*;
use crate::world::*;

/// An agent that notes each signal in `$ROOT/signals`, and runs until `$ROOT/stop` exists or the world is gone.
const AGENT: &str = r#"for name in INT TERM HUP QUIT USR1; do trap "echo $name >>$ROOT/signals" $name; done
echo $$ >"$ROOT/agent"; echo started; until [ -e "$ROOT/stop" ] || [ ! -d "$ROOT" ]; do sleep 0.05 || :; done; exit 3"#;

fn start_agent(w: &World) -> Child {
    let run = w.command(&["run", "fix", "--", "sh", "-c", AGENT]).spawn().unwrap();
    until(|| has_line(w.root.join("agent")));
    run
}

#[track_caller]
fn printed(w: &World, arguments: &[&str]) -> String {
    let output = w.command(arguments).output().unwrap();
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_command_runs_in_the_workspace_and_has_standard_output_to_itself() {
    let w = without_spares(&[("app/a", "")]);
    let sha = w.push(&[]);
    let report = r#"git rev-parse HEAD --show-prefix; git branch --show-current; echo "$T3CODE_THREAD_ID" "$@""#;
    let first = printed(&w, &["--project", "app", "run", "fix", "--", "sh", "-c", report, "sh", "--json", "a b"]);
    let found = w.kickoff.find_workspace("fix", &w.context()).unwrap();
    assert_eq!(first, format!("{sha}\napp/\nfix\n{} --json a b\n", found.thread_id));
    w.push(&[]);
    for thread in ["fix", &found.thread_id, found.path.to_str().unwrap()] {
        assert_eq!(printed(&w, &["run", thread, "--", "printenv", "PWD"]), printed(&w, &["path", "fix"]));
    }
    assert_eq!(printed(&w, &["path", "fix"]).trim_end(), found.path.join("app").to_str().unwrap());
}

#[test]
fn it_ends_as_the_command_does() {
    let w = without_spares(&[("notes", "")]);
    let status = |command: &[&str]| w.command(&["run", "fix", "--"]).args(command).output().unwrap().status;
    assert_eq!(status(&["sh", "-c", "exit 7"]).code(), Some(7));
    assert_eq!(status(&["sh", "-c", "kill -TERM $$"]).signal(), Some(15));
    assert_eq!(status(&["no-such-agent"]).code(), Some(127));
    assert_eq!(status(&["./notes"]).code(), Some(126));

    let output = w.command(&["--json", "run", "fix", "--", "sh", "-c", "echo hello; exit 7"]).output().unwrap();
    let document: kickoff::Json = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!((output.status.code(), &document["exitCode"], &document["branch"]), (Some(7), &7.into(), &"fix".into()));
    assert_eq!(output.stderr, b"hello\n");
}

#[test]
fn a_failed_start_runs_nothing_and_prints_commands_that_work() {
    let w = without_spares(&[]);
    w.go_offline();
    let failure = w.command(&["run", "fix", "--", "sh", "-c", "echo --confirm ran >$ROOT/ran"]).output().unwrap();
    assert!(failure.status.code() == Some(1) && !w.root.join("ran").exists());
    let text = String::from_utf8(failure.stderr).unwrap();
    w.sh(&w.project, text.lines().filter_map(|line| line.strip_prefix("  $ ")).nth(2).unwrap());
    assert_eq!(read(w.root.join("ran")), "--confirm ran\n");
}

#[test]
fn signals_reach_the_command_and_its_workspace_stays_meanwhile() {
    let w = without_spares(&[]);
    let mut run = start_agent(&w);
    let id = w.kickoff.find_workspace("fix", &w.context()).unwrap().thread_id;
    assert!(w.kept(&id).contains(&KeepReasonKind::Held));
    for name in ["TERM", "HUP", "USR1"] {
        w.sh(&w.root, &format!("kill -{name} {}", run.id()));
        until(|| std::fs::read_to_string(w.root.join("signals")).is_ok_and(|it| it.ends_with(&format!("{name}\n"))));
    }
    write(w.root.join("stop"), "");
    assert_eq!(run.wait().unwrap().code(), Some(3));
    w.kickoff.remove(&id, &w.context()).unwrap();
}

#[test]
fn nohup_still_protects_the_command() {
    let w = without_spares(&[]);
    let mut nohup = with_kickoff(&w, "nohup");
    let output = nohup.args(["kickoff", "run", "--", "sh", "-c", "kill -HUP $PPID $$; echo alive"]).output().unwrap();
    assert_eq!((output.status.code(), &output.stdout[..]), (Some(0), &b"alive\n"[..]));
}

#[test]
fn the_command_has_the_terminal_and_gets_each_ctrl_c_once() {
    needs!("script");
    let w = without_spares(&[]);
    script(w.root.join("agent.sh"), &format!("test -t 0 && test -t 1 && read -r line && echo \"got $line\"\n{AGENT}"));
    let mut terminal = Terminal::open(&w, "kickoff run fix -- $ROOT/agent.sh");
    terminal.shows("Ready:");
    terminal.press("keys\n");
    terminal.shows("got keys");
    terminal.shows("started");
    terminal.press("\x03");
    until(|| has_line(w.root.join("signals")));
    // Signals are passed on in order, so a second INT would come before this one.
    w.sh(&w.root, "kill -USR1 $(ps -o ppid= -p $(cat agent))");
    until(|| read(w.root.join("signals")).contains("USR1"));
    write(w.root.join("stop"), "");
    assert_eq!((terminal.exit_code(), read(w.root.join("signals"))), (3, "INT\nUSR1\n".to_owned()));
}

#[test]
fn a_stopped_command_gives_the_shell_back_and_fg_continues_it() {
    needs!("script");
    let w = without_spares(&[]);
    // Agents that read the keyboard themselves answer Ctrl-Z by stopping their own process.
    script(w.root.join("agent.sh"), "echo first; read -r line; echo \"got $line\"; kill -STOP $$; echo last; exit 5");
    let mut terminal = Terminal::open(&w, "bash --norc");
    terminal.press("kickoff run fix -- $ROOT/agent.sh\n");
    terminal.shows("first");
    terminal.press("\x1a");
    terminal.shows("Stopped");
    terminal.press("fg\n");
    terminal.shows("agent.sh\r\n");
    terminal.shows("agent.sh\r\n");
    terminal.press("keys\n");
    terminal.shows("got keys");
    terminal.shows("Stopped");
    terminal.press("fg; exit\n");
    terminal.shows("last");
    assert_eq!(terminal.exit_code(), 5);
}

#[test]
fn the_prompt_is_shown_and_is_the_last_argument() {
    let w = without_spares(&[]);
    w.set("kickoffPrompt", "Ask\u{200b} first.");
    let output = w.command(&["run", "--prompt", "a $(to-do) app", "--", "printf", "%s|", "one"]).output().unwrap();
    assert_eq!(String::from_utf8(output.stdout).unwrap(), "one|Ask\u{200b} first.\n\na $(to-do) app|");
    assert!(String::from_utf8(output.stderr).unwrap().ends_with("  | Ask\\u{200b} first.\n  | \n  | a $(to-do) app\n"));

    w.set("kickoffPrompt", "--help");
    write(w.root.join("task"), "from a file");
    let mut run = w.command(&["run", "--prompt", "-", "--", "printf", "%s"]);
    let output = run.stdin(Stdio::from(std::fs::File::open(w.root.join("task")).unwrap())).output().unwrap();
    assert_eq!(output.stdout, b"\n--help\n\nfrom a file");
}

#[test]
fn an_agent_can_archive_its_own_thread() {
    let w = without_spares(&[]);
    let agent = format!("'{}' archive self --after-turn --remove-worktree; pwd; ls", env!("CARGO_BIN_EXE_kickoff"));
    let output = printed(&w, &["run", "fix", "--", "sh", "-ec", &agent]);
    assert!(output.ends_with("README.md\n"), "{output}");
    assert!(!std::path::Path::new(output.lines().nth(1).unwrap()).exists());
}

#[test]
fn the_next_run_is_warm_unless_a_program_asked_for_json() {
    let w = World::new();
    w.json(&["--json", "run", "--", "true"]);
    assert_eq!(w.json(&["--json", "run", "--", "true"])["warm"], false);
    printed(&w, &["run", "--", "true"]);
    until(|| w.json(&["plan"])["spareReady"] == true);
    assert_eq!(w.json(&["--json", "run", "--", "true"])["warm"], true);
}

#[test]
fn each_thread_has_its_own_ports_and_repository() {
    let w = without_spares(&[]);
    let report = |name: &str| {
        let mut run = w.command(&["run", name, "--", "sh", "-c", "git branch --show-current; echo $KICKOFF_PORT"]);
        // As in a git alias or hook.
        let output = String::from_utf8(run.env("GIT_DIR", w.project.join(".git")).output().unwrap().stdout).unwrap();
        output.strip_prefix(name).unwrap_or_else(|| panic!("{output}")).trim().parse::<u16>().unwrap()
    };
    let (one, two) = (report("one"), report("two"));
    assert!(one.abs_diff(two) >= 10 && report("one") == one, "{one} and {two}");
}

#[test]
fn a_spare_that_new_used_is_replaced_in_the_background() {
    let w = World::new();
    w.json(&["warm"]);
    assert!(printed(&w, &["new"]).contains(", warm\n"));
    until(|| w.json(&["plan"])["spareReady"] == true);
}

#[test]
fn the_same_line_starts_and_resumes_work_on_an_existing_branch() {
    let w = without_spares(&[]);
    let sha = w.push_to("refs/heads/feature", &[]);
    let report = ["--", "sh", "-c", "git rev-parse HEAD; pwd"];
    let first = printed(&w, &[&["run", "--on", "feature"], &report[..]].concat());
    assert!(first.starts_with(&sha));
    for again in [&["run", "--on", "feature"][..], &["run", "feature"]] {
        assert_eq!(printed(&w, &[again, &report].concat()), first);
    }
    w.json(&["remove", "feature"]);
    assert_eq!(w.json(&["new", "feature"])["resumed"], true);
    assert_eq!(w.json(&["new", "other", "--on", "feature"])["error"]["code"], "InvalidInput");
}

#[test]
fn an_adopted_worktree_goes_by_its_branch() {
    let w = without_spares(&[]);
    w.sh(&w.project, "git worktree add -q -b mine ../mine");
    assert!(printed(&w, &["adopt", "../mine"]).starts_with("Adopted: "));
    assert_eq!(printed(&w, &["run", "mine", "--", "pwd"]).trim_end(), w.root.join("mine").to_str().unwrap());
    assert_eq!(w.json(&["remove", "../mine"])["branch"], "mine");
}

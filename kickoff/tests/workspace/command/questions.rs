//! Questions and progress at a terminal.

use super::terminal::*;
use crate::{approval::project_file, world::*};

#[test]
fn enter_alone_starts_nothing() {
    needs!("script");
    let w = without_spares(&[("t3.json", &project_file("touch $ROOT/ran"))]);
    let before = w.footprint();
    for (keys, code) in [("\n", 1), ("\x04", 1), ("n\n", 1), ("\x03", 130)] {
        let mut terminal = Terminal::open(&w, "kickoff run fix -- touch $ROOT/ran");
        terminal.shows("press Enter to stop:");
        terminal.press(keys);
        assert_eq!(terminal.exit_code(), code, "{keys:?}");
    }
    assert!(!w.root.join("ran").exists());
    assert_eq!(w.footprint(), before);
}

#[test]
fn setup_is_shown_whole_and_approved_in_place() {
    needs!("script");
    let long =
        format!("echo installing # \u{202e}\u{200b} https://me:secret@localhost/{}\ntouch ran", "x".repeat(3000));
    let w = without_spares(&[("t3.json", &project_file(&long))]);
    let mut terminal = Terminal::open(&w, "kickoff run -- ls");
    let question = terminal.shows("press Enter to stop:");
    let shown = long.replace('\u{202e}', "\\u{202e}").replace('\u{200b}', "\\u{200b}").replace('\n', "\n  | ");
    assert!(question.contains(&format!("  | {shown}\n")), "{question}");
    terminal.press("9\nyes\n");
    terminal.shows("  installing");
    terminal.shows("setup: done in");
    terminal.shows("README.md  ran");
    assert_eq!(terminal.exit_code(), 0);
    assert_eq!(w.json(&["list"])["workspaces"].as_array().unwrap().len(), 1);
    assert_eq!(w.json(&["new"])["setup"], "completed");
}

#[test]
fn the_last_known_commit_is_a_choice_after_a_look_at_the_connection() {
    needs!("script");
    let w = without_spares(&[]);
    w.go_offline();
    let mut terminal = Terminal::open(&w, "kickoff new fix");
    assert!(terminal.shows("press Enter to stop:").contains("3. Start from the last known commit"));
    terminal.press("2\n");
    assert!(terminal.shows("press Enter to stop:").contains("Probe:"));
    terminal.press("3\n");
    terminal.shows("(origin/main, last known)");
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn approve_asks_before_it_approves() {
    needs!("script");
    let w = without_spares(&[("t3.json", &project_file("true"))]);
    for (keys, code, decision) in [("\n", 1, None), ("y\n", 0, Some("approved"))] {
        let mut terminal = Terminal::open(&w, "kickoff approve");
        assert!(terminal.shows("[y/N]").contains("  | true\n"));
        terminal.press(keys);
        assert_eq!(terminal.exit_code(), code);
        assert_eq!(w.json(&["approve", "--show"])["items"][0]["decision"].as_str(), decision);
    }
}

#[test]
fn ctrl_c_ends_setup_and_asks_nothing() {
    needs!("script");
    let w = without_spares(&[]);
    w.set_setup(&["echo $$ >$ROOT/setup; exec sleep 100"]);
    let mut terminal = Terminal::open(&w, "kickoff run -- touch $ROOT/ran");
    terminal.shows("setup… ");
    until(|| has_line(w.root.join("setup")));
    terminal.press("\x03");
    terminal.shows("Cancelled");
    assert_eq!(terminal.exit_code(), 1);
    assert!(!is_alive(w.root.join("setup")) && !w.root.join("ran").exists());
}

#[test]
fn a_suggestion_is_asked_about_until_it_is_decided() {
    needs!("script");
    for (last_answer, files) in [("y\n", "conductor.json  installed"), ("n\n", "conductor.json\r\n")] {
        let w = without_spares(&[("conductor.json", r#"{"scripts": {"setup": "touch installed"}}"#)]);
        for (keys, shown) in [("\n", "Warning: Kickoff suggests"), (last_answer, files)] {
            let mut terminal = Terminal::open(&w, "kickoff run -- env LC_ALL=C ls -T0");
            assert!(terminal.shows("[y/N]").contains("(from conductor.json):\n  | touch installed\n"));
            terminal.press(keys);
            terminal.shows(shown);
            assert_eq!(terminal.exit_code(), 0);
        }
        let mut terminal = Terminal::open(&w, "kickoff run -- env LC_ALL=C ls -T0");
        assert!(!terminal.shows(files).contains("suggests"));
    }
}

#[test]
fn the_projects_prompt_is_asked_about_before_it_is_used() {
    needs!("script");
    let w = without_spares(&[("t3.json", r#"{"kickoffPrompt": "Be brief."}"#)]);
    let mut terminal = Terminal::open(&w, "kickoff run --prompt task -- printf '<%s>'");
    assert!(terminal.shows("[y/N]").contains("  | Be brief.\n"));
    terminal.press("y\n");
    terminal.shows("<Be brief.\r\n\r\ntask>");
}

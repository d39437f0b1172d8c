//! `shell-init`, in the real shells.

use super::terminal::*;
use crate::world::*;

/// A project with the thread `fix-login`, in a folder whose name needs quoting.
fn with_thread() -> (World, String) {
    let w = without_spares(&[("src/a", "")]);
    w.set_for_environment("workspaceRoot", w.root.join("it's $HOME é").to_str().unwrap());
    let path = w.json(&["new", "fix-login"])["path"].as_str().unwrap().to_owned();
    (w, path)
}

fn changes_folder(shell: &str, init: &str) {
    let (w, path) = with_thread();
    let script = format!(
        "{init}\nkickoff cd fix-login; pwd; kickoff cd nothing || pwd; kickoff cd; pwd; kickoff --project . cd fix-login\n\
         cd src; kickoff run . -- false || kickoff remove . && pwd"
    );
    std::fs::create_dir(w.root.join("tmp")).unwrap();
    let output = with_kickoff(&w, shell).args(["-c", &script]).env("TMPDIR", w.root.join("tmp")).output().unwrap();
    let project = w.project.display();
    let expected = format!("{path}\n{path}\n{project}\nRemoved fix-login. The branch fix-login stays.\n{project}\n");
    assert_eq!(String::from_utf8_lossy(&output.stdout), expected, "{output:?}");
    assert_eq!(w.sh(&w.root, "find tmp -type f"), "");
}

fn completes(shell: &str, init: &str) {
    let (w, path) = with_thread();
    w.json(&["new", "fix-$(touch${IFS}ran)"]);
    let mut terminal = Terminal::open(&w, shell);
    terminal.press(&format!("{init}; echo loaded$PWD\n"));
    terminal.shows("loaded/");
    terminal.press("kickoff pa\tfix-l\t\n");
    terminal.shows(&path);
    terminal.press("exit\n");
    assert_eq!(terminal.exit_code(), 0);
}

#[test]
fn bash_changes_folder_and_completes() {
    needs!("script");
    changes_folder("bash", r#"set -u; eval "$(kickoff shell-init bash)""#);
    completes("bash --norc", r#"eval "$(kickoff shell-init bash)""#);
}

#[test]
fn zsh_changes_folder_and_completes() {
    needs!("script", "zsh");
    changes_folder("zsh", r#"eval "$(kickoff shell-init zsh)""#);
    completes("zsh -f", r#"autoload compinit; compinit -u; eval "$(kickoff shell-init zsh)""#);
}

#[test]
fn fish_changes_folder_and_completes() {
    needs!("script", "fish");
    changes_folder("fish", "kickoff shell-init fish | source");
    completes("fish --no-config", "kickoff shell-init fish | source");
}

#[test]
fn completion_offers_no_name_that_a_shell_would_run() {
    needs!("fish");
    let (w, _) = with_thread();
    w.json(&["new", "fix-$(touch${IFS}ran)"]);
    let output =
        with_kickoff(&w, "fish").args(["-c", "kickoff shell-init fish | source; complete -C 'kickoff cd f'"]).output();
    assert_eq!(String::from_utf8(output.unwrap().stdout).unwrap(), "fix-login\n");
}

#[test]
fn without_the_function_the_command_says_what_to_do() {
    let (w, path) = with_thread();
    let said = |arguments: &[&str]| {
        String::from_utf8(w.command(arguments).current_dir(&path).output().unwrap().stderr).unwrap()
    };
    assert!(said(&["cd", "fix-login"]).contains("shell-init"));
    // A subfolder's name is no thread.
    assert!(said(&["remove", "src"]).contains("No thread"));
    assert!(said(&["remove", "."]).ends_with(&format!("cd {}\n", w.project.display())));
}

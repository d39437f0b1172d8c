//! What only the newest git has. Each test is left out by default, and `tests/run gits` runs them on that git.

use crate::{git_configs::*, world::*};

const DECLARED: &str = "git config hook.mine.event post-checkout; git config hook.mine.command \"$ROOT/hook declared\"";

configurations! {
    #[ignore = "needs git 2.56"]
    relative_worktree_paths: "", "git config worktree.useRelativePaths true";
    #[ignore = "needs git 2.56"]
    a_declared_hook_and_a_hook_file: "", &format!("{DECLARED}; cp ../hook .git/hooks/post-checkout");
    #[ignore = "needs git 2.56"]
    a_declared_hook_whose_events_are_reset: "", &format!("{DECLARED}; git config --add hook.mine.event ''");
    #[ignore = "needs git 2.56"]
    a_disabled_hook: "", &format!("{DECLARED}; git config hook.mine.enabled false");
    #[ignore = "needs git 2.56"]
    a_disabled_event: "", &format!("{DECLARED}; git config hook.post-checkout.enabled false; cp ../hook .git/hooks/post-checkout");
    #[ignore = "needs git 2.56"]
    an_optional_hooks_path: "", "cp ../hook ~/post-checkout; git config core.hooksPath \":(optional)$HOME\"";
    #[ignore = "needs git 2.56"]
    an_optional_hooks_path_that_is_missing: "", "cp ../hook .git/hooks/post-checkout; git config core.hooksPath ':(optional)~/none'";
    #[ignore = "needs git 2.56"]
    an_include_for_the_worktrees_folder: "", "git config -f ../crlf core.autocrlf true; git config \"includeIf.worktree:$ROOT/state/.path\" \"$ROOT/crlf\"";
}

#[test]
#[ignore = "needs git 2.56"]
fn no_declared_hook_runs_a_strangers_file() {
    crate::hooks::runs_nothing_of_a_strangers(|event| {
        format!("git config --add 'hook.a=b.event' {event}; git config 'hook.a=b.command' ./tools/hook")
    });
}

#[test]
#[ignore = "needs git 2.56"]
fn an_include_for_a_worktree_lets_no_stale_spare_through() {
    let w = configured("", "touch ../extra; git config \"includeIf.worktree:$ROOT/state/.path\" \"$ROOT/extra\"");
    w.kickoff.warm(&w.context());
    w.sh(&w.root, "git config -f extra core.autocrlf true");
    assert_eq!(read(w.start("t").path.join("b/y")), "two\r\n");
}

#[test]
#[ignore = "needs git 2.56"]
fn with_submodule_path_config_the_users_submodules_never_live_in_a_workspace() {
    let extension = "git config core.repositoryFormatVersion 1; git config extensions.submodulePathConfig true";
    let w = configured("", &format!("{SUBMODULE}; {extension}"));
    w.push(&[]);
    assert_eq!(read(w.start("before").path.join("vendor/lib.c")), "one\n");
    w.sh(&w.project, "git pull -q; git submodule -q update --init");
    w.kickoff.remove("before", &w.context()).unwrap();

    w.sh(&w.root, "mv library away");
    let path = w.start("after").path;
    assert_eq!(w.sh(&path, "git status --porcelain; cat vendor/lib.c"), "one");
    w.kickoff.remove("after", &w.context()).unwrap();
    assert_eq!(w.sh(&w.project, "git status --porcelain; git -C vendor log --format=%s"), "one");
}

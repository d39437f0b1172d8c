//! Where git works, Kickoff works: under each configuration, a workspace's whole life agrees with `git worktree add`.

use std::{collections::BTreeMap, path::PathBuf};

use kickoff::{protocol::Workspace, workspace::KeepReasonKind};

use crate::world::*;

/// Records how it was called in a file of the new worktree, where the comparison with git finds it.
const HOOK: &str = r#"echo "$0 $* ${GIT_DIR-unset} ${GIT_OPTIONAL_LOCKS-unset}" | sed "s|.*/||" >>hook.log"#;

/// One test for each row: its name, the options of `git clone`, and a script that runs in the clone. What the script
/// commits in `../teammate` is pushed, and `$ROOT/hook` is a hook to install.
macro_rules! configurations {
    ($($(#[$attribute:meta])* $name:ident: $clone:literal, $script:expr;)*) => {$(
        #[test]
        $(#[$attribute])*
        fn $name() {
            crate::git_configs::whole_life(&crate::git_configs::configured($clone, $script));
        }
    )*};
}
pub(crate) use configurations;

pub const SUBMODULE: &str = "git init -q ../library; echo one >../library/lib.c; git -C ../library add .
    git -C ../library commit -qm one; git -C ../teammate submodule -q add \"$ROOT/library\" vendor";

configurations! {
    nothing: "", "";
    a_hook_file: "", "cp ../hook .git/hooks/post-checkout";
    a_relative_hooks_path: "", "mkdir own; cp ../hook own/post-checkout; git config core.hooksPath own";
    a_hooks_path_in_the_home: "", "cp ../hook ~/post-checkout; git config core.hooksPath '~'";
    a_hooks_path_after_gits_prefix: "", "cp ../hook ~/post-checkout; git config core.hooksPath \"%(prefix)/$HOME\"";
    an_attributes_file_in_the_home: "", "echo '* text eol=crlf' >~/attributes; git config core.attributesFile '~/attributes'";
    crlf: "", "git config core.autocrlf true";
    a_split_index: "", "git config core.splitIndex true";
    many_files: "", "git config feature.manyFiles true";
    symbolic_refs_as_links: "-c core.preferSymlinkRefs=true", "git checkout -q -b work";
    symbolic_refs_as_links_to_packed_refs: "-c core.preferSymlinkRefs=true", "git checkout -q -b work; git pack-refs --all";
    an_include_for_the_branch: "", "git config -f ../crlf core.autocrlf true; git config 'includeIf.onbranch:t3code/.path' \"$ROOT/crlf\"";
    an_include_for_linked_worktrees: "", "git config -f ../crlf core.autocrlf true; git config 'includeIf.gitdir:**/worktrees/.path' \"$ROOT/crlf\"";
    only_explicit_bare_repositories: "--bare", "git config --global safe.bareRepository explicit; git -C ../teammate remote set-url origin \"file://$ROOT/remote.git\"";
    a_separate_git_directory: "--separate-git-dir=elsewhere.git", "";
    an_extension_that_does_nothing: "", "git config core.repositoryFormatVersion 1; git config extensions.noop-v1 true";
    a_filter: "", "echo 'a/* filter=upper' >../teammate/.gitattributes; git config filter.upper.smudge 'tr a-z A-Z'; git config filter.upper.clean 'tr A-Z a-z'";
    a_submodule: "", SUBMODULE;
    submodules_that_commands_recurse_into: "", &format!("{SUBMODULE}; git config submodule.recurse true");
    no_active_submodule: "", &format!("{SUBMODULE}; git config submodule.active other");
}

pub fn configured(clone_options: &str, configure: &str) -> World {
    let w = World::cloned("", clone_options, &[("a/x", "one\n"), ("b/y", "two\n"), (".gitignore", "hook.log\n")]);
    script(w.root.join("hook"), HOOK);
    w.sh(&w.project, configure);
    w
}

/// The files that git gives a new branch at `sha`, in the folder where Kickoff's worktrees are.
fn by_git(w: &World, sha: &str) -> BTreeMap<PathBuf, String> {
    let git = if w.project.join(".git").exists() { "git" } else { "git --git-dir=." };
    let path = "\"$ROOT/state/worktrees/by-git\"";
    w.sh(
        &w.project,
        &format!("{git} worktree add -q -b t3code/by-git {path} {sha}; cd {path}; git submodule -q update --init"),
    );
    let files = snapshot(&w.state.join("worktrees/by-git"));
    w.sh(&w.project, &format!("{git} worktree remove -f -f {path}; {git} branch -qD t3code/by-git"));
    files
}

#[track_caller]
fn agrees_with_git(w: &World, workspace: &Workspace, sha: &str) {
    w.check(workspace, sha);
    assert_eq!(w.sh(&workspace.path, "git status --porcelain"), "");
    assert_eq!(snapshot(&workspace.path), by_git(w, sha));
}

pub fn whole_life(w: &World) {
    let sha = w.push(&[("a/x", "first\n")]);
    agrees_with_git(w, &w.start("cold"), &sha);

    w.kickoff.warm(&w.context());
    let sha = w.push(&[("a/x", "second\n")]);
    let workspace = w.start("t");
    agrees_with_git(w, &workspace, &sha);

    // The agent has git write HEAD in the user's own way.
    w.sh(&workspace.path, "git checkout -q --detach; git checkout -q -");
    write(workspace.path.join("README.md"), "edited\n");
    w.check(&w.kickoff.resume("t", None, &w.context()).unwrap(), &sha);
    assert_eq!(w.kept("t"), [KeepReasonKind::Edits]);
    let sha =
        w.sh(&workspace.path, "git commit -qam work; rm README.md; git checkout -q README.md; git rev-parse HEAD");

    w.kickoff.remove("t", &w.context()).unwrap();
    assert!(!workspace.path.exists());
    agrees_with_git(w, &w.kickoff.resume("t", None, &w.context()).unwrap(), &sha);
}

/// A start and a removal, for repositories in which `git worktree add` itself gives an unusable worktree.
fn works_anyway(w: &World, sha: &str) -> BTreeMap<PathBuf, String> {
    let path = w.starts_at(&w.request("t"), sha).path;
    assert_eq!(w.sh(&path, "git status --porcelain; git rev-parse --show-toplevel"), path.to_str().unwrap());
    let files = snapshot(&path);
    w.kickoff.remove("t", &w.context()).unwrap();
    files
}

#[test]
fn config_of_the_main_checkout_stays_out_of_a_worktree() {
    let extension = "git config core.repositoryFormatVersion 1; git config extensions.worktreeConfig true";
    for (options, more) in [("--bare", ""), ("", "git config core.worktree \"$PWD\"")] {
        let w = configured(options, &format!("{extension}; {more}"));
        let sha = w.push(&[]);
        assert_eq!(works_anyway(&w, &sha), snapshot(&w.teammate));
    }
}

#[test]
fn an_unlocked_git_crypt_repository_is_decrypted_and_keeps_its_key() {
    needs!("git-crypt");
    let w = World::new();
    w.sh(&w.project, "git-crypt init 2>/dev/null");
    let sha = w.commit(&w.project, &[(".gitattributes", "secret filter=git-crypt\n"), ("secret", "plain")]);
    w.sh(&w.project, "git push -q; ! git show HEAD:secret | grep -q plain");
    assert!(works_anyway(&w, &sha)[&PathBuf::from("secret")].contains("plain"));

    w.sh(&w.start("locking").path, "git-crypt lock");
    assert!(w.project.join(".git/git-crypt/keys/default").exists());
}

#[test]
fn an_include_for_a_folder_applies_through_a_link() {
    let w = World::with(&[("app/x", "")]);
    w.sh(
        &w.project,
        "ln -s \"$ROOT\" ~/work; git remote set-url origin ./alias/remote.git
        git config -f ../work.inc \"url.$ROOT/.insteadOf\" ./alias/
        git config --global 'includeIf.gitdir:~/work/.path' \"$ROOT/work.inc\"",
    );
    let linked = w.root.join("home/work/project");
    w.starts_at(&kickoff::protocol::Request::new(linked.join("app")), &w.push(&[]));

    let mut from_a_shell = w.command(&["new", "--json"]);
    let sha = w.push(&[]);
    assert_eq!(answer(from_a_shell.current_dir(&linked).env("PWD", &linked).spawn().unwrap())["sha"], sha);
}

#[test]
fn an_unknown_extension_is_named() {
    let w = configured("", "git config core.repositoryFormatVersion 1; git config extensions.timeTravel true");
    let error = w.fails(&w.request("t"), kickoff::ErrorCode::NotARepository);
    assert!(error.message.contains("extensions.timetravel"), "{}", error.message);
}

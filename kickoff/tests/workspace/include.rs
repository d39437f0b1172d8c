//! `.worktreeinclude`.

use crate::world::*;

fn copied(w: &World, thread: &str) -> String {
    w.sh(&w.start(thread).path, "git ls-files --others | LC_ALL=C sort | tr '\\n' ' '")
}

#[test]
fn only_files_that_match_and_are_ignored_are_copied_with_their_modes() {
    let w = World::with(&[(".gitignore", ".env*\n*.log\nsecrets/\nnode_modules\n:odd\n")]);
    write(
        w.project.join(".worktreeinclude"),
        "\u{feff}.env*\r\n\r\n# notes\r\nnotes.txt\r\n!.env.prod\r\n*.pem  \r\n:odd\r\n",
    );
    w.sh(&w.project, "mkdir -p app secrets node_modules/pkg; touch .env .env.prod app/.env a.log notes.txt :odd secrets/k.pem secrets/other node_modules/pkg/.env");
    w.sh(
        &w.project,
        "chmod 600 .env; chmod 755 app/.env; chmod 700 secrets; touch .env.tracked; git add -f .env.tracked",
    );
    assert_eq!(copied(&w, "t"), ".env :odd app/.env secrets/k.pem");
    let path = w.start("t").path;
    assert_eq!([".env", "app/.env", "secrets"].map(|name| mode(path.join(name))), [0o600, 0o755, 0o700]);

    write(w.project.join(".worktreeinclude"), "# CR line ends\rnode_modules/\r");
    assert_eq!(copied(&w, "named"), "node_modules/pkg/.env");
}

#[test]
fn nothing_is_overwritten_or_passes_through_a_link_or_another_repository() {
    let w = World::with(&[(".gitignore", ".env\n"), (".worktreeinclude", ".env\n")]);
    w.sh(&w.root, "mkdir outside; echo theirs >outside/.env; mkdir elsewhere");
    w.sh(&w.project, "mkdir app linked file; git init -q nested; for d in . app nested; do echo mine >$d/.env; done");
    w.sh(&w.project, "ln -s ../outside out; ln -s ../../outside/.env linked/.env; touch file/.env");
    w.sh(&w.teammate, "echo tracked >.env; git add -f .env; ln -s \"$ROOT/elsewhere\" app; touch file");
    w.push(&[]);
    assert_eq!(copied(&w, "t"), "linked/.env");
    assert_eq!(read(w.start("t").path.join(".env")), "tracked\n");
    assert_eq!(w.sh(&w.root, "ls -A elsewhere"), "");
}

#[test]
fn a_file_that_is_not_text_is_named() {
    let w = World::new();
    w.sh(&w.project, "printf 'caf\\351\\n' >.worktreeinclude");
    assert!(w.starts_nothing(&w.request("t"), kickoff::ErrorCode::InvalidProjectFile).message.contains("UTF-8"));
}

#[test]
fn patterns_work_up_to_their_limit_and_are_refused_past_it() {
    let w = World::with(&[(".gitignore", "*.env\n")]);
    let patterns = |count| (0..count).map(|index| format!("**/app-{index}/*.env\n")).collect::<String>();
    write(w.project.join("app-4999/a.env"), "");
    write(w.project.join(".worktreeinclude"), &patterns(5000));
    assert_eq!(copied(&w, "t"), "app-4999/a.env");
    write(w.project.join(".worktreeinclude"), &patterns(5001));
    assert!(w.starts_nothing(&w.request("u"), kickoff::ErrorCode::InvalidProjectFile).message.contains("at most"));
}

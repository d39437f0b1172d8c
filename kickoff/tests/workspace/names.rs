//! Named threads, and finding a workspace by id, name, branch or path.

use kickoff::{
    ErrorCode, Result,
    protocol::{Request, Strategy, Workspace},
    settings::Context,
};

use crate::world::*;

fn named(w: &World, name: &str) -> Result<Workspace> {
    w.kickoff.prepare_named(name, &Request::new(&w.project))
}

fn find(w: &World, thread: &str) -> Result<String> {
    w.kickoff.find_workspace(thread, &w.context()).map(|workspace| workspace.thread_id)
}

#[test]
fn a_name_is_the_branch_and_shows_in_the_folder() {
    let w = World::new();
    let first = named(&w, "fix/login").unwrap();
    assert_eq!(first.branch.as_deref(), Some("fix/login"));
    assert!(first.path.file_name().unwrap().to_str().unwrap().starts_with("project-fix-login-"), "{first:?}");
    w.push(&[]);
    assert_eq!(named(&w, "fix/login").unwrap().path, first.path);
    assert_eq!(named(&w, "修正").unwrap().branch.as_deref(), Some("修正"));
    assert_eq!(named(&w, "two words").unwrap_err().code, ErrorCode::InvalidInput);
}

#[test]
fn a_name_belongs_to_one_repository() {
    let w = World::new();
    let here = named(&w, "fix").unwrap();
    let there = w.kickoff.prepare_named("fix", &Request::new(&w.teammate)).unwrap();
    assert_ne!(here.thread_id, there.thread_id);
    assert_eq!(find(&w, "fix").unwrap(), here.thread_id);
    // Any checkout of the repository will do.
    assert_eq!(w.kickoff.find_workspace("fix", &Context::project(&there.path)).unwrap().thread_id, there.thread_id);
    let ambiguous = w.kickoff.find_workspace("fix", &Context::project(&w.root)).unwrap_err();
    assert!(ambiguous.message.contains(&here.thread_id) && ambiguous.message.contains(&there.thread_id));
}

#[test]
fn a_name_is_free_again_once_its_branch_is_gone() {
    let w = World::new();
    let first = named(&w, "fix").unwrap();
    let work = w.commit(&first.path, &[("a", "1")]);
    w.kickoff.remove(&first.thread_id, &w.context()).unwrap();
    let resumed = named(&w, "fix").unwrap();
    assert_eq!((&resumed.thread_id, w.sh(&resumed.path, "git rev-parse HEAD")), (&first.thread_id, work));

    w.kickoff.remove(&first.thread_id, &w.context()).unwrap();
    w.sh(&w.project, "git branch -D fix");
    let latest = w.push(&[]);
    let second = named(&w, "fix").unwrap();
    w.check(&second, &latest);
    assert_ne!(second.thread_id, first.thread_id);
    assert_eq!(find(&w, "fix").unwrap(), second.thread_id);

    w.sh(&w.project, &format!("git worktree remove '{}'; git branch -D fix", second.path.display()));
    assert_ne!(named(&w, "fix").unwrap().thread_id, second.thread_id);
}

#[test]
fn a_name_never_takes_the_users_branch_or_checkout() {
    let w = World::new();
    w.kickoff.prepare(&w.request("shared").strategy(Strategy::CurrentCheckout)).unwrap();
    assert_eq!(named(&w, "main").unwrap_err().code, ErrorCode::BranchExists);
    let first = named(&w, "fix").unwrap();
    w.kickoff.remove(&first.thread_id, &w.context()).unwrap();
    w.sh(&w.project, "git branch -D fix; git branch fix");
    assert_eq!(named(&w, "fix").unwrap_err().code, ErrorCode::BranchExists);
}

#[test]
fn a_named_thread_resumes_without_the_options_that_it_began_with() {
    let w = World::new();
    let from = |base: &str| {
        let strategy = Strategy::WorktreeFromRef { base: base.to_owned(), start_from_origin: false };
        w.kickoff.prepare_named("fix", &Request::new(&w.project).strategy(strategy))
    };
    let first = from("HEAD").unwrap();
    w.sh(&first.path, "git branch -m better");
    for again in [named(&w, "fix"), named(&w, "better"), from("HEAD")] {
        assert_eq!(again.unwrap().thread_id, first.thread_id);
    }
    assert_eq!(from("main").unwrap_err().code, ErrorCode::Conflict);
}

#[test]
fn starts_of_one_name_at_once_share_a_thread() {
    let w = World::new();
    let paths: Vec<_> = std::thread::scope(|scope| {
        let starts: Vec<_> = (0..4).map(|_| scope.spawn(|| named(&w, "fix").unwrap().path)).collect();
        starts.into_iter().map(|start| start.join().unwrap()).collect()
    });
    assert!(paths.iter().all(|path| *path == paths[0]), "{paths:?}");
}

#[test]
fn a_workspace_is_found_by_id_branch_or_path() {
    let w = World::with(&[("src/a", "")]);
    let own = w.start("t");
    w.kickoff.prepare(&w.request("sharer").strategy(Strategy::ExistingWorktree { path: own.path.clone() })).unwrap();
    w.sh(&own.path, "git branch -m renamed; ln -s \"$PWD\" \"$ROOT/link\"");
    let path = own.path.to_str().unwrap();
    for thread in ["t", "renamed", path, &format!("{path}/src"), w.root.join("link").to_str().unwrap()] {
        assert_eq!(find(&w, thread).unwrap(), "t", "{thread}");
    }
    for thread in ["", "main", &format!("{path}/typo"), w.project.to_str().unwrap()] {
        assert_eq!(find(&w, thread).unwrap_err().code, ErrorCode::InvalidInput, "{thread}");
    }
    let removed = w.start("u");
    w.kickoff.remove("u", &w.context()).unwrap();
    for thread in [removed.path.to_str().unwrap(), removed.branch.as_deref().unwrap()] {
        assert_eq!(find(&w, thread).unwrap(), "u", "{thread}");
    }
}

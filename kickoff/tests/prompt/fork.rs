use kickoff::{
    ErrorCode,
    library::{ForkImport, ForkLibrary, MAX_PROMPTS},
};

use crate::support::*;

/// Prompts such as `a1`, whose first letter is the id.
fn document(updated_at: i64, contents: &[&str]) -> ForkLibrary {
    ForkLibrary { updated_at, prompts: contents.iter().map(|content| saved(&content[..1], "title", content)).collect() }
}

impl World {
    fn receive(&self, updated_at: i64, contents: &[&str]) -> ForkImport {
        self.import_fork_library(&document(updated_at, contents)).unwrap()
    }

    fn send(&self) -> ForkLibrary {
        self.export_fork_library().unwrap()
    }
}

#[test]
fn an_untouched_library_goes_back_as_it_came() {
    let world = World::new();
    assert_eq!(world.send(), document(0, &[]));
    world.receive(10, &["z1", "a1", "m1"]);
    assert_eq!(world.send(), document(10, &["z1", "a1", "m1"]));
}

#[test]
fn a_newer_document_edits_deletes_and_reorders_only_what_the_fork_had() {
    let world = World::new();
    world.receive(10, &["a1", "b1", "c1", "d1"]);
    world.add("ours");
    world.edit("d", "d ours");
    let report = world.receive(20, &["c2", "e1", "a1", "d1"]);
    assert_eq!(world.contents(), ["c2", "e1", "a1", "ours", "d ours"]);
    assert_eq!((report.stale, report.added, report.edited), (false, 1, 1));
    assert_eq!(report.removed, [saved("b", "title", "b1")]);
}

#[test]
fn an_older_document_changes_nothing_and_a_delete_stays_deleted() {
    let world = World::new();
    world.receive(20, &["a2", "b1"]);
    assert!(world.receive(10, &["a1", "c1"]).stale && world.receive(20, &[]).stale);
    world.remove_saved_prompt("b").unwrap();
    world.receive(30, &["a2", "b1"]);
    assert_eq!(world.contents(), ["a2"]);
}

#[test]
fn our_edits_survive_the_forks_concurrent_edits_and_deletes() {
    let world = World::new();
    world.receive(10, &["a1", "b1"]);
    world.edit("a", "a ours");
    world.edit("b", "b ours");
    world.receive(20, &["a2"]);
    assert_eq!(world.contents(), ["a2", "a ours", "b ours"]);

    // The copies go to the fork like any prompt, and it can edit and delete them.
    let mut next = world.send();
    next.updated_at += 1;
    world.import_fork_library(&next).unwrap();
    next.updated_at += 1;
    next.prompts.remove(1);
    next.prompts[1].content = "b both".into();
    world.import_fork_library(&next).unwrap();
    assert_eq!(world.send(), next);
}

#[test]
fn a_document_written_before_our_export_deletes_nothing_of_it_and_loses_nothing_of_its_own() {
    let world = World::new();
    world.receive(10, &["a1", "b1"]);
    world.add("ours");
    let sent = world.send();
    assert!(world.import_fork_library(&sent).unwrap().stale);
    world.receive(20, &["a2"]);
    assert_eq!(world.contents(), ["a2", "ours"]);
    assert!(world.send().updated_at > sent.updated_at);
}

#[test]
fn a_fork_that_missed_our_exported_edit_does_not_undo_it() {
    let world = World::new();
    world.receive(FUTURE, &["a1"]);
    world.edit("a", "a ours");
    assert_eq!(world.send().updated_at, FUTURE + 1);
    world.receive(FUTURE + 2, &["a1"]);
    assert_eq!(world.contents(), ["a ours"]);
}

#[test]
fn an_export_that_is_never_delivered_costs_no_prompt_and_no_edit() {
    let world = World::new();
    world.receive(10, &["a1", "b1"]);
    world.add("ours");
    world.edit("a", "a ours");
    world.edit("b", "b ours");
    world.receive(world.send().updated_at, &["a2"]);
    assert_eq!(world.contents(), ["a2", "a ours", "b ours", "ours"]);
}

#[test]
fn the_fork_can_delete_our_prompt_once_it_has_shown_that_it_has_it() {
    let world = World::new();
    let id = world.add("first");
    let mut sent = world.send();
    world.edit(&id, "second");
    world.send();
    sent.updated_at = FUTURE;
    world.import_fork_library(&sent).unwrap();
    assert_eq!(world.contents(), ["second"]);
    world.import_fork_library(&world.send()).unwrap();
    world.import_fork_library(&ForkLibrary { updated_at: FUTURE + 5, prompts: world.list() }).unwrap();
    world.receive(FUTURE + 6, &[]);
    assert_eq!(world.list(), []);
}

#[test]
fn two_replicas_that_hear_from_one_fork_agree() {
    let (first, second) = (World::new(), World::new());
    for (time, contents) in [(10, &["a1", "b1"][..]), (20, &["a2", "b2"]), (30, &["a3"])] {
        first.receive(time, contents);
        if time != 20 {
            second.receive(time, contents);
        }
    }
    first.sync(&second);
    assert_eq!(first.contents(), ["a3"]);
}

#[test]
fn a_document_that_is_ambiguous_or_too_large_is_refused() {
    let world = World::new();
    let many = (0..=MAX_PROMPTS).map(|n| saved(&n.to_string(), "", "")).collect();
    for theirs in
        [document(1, &["a1", "a2"]), document(i64::MAX, &["a1"]), ForkLibrary { updated_at: 1, prompts: many }]
    {
        assert_eq!(code(world.import_fork_library(&theirs)), ErrorCode::InvalidInput);
    }
    assert_eq!(world.list(), []);
}

//! What sending would do.

use kickoff::{
    ErrorCode::*,
    protocol::{ChoiceKind::*, Strategy, WarningKind::*},
    settings::Source,
};

use crate::world::*;

#[test]
fn a_plan_needs_no_network_and_writes_nothing() {
    let w = World::cloned("", "--filter=blob:none --no-checkout", &[("t3.json", "{}")]);
    w.use_link("touch \"$ROOT/connected\"");
    w.sh(
        &w.project,
        "git remote add upstream /nowhere; git update-ref HEAD $(git commit-tree -p HEAD -m local HEAD^{tree})",
    );
    let everything = || w.sh(&w.root, "find . -type f | sort | xargs cksum");
    let before = everything();
    let plan = w.kickoff.plan(&w.request("t")).unwrap();
    assert_eq!(
        (plan.label.as_str(), plan.source, &plan.blockers[..]),
        ("Fresh worktree · latest origin/main", Source::Default, &[][..])
    );
    assert_eq!(
        plan.warnings.iter().map(|warning| warning.kind).collect::<Vec<_>>(),
        [UpstreamRemote, LocalCommitsLeftOut]
    );
    assert_eq!(everything(), before);
}

#[test]
fn a_drafts_exception_is_marked_and_lasts_one_draft() {
    let w = World::new();
    let request = w.request("t").strategy(Strategy::CurrentCheckout);
    let plan = w.kickoff.plan(&request).unwrap();
    assert_eq!((plan.source, plan.isolated, plan.warnings[0].kind), (Source::Draft, false, NotIsolated));
    w.kickoff.prepare(&request).unwrap();
    assert!(w.kickoff.plan(&w.request("next")).unwrap().isolated);
}

#[test]
fn blockers_are_the_errors_and_choices_that_sending_meets() {
    let w = World::empty();
    let agree = |code, choices: &[_]| {
        let (plan, error) = (w.kickoff.plan(&w.request("t")).unwrap(), w.fails(&w.request("t"), code));
        assert_eq!(plan.blockers.iter().map(|it| (it.code, &it.choices[..])).collect::<Vec<_>>(), [(code, choices)]);
        assert_eq!(kinds(&error), choices);
    };
    w.sh(&w.root, "mkdir project");
    agree(NotARepository, &[UseCurrentCheckout]);
    w.sh(&w.project, "git init -q");
    agree(NoCommits, &[UseCurrentCheckout]);
    w.commit(&w.project, &[("t3.json", &crate::approval::project_file("make"))]);
    agree(NoRemote, &[UseLocalHead, UseCurrentCheckout]);
    w.sh(&w.project, "git clone -q --bare . ../remote.git; git remote add origin ../remote.git");
    w.fails(&w.request("t"), SetupNotApproved);
    agree(SetupNotApproved, &[ApproveSetup, SkipSetup]);
}

#[test]
fn a_clone_of_an_empty_remote_hears_so_before_sending() {
    let w = World::empty();
    w.sh(&w.root, "git init -q --bare remote.git; git clone -q remote.git project");
    let blockers = || Vec::from_iter(w.kickoff.plan(&w.request("t")).unwrap().blockers.iter().map(|it| it.code));
    assert_eq!(blockers(), [kickoff::ErrorCode::NoCommits]);
    // A remote that was only added has never been asked.
    w.sh(&w.project, "git remote remove origin; git remote add origin ../remote.git");
    assert_eq!(blockers(), []);
}

//! A branch that Kickoff put on a stranger's commit never vouches for it.

use kickoff::{ErrorCode::SetupNotApproved, Kickoff, protocol::ChoiceKind};

use crate::world::*;

const PULL: &str = "refs/pull/1/head";
const EXPIRE: &str = "git reflog expire --expire=now --all; git gc -q --prune=now";

/// A pull request of two commits, which was started on the branch `look` without setup.
fn skipped() -> (World, String) {
    let w = World::with(&[("a/x", ""), ("b/x", "")]);
    w.set_setup(&["true"]);
    w.commit(&w.teammate, &[("first", "")]);
    let sha = w.push_to(PULL, &[("second", "")]);
    let request = w.request_from("t", PULL).branch("look");
    let skip = token(&w.fails(&request, SetupNotApproved), ChoiceKind::SkipSetup);
    w.kickoff.prepare(&request.confirm(skip)).unwrap();
    (w, sha)
}

fn use_second_state_directory(w: &mut World) {
    w.state = w.root.join("second");
    w.kickoff = Kickoff::open(&w.state).unwrap();
    w.set_variables(&[]);
    w.set_setup(&["true"]);
}

#[test]
fn a_skipped_commit_stays_a_strangers_whatever_becomes_of_the_branch_and_the_state() {
    let rename = "git branch -m look renamed";
    for script in ["true", rename, EXPIRE, &format!("{EXPIRE}; {rename}"), &format!("{rename}; {EXPIRE}")] {
        let (mut w, sha) = skipped();
        let own = w.commit(&w.kickoff.resume("t", None, &w.context()).unwrap().path, &[("own", "")]);
        w.kickoff.remove("t", &w.context()).unwrap();
        w.sh(&w.project, &format!("{script}; mv ../project ../moved"));
        w.project = w.root.join("moved/b");
        use_second_state_directory(&mut w);
        for base in [PULL, &sha, &format!("{sha}~1"), &own] {
            w.fails(&w.request_from("u", base), SetupNotApproved);
        }
        w.kickoff.prepare(&w.request_from("main", "main")).unwrap();
    }
}

#[test]
fn branches_from_before_the_repository_kept_a_list_do_not_vouch_either() {
    for script in ["true", EXPIRE] {
        let (mut w, _) = skipped();
        w.sh(&w.project, &format!("rm -r .git/kickoff; {script}"));
        use_second_state_directory(&mut w);
        assert_eq!(w.kickoff.plan(&w.request_from("u", "look")).unwrap().blockers[0].code, SetupNotApproved);
        w.fails(&w.request_from("u", "look"), SetupNotApproved);
    }
}

#[test]
fn an_approval_in_one_project_vouches_in_no_other() {
    let (mut w, _) = skipped();
    let request = w.request_from("approved", PULL);
    let approve = token(&w.fails(&request, SetupNotApproved), ChoiceKind::ApproveSetup);
    let own = w.commit(&w.kickoff.prepare(&request.confirm(approve)).unwrap().path, &[("own", "")]);
    w.kickoff.prepare(&w.request_from("on top", &own)).unwrap();
    use_second_state_directory(&mut w);
    w.fails(&w.request_from("u", PULL), SetupNotApproved);
}

#[test]
fn the_users_own_branch_or_a_merge_on_the_remote_vouches() {
    for script in ["git branch mine look", "git -C ../teammate push -q origin HEAD:main; git fetch -q"] {
        let (w, sha) = skipped();
        w.sh(&w.project, script);
        w.starts_at(&w.request_from("u", PULL), &sha);
    }
}

#[test]
fn threads_that_build_on_each_other_need_no_approval() {
    let w = World::new();
    w.set_setup(&["true"]);
    let mut workspace = w.start("0");
    for id in ["1", "2"] {
        let sha = w.commit(&workspace.path, &[]);
        workspace = w.starts_at(&w.request_from(id, workspace.branch.as_ref().unwrap()), &sha);
    }
}

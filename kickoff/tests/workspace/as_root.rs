//! Another user's repository and a full disk. These need root's powers, so only `tests/run faults` runs them.

use kickoff::ErrorCode;

use crate::world::*;

#[test]
#[ignore = "needs root"]
fn safe_directory_counts_in_every_form_that_git_accepts() {
    let w = World::cloned("", "--depth=1", &[]);
    w.sh(&w.root, "chown -R 1:1 project; ln -s \"$ROOT\" ~/link");
    let error = w.fails(&w.request("t"), ErrorCode::NotARepository);
    assert!(error.message.contains("safe.directory"), "{}", error.message);

    let (project, file) = (w.project.to_str().unwrap(), w.root.join("other-config"));
    write(&file, &format!("[safe]\ndirectory = {project}\n"));
    let counted = [("GIT_CONFIG_COUNT", "1"), ("GIT_CONFIG_KEY_0", "safe.directory"), ("GIT_CONFIG_VALUE_0", project)];
    let forms: [(Files, &str); 3] = [
        (&counted, ""),
        (&[("GIT_CONFIG_GLOBAL", file.to_str().unwrap())], ""),
        (&[], "git config --global safe.directory '~/link/project'"),
    ];
    for (index, (variables, configure)) in forms.into_iter().enumerate() {
        w.set_variables(variables);
        w.sh(&w.root, configure);
        let thread = index.to_string();
        w.starts_at(&w.request(&thread), &w.push(&[]));
        w.kickoff.remove(&thread, &w.context()).unwrap();
    }
}

#[test]
#[ignore = "needs root"]
fn a_full_disk_is_called_that_at_every_step() {
    let w = World::new();
    w.sh(&w.teammate, "head -c 100000 /dev/urandom >large");
    w.push(&[]);
    // The mount lasts as long as the shell that has it.
    let starts = format!(
        "mkdir disk; mount -t tmpfs -o size=2m none disk; mkdir disk/tmp; export TMPDIR=$ROOT/disk/tmp
        for free in $(seq 0 8 320); do
            rm -rf disk/project disk/state disk/filler; cp -a project state disk
            cat /dev/zero >disk/filler 2>/dev/null || truncate -s -${{free}}K disk/filler
            '{}' --state-dir disk/state --project disk/project --json new | tr -d '\\n'; echo
        done",
        env!("CARGO_BIN_EXE_kickoff")
    );
    write(w.root.join("starts"), &starts);
    let answers = w.sh(&w.root, "unshare --mount sh -e starts");
    let answers = Vec::from_iter(answers.lines().map(|line| serde_json::from_str::<kickoff::Json>(line).unwrap()));
    assert!(answers[0]["error"].is_object() && answers[answers.len() - 1]["path"].is_string(), "{answers:?}");
    for error in answers.iter().filter_map(|answer| answer.get("error")) {
        assert_eq!(error["code"], "StorageFailed", "{error}");
    }
}

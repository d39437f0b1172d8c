use std::{fs, os::unix::process::ExitStatusExt, process::Stdio, thread, time::Instant};

use fastrand::Rng;
use serde_json::Value;

use crate::support::*;

#[test]
fn many_processes_at_once_lose_no_write() {
    let world = World::new();
    let writers = Vec::from_iter((0..18).flat_map(|n| {
        world.write(&n.to_string(), format!("text {n}"));
        [format!("prompt set {n}"), format!("library add title {n}")]
            .map(|arguments| world.command(&arguments).stdout(Stdio::null()).spawn().unwrap())
    }));
    assert!(writers.into_iter().all(|mut writer| writer.wait().unwrap().success()));
    let (history, contents) = (world.history(), world.contents());
    assert!((0..18).map(|n| format!("text {n}")).all(|text| history.contains(&text) && contents.contains(&text)));
    assert_eq!(world.prompt_audit().unwrap().len(), 18);
}

#[test]
fn writers_killed_at_random_lose_no_acknowledged_write_and_leave_every_file_readable() {
    let (random, world) = (&mut Rng::with_seed(1), World::new());
    let (mut acknowledged, mut killed) = (Vec::new(), 0);
    for round in 0..40 {
        let arguments = if round % 2 == 0 { "prompt set input" } else { "library add title input" };
        let mut run_time = None;
        // The first of each pair runs to its end, and so tells over what time the second may be killed.
        for attempt in 0..2 {
            let text = format!("{round} {attempt} {}", "x".repeat(2000));
            world.write("input", &text);
            let (start, before) = (Instant::now(), world.state().text);
            let mut writer = world.command(arguments).stdout(Stdio::null()).spawn().unwrap();
            if let Some(run_time) = run_time {
                thread::sleep(std::time::Duration::mul_f64(run_time, random.f64()));
                writer.kill().unwrap();
            }
            let status = writer.wait().unwrap();
            run_time = Some(start.elapsed());
            assert!(status.success() || (attempt == 1 && status.signal().is_some()), "{status}");
            killed += u32::from(!status.success());

            let live = world.state().text;
            assert!(live == text || (live == before && (!status.success() || round % 2 == 1)));
            if status.success() && round % 2 == 1 {
                acknowledged.push(text);
            }
            let contents = world.contents();
            assert!(acknowledged.iter().all(|text| contents.contains(text)));
            assert!(world.recover().unwrap().set_aside.is_empty());
        }
    }
    assert!(killed > 0);
}

/// A limit on file size fails a write part of the way through, as a full disk does, and needs no privilege.
#[test]
fn a_write_that_runs_out_of_room_or_dies_halfway_changes_nothing() {
    let world = World::open_to_models("mine");
    world.add("saved");
    world.write("large", "x".repeat(100_000));
    let stored = || [PROMPT_FILE, LIBRARY_FILE].map(|name| fs::read(world.path(name)).unwrap());
    let (before, log) = (stored(), world.prompt_audit().unwrap());
    let limited = |setup: &str, arguments: &str| {
        let script = format!("{setup}; ulimit -c 0; exec \"$KICKOFF\" --json {arguments}");
        world.process("sh").args(["-c", &script]).output().unwrap()
    };
    let writes = ["prompt set large", "library add title large"];

    for (arguments, blocks) in writes.into_iter().flat_map(|arguments| [(arguments, 0), (arguments, 40)]) {
        let output = limited(&format!("trap '' XFSZ; ulimit -f {blocks}"), arguments);
        assert_eq!(serde_json::from_slice::<Value>(&output.stdout).unwrap()["error"]["code"], "StorageFailed");
        assert_eq!((stored(), world.prompt_audit().unwrap()), (before.clone(), log.clone()));
    }
    for arguments in writes {
        assert!(limited("ulimit -f 40", arguments).status.signal().is_some());
        assert_eq!(stored(), before);
    }
    for arguments in writes {
        assert!(answer(&mut world.command(arguments)).get("error").is_none());
    }
}

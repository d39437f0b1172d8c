//! A real pseudo-terminal, for tests to type at.

use std::{
    io::{Read, Write},
    path::Path,
    process::{Child, Command, Stdio},
    sync::{Arc, Mutex},
    time::{Duration, Instant},
};

use crate::world::*;

/// A project that makes no spares, so that nothing runs on after a test.
pub fn without_spares(files: Files) -> World {
    let w = World::with(files);
    w.set("spareCount", 0);
    w
}

/// A program that finds `kickoff` on its PATH, with the world's state directory.
pub fn with_kickoff(w: &World, program: &str) -> Command {
    let folder = Path::new(env!("CARGO_BIN_EXE_kickoff")).parent().unwrap();
    let mut command = w.program(program, &w.project);
    command.env("PATH", format!("{}:{}", folder.display(), std::env::var("PATH").unwrap()));
    command.env("KICKOFF_STATE_DIR", &w.state);
    command
}

pub struct Terminal {
    script: Child,
    screen: Arc<Mutex<Vec<u8>>>,
    seen: usize,
}

impl Terminal {
    pub fn open(w: &World, line: &str) -> Self {
        let mut script = with_kickoff(w, "script");
        let line = format!("stty columns 200 rows 50; exec {line}");
        crate::needs::on_terminal(&mut script, &line).env("TERM", "xterm").env("LANG", "C.UTF-8");
        let mut script = script.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (mut output, screen) = (script.stdout.take().unwrap(), Arc::new(Mutex::new(Vec::new())));
        let shared = screen.clone();
        std::thread::spawn(move || {
            let mut chunk = [0; 4096];
            while let Ok(length @ 1..) = output.read(&mut chunk) {
                shared.lock().unwrap().extend(&chunk[..length]);
            }
        });
        Self { script, screen, seen: 0 }
    }

    /// Waits for `text` to appear, and answers with all that has appeared since the last call, up to its end.
    #[track_caller]
    pub fn shows(&mut self, text: &str) -> String {
        let started = Instant::now();
        loop {
            let screen = self.screen.lock().unwrap()[self.seen..].to_vec();
            if let Some(at) = screen.windows(text.len()).position(|part| part == text.as_bytes()) {
                self.seen += at + text.len();
                return String::from_utf8_lossy(&screen[..at + text.len()]).replace("\r\n", "\n");
            }
            assert!(started.elapsed() < Duration::from_secs(60), "no {text:?} in {}", String::from_utf8_lossy(&screen));
            std::thread::sleep(Duration::from_millis(5));
        }
    }

    pub fn press(&mut self, keys: &str) {
        self.script.stdin.as_ref().unwrap().write_all(keys.as_bytes()).unwrap();
    }

    #[track_caller]
    pub fn exit_code(&mut self) -> i32 {
        until(|| self.script.try_wait().unwrap().is_some());
        self.script.wait().unwrap().code().unwrap()
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.script.kill();
        let _ = self.script.wait();
    }
}

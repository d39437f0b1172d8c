//! What Ctrl-C, and any other request to stop, does at each moment.

use std::sync::{Mutex, MutexGuard, Once, PoisonError};

use kickoff::CancelToken;

pub enum OnSignal {
    /// End at once, as a program without a handler does.
    Exit,
    /// Cancel a call, so that it ends its processes and cleans up.
    Cancel(CancelToken),
    /// Leave it to the program that `run` started.
    Wait,
}

static ACTION: Mutex<OnSignal> = Mutex::new(OnSignal::Exit);

fn action() -> MutexGuard<'static, OnSignal> {
    ACTION.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Answers signals in this way while `call` runs.
pub fn during<T>(on_signal: OnSignal, call: impl FnOnce() -> T) -> T {
    static LISTENING: Once = Once::new();
    let before = std::mem::replace(&mut *action(), on_signal);
    LISTENING.call_once(listen);
    let outcome = call();
    *action() = before;
    outcome
}

fn answer(exit: impl FnOnce()) {
    match &*action() {
        OnSignal::Exit => exit(),
        OnSignal::Cancel(token) => token.cancel(),
        OnSignal::Wait => {}
    }
}

/// If this fails, a signal kills the command, and the next call recovers from that.
#[cfg(unix)]
fn listen() {
    if let Ok(mut signals) = signal_hook::iterator::Signals::new(requests_to_stop()) {
        let exit = |signal| drop(signal_hook::low_level::emulate_default_handler(signal));
        std::thread::spawn(move || signals.forever().for_each(|signal| answer(|| exit(signal))));
    }
}

#[cfg(windows)]
fn listen() {
    let _ = ctrlc::set_handler(|| answer(|| std::process::exit(130)));
}

/// Under `nohup`, SIGHUP is left out: a handler would undo `nohup` for the programs that this one starts.
#[cfg(unix)]
pub fn requests_to_stop() -> Vec<i32> {
    #[allow(unsafe_code, reason = "neither std nor signal-hook can read a signal's action")]
    // SAFETY: zeroes are a valid `sigaction`, and with no new action the call only writes to `current`.
    let ignores_hangup = unsafe {
        let mut current: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGHUP, std::ptr::null(), &mut current) == 0 && current.sa_sigaction == libc::SIG_IGN
    };
    [libc::SIGINT, libc::SIGTERM].into_iter().chain((!ignores_hangup).then_some(libc::SIGHUP)).collect()
}

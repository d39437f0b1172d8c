//! Doing two things at once, with no thread that outlives the call.

/// Runs `aside` on a second thread while `main` runs on this one.
pub(crate) fn in_parallel<M, A: Send>(main: impl FnOnce() -> M, aside: impl FnOnce() -> A + Send) -> (M, A) {
    std::thread::scope(|scope| {
        let aside = scope.spawn(aside);
        (main(), aside.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

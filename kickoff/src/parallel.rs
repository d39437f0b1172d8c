//! Doing several things at once, with no thread that outlives the call.

use std::{
    panic::resume_unwind,
    sync::atomic::{AtomicUsize, Ordering},
    thread,
};

/// Runs `aside` on a second thread while `main` runs on this one.
pub(crate) fn in_parallel<M, A: Send>(main: impl FnOnce() -> M, aside: impl FnOnce() -> A + Send) -> (M, A) {
    thread::scope(|scope| {
        let aside = scope.spawn(aside);
        (main(), aside.join().unwrap_or_else(|panic| resume_unwind(panic)))
    })
}

/// Runs `work` for each item on all cores, and answers in the items' order.
pub(crate) fn map_in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    // One more than there are cores, since the work mostly waits for a child process.
    let workers = thread::available_parallelism().map_or(1, |cores| cores.get().min(16)) + 1;
    let next = AtomicUsize::new(0);
    let take_all = || {
        let indexes = std::iter::repeat_with(|| next.fetch_add(1, Ordering::Relaxed));
        Vec::from_iter(indexes.map_while(|index| Some((index, work(items.get(index)?)))))
    };
    let mut answers: Vec<_> = thread::scope(|scope| {
        let running = Vec::from_iter((0..workers.min(items.len())).map(|_| scope.spawn(take_all)));
        running.into_iter().flat_map(|worker| worker.join().unwrap_or_else(|panic| resume_unwind(panic))).collect()
    });
    answers.sort_by_key(|(index, _)| *index);
    answers.into_iter().map(|(_, answer)| answer).collect()
}

//! Works out whom a thread waits for while a class is being initialised. No dump says so.

use itertools::Itertools;

use super::thread::DumpedThread;

/// Gives a blocker to each thread that waits for a class, if only one thread can be initialising it.
/// `shows_all_frames` is false where some thread runs code that the dump leaves out.
pub(super) fn find_blockers(threads: &mut [DumpedThread], shows_all_frames: bool) {
    let waiters = threads.iter().positions(|it| it.class_wait.is_some()).collect_vec();
    if waiters.is_empty() {
        return;
    }
    let runners = threads.iter().positions(|it| initialised_by(it).next().is_some()).collect_vec();
    for &waiter in &waiters {
        let class = awaited_by(&threads[waiter]);
        let others = |all: &[usize], fits: &dyn Fn(&DumpedThread) -> bool| {
            all.iter()
                .copied()
                .filter(|&at| at != waiter && fits(&threads[at]))
                .take(2)
                .collect_vec()
        };
        let mut suspects = others(&runners, &|it| initialised_by(it).any(|it| Some(it) == class));
        // A thread claims a class before it runs the superclass's initialiser, or waits for that.
        for all in [&runners, &waiters] {
            if suspects.is_empty() && shows_all_frames {
                suspects = others(all, &|it| class.is_none() || awaited_by(it) != class);
            }
        }
        threads[waiter].blocker = suspects.into_iter().exactly_one().ok();
    }
}

/// Whether it initialises a class itself, and waits for another whose initialiser is not known.
pub(super) fn awaits_unknown_initialiser(thread: &DumpedThread) -> bool {
    thread.class_wait.is_some()
        && thread.blocker.is_none()
        && initialised_by(thread).next().is_some()
}

fn awaited_by(thread: &DumpedThread) -> Option<&str> {
    thread.class_wait.as_ref()?.class.as_deref()
}

fn initialised_by(thread: &DumpedThread) -> impl Iterator<Item = &str> {
    thread.frames.iter().filter_map(|frame| frame.method.strip_suffix(".<clinit>"))
}

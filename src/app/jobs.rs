//! Runs work off the UI thread.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use crate::{Error, Result, Task};

/// A pointer that has been still for this long in a drag has come to rest.
const REST: Duration = Duration::from_millis(80);
const PATIENCE: Duration = Duration::from_millis(20);

pub struct Jobs {
    pub ctx: egui::Context,
    /// How many jobs are loading, or computing what is to be shown.
    answering: Arc<AtomicUsize>,
    others: Arc<AtomicUsize>,
    /// While the user drags, a job finishes before the next starts. If each cancelled the last,
    /// nothing would appear until the pointer stopped.
    pub is_in_gesture: bool,
}

/// The future result of a job. Dropping it cancels the work.
pub struct Pending<V> {
    task: Task,
    result: Receiver<Result<V>>,
}

impl Jobs {
    pub fn new(ctx: &egui::Context) -> Self {
        Self {
            ctx: ctx.clone(),
            answering: Arc::default(),
            others: Arc::default(),
            is_in_gesture: false,
        }
    }

    pub fn begin_frame(&mut self) {
        self.is_in_gesture = self.ctx.input(|input| {
            input.pointer.is_decidedly_dragging()
                || input.is_scrolling()
                || input.zoom_delta() != 1.0
        });
    }

    /// Whether the user is dragging, and has not come to rest. Only what they watch should run.
    pub fn is_on_the_move(&self) -> bool {
        let still_for = self.ctx.input(|input| input.pointer.time_since_last_movement());
        let left =
            Some(REST.as_secs_f32() - still_for).filter(|&it| it > 0.0 && self.is_in_gesture);
        left.inspect(|&left| self.ctx.request_repaint_after_secs(left)).is_some()
    }

    pub fn is_busy(&self) -> bool {
        self.is_answering() || self.others.load(SeqCst) > 0
    }

    pub fn is_answering(&self) -> bool {
        self.answering.load(SeqCst) > 0
    }

    /// Each job has a thread of its own, because one in the pool must never wait for the cache.
    pub fn spawn<V: Send + 'static>(
        &self,
        work: impl FnOnce(&Task) -> Result<V> + Send + 'static,
    ) -> Pending<V> {
        self.spawn_as(Task::default(), self.others.clone(), work)
    }

    /// Starts work whose result the user is waiting to see.
    pub fn spawn_answer<V: Send + 'static>(
        &self,
        task: Task,
        work: impl FnOnce(&Task) -> Result<V> + Send + 'static,
    ) -> Pending<V> {
        self.spawn_as(task, self.answering.clone(), work)
    }

    /// Starts work that mostly waits, and so does not make the window busy.
    pub fn spawn_idle<V: Send + 'static>(
        &self,
        work: impl FnOnce(&Task) -> Result<V> + Send + 'static,
    ) -> Pending<V> {
        self.spawn_as(Task::default(), Arc::default(), work)
    }

    /// Starts work that nobody waits for. It gets a callback that blocks while an answer is due.
    pub fn spawn_patient<V: Send + 'static>(
        &self,
        work: impl FnOnce(&Task, &dyn Fn()) -> Result<V> + Send + 'static,
    ) -> Pending<V> {
        let answering = self.answering.clone();
        self.spawn(move |task| {
            work(task, &|| {
                while answering.load(SeqCst) > 0 && task.check().is_ok() {
                    std::thread::sleep(PATIENCE);
                }
            })
        })
    }

    fn spawn_as<V: Send + 'static>(
        &self,
        task: Task,
        running: Arc<AtomicUsize>,
        work: impl FnOnce(&Task) -> Result<V> + Send + 'static,
    ) -> Pending<V> {
        let (sender, result) = channel();
        let (ctx, own_task) = (self.ctx.clone(), task.clone());
        running.fetch_add(1, SeqCst);
        std::thread::spawn(move || {
            let failed = |_| Err(Error::Bug);
            if sender
                .send(catch_unwind(AssertUnwindSafe(|| work(&own_task))).unwrap_or_else(failed))
                .is_ok()
            {
                ctx.request_repaint();
            }
            running.fetch_sub(1, SeqCst);
        });
        Pending { task, result }
    }
}

impl<V> Pending<V> {
    pub fn take(&self) -> Option<Result<V>> {
        self.result.try_recv().ok()
    }

    /// Asks the work to stop. Its result still arrives.
    pub fn cancel(&self) {
        self.task.cancel();
    }

    /// Blocks until the work has ended.
    pub fn wait(&self) {
        let _ = self.result.recv();
    }

    pub fn progress(&self) -> f32 {
        self.task.progress()
    }
}

impl<V> Drop for Pending<V> {
    fn drop(&mut self) {
        self.task.cancel();
    }
}

/// Drops a value off the UI thread, since freeing a large recording takes longer than a frame.
pub fn discard(value: impl Send + 'static) {
    std::thread::spawn(move || drop(value));
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patient_work_gives_way_to_answers_but_not_to_an_open_dialog() {
        let (jobs, (finish, may_finish)) = (Jobs::new(&egui::Context::default()), channel());
        let ((report, reports), (arrive, arrived)) = (channel(), channel());
        let (_never, dialog) = channel::<()>();
        let _waiting = jobs.spawn(move |_| Ok(dialog.recv()));
        let own_report = report.clone();
        let _urgent = jobs.spawn_answer(Task::default(), move |_| {
            Ok(may_finish.recv().map(|()| own_report.send("urgent")))
        });
        let _patient = jobs.spawn_patient(move |_, give_way| {
            arrive.send(()).unwrap();
            give_way();
            Ok(report.send("patient"))
        });
        arrived.recv().unwrap();
        finish.send(()).unwrap();
        assert_eq!(Vec::from_iter(reports), ["urgent", "patient"]);
    }
}

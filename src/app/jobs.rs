//! Runs work off the UI thread, and keeps its latest result on screen until the next is ready.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::sync::mpsc::{Receiver, channel};
use std::time::{Duration, Instant};

use crate::query::{Query, Selection};
use crate::store::Recording;
use crate::{Error, Result, Task};

/// A result that is replaced sooner than this is not marked as stale, which would only flicker.
const NOTICEABLE: Duration = Duration::from_millis(200);

/// A pointer that has been still for this long in a drag has come to rest.
const REST: Duration = Duration::from_millis(80);
const PATIENCE: Duration = Duration::from_millis(20);

pub struct Jobs {
    ctx: egui::Context,
    /// How many are loading, or computing what is to be shown.
    answering: Arc<AtomicUsize>,
    others: Arc<AtomicUsize>,
    /// While the user drags, a job finishes before the next starts. If each cancelled the last,
    /// nothing would appear until the pointer stopped.
    is_in_gesture: bool,
}

/// Dropping it cancels the work.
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

    /// For work whose result is to be shown as soon as can be.
    pub fn spawn_answer<V: Send + 'static>(
        &self,
        work: impl FnOnce(&Task) -> Result<V> + Send + 'static,
    ) -> Pending<V> {
        self.spawn_as(Task::default(), self.answering.clone(), work)
    }

    /// For work that mostly waits, and so does not make the window busy.
    pub fn spawn_idle<V: Send + 'static>(
        &self,
        work: impl FnOnce(&Task) -> Result<V> + Send + 'static,
    ) -> Pending<V> {
        self.spawn_as(Task::default(), Arc::default(), work)
    }

    /// For work that nobody waits for. What it is given to call returns once no answer is due.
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

    /// Its result still arrives.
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

/// Where a job runs, and on what.
#[derive(Clone, Copy)]
pub struct Runner<'a> {
    pub jobs: &'a Jobs,
    pub recording: &'a Arc<Recording>,
    /// See [`Query::is_matched`].
    pub is_matched: bool,
}

#[derive(Clone, PartialEq)]
struct JobInputs<K> {
    recording: u64,
    is_matched: bool,
    is_draft: bool,
    selection: Selection,
    key: K,
}

/// The answer to one question, whose recording, selection and other inputs `K` change over time.
pub struct Job<K, V> {
    shown: Option<(JobInputs<K>, Result<V>)>,
    running: Option<(JobInputs<K>, Pending<V>)>,
    stale_since: Option<Instant>,
    /// Whether the next job may make a [`Task::draft`].
    pub is_draft: bool,
}

impl<K, V> Default for Job<K, V> {
    fn default() -> Self {
        Self { shown: None, running: None, stale_since: None, is_draft: false }
    }
}

impl<K: Clone + PartialEq + Send + 'static, V: Send + 'static> Job<K, V> {
    /// Call it every frame. It starts `work` unless that is done or under way for these inputs.
    pub fn want(
        &mut self,
        runner: Runner,
        inputs: (Selection, K),
        work: impl FnOnce(Query, &K) -> Result<V> + Send + 'static,
    ) {
        let (Runner { jobs, recording, .. }, inputs) = (runner, self.inputs(runner, inputs));
        if let Some(result) = self.running.as_ref().and_then(|(_, pending)| pending.take()) {
            self.shown = self.running.take().map(|(inputs, _)| (inputs, result));
            self.stale_since = None;
        }
        if self.shown.as_ref().is_some_and(|(shown, _)| *shown == inputs) {
            (self.running, self.stale_since) = (None, None);
            return;
        }
        let waited = self.stale_since.get_or_insert_with(Instant::now).elapsed();
        if let Some(left) = NOTICEABLE.checked_sub(waited) {
            jobs.ctx.request_repaint_after(left);
        }
        if self
            .running
            .as_ref()
            .is_some_and(|(running, _)| *running == inputs || jobs.is_in_gesture)
        {
            return;
        }
        let (recording, JobInputs { selection, key, is_matched, .. }) =
            (recording.clone(), inputs.clone());
        let task = if self.is_draft { Task::draft() } else { Task::default() };
        let pending = jobs.spawn_as(task, jobs.answering.clone(), move |task| {
            work(Query { is_matched, ..Query::new(&recording, &selection, task) }, &key)
        });
        self.running = Some((inputs, pending));
    }

    /// For a job that has to wait its turn. Until then, a result for other inputs counts as stale.
    pub fn want_if(
        &mut self,
        is_its_turn: bool,
        runner: Runner,
        inputs: (Selection, K),
        work: impl FnOnce(Query, &K) -> Result<V> + Send + 'static,
    ) {
        if is_its_turn {
            return self.want(runner, inputs, work);
        }
        let inputs = self.inputs(runner, inputs);
        self.running.take_if(|(running, _)| *running != inputs);
        if self.shown.as_ref().is_none_or(|(shown, _)| *shown != inputs) {
            self.stale_since.get_or_insert_with(Instant::now);
        }
    }

    pub fn cancel(&mut self) {
        self.running = None;
    }

    fn inputs(&self, runner: Runner, (selection, key): (Selection, K)) -> JobInputs<K> {
        let (recording, is_matched) = (runner.recording.serial, runner.is_matched);
        JobInputs { recording, is_matched, is_draft: self.is_draft, selection, key }
    }

    /// The latest result, which may be for earlier inputs.
    pub fn result(&self) -> Option<&Result<V>> {
        self.shown.as_ref().map(|(_, result)| result)
    }

    pub fn value(&self) -> Option<&V> {
        self.result()?.as_ref().ok()
    }

    pub fn is_fresh(&self) -> bool {
        self.shown.is_some() && self.stale_since.is_none()
    }

    pub fn is_noticeably_stale(&self) -> bool {
        self.stale_since.is_some_and(|since| since.elapsed() >= NOTICEABLE)
    }
}

/// Freeing a large recording takes longer than a frame.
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
        let _urgent =
            jobs.spawn_answer(move |_| Ok(may_finish.recv().map(|()| own_report.send("urgent"))));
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

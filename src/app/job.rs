//! Keeps the latest answer to a request on screen until the next is ready.

use std::time::{Duration, Instant};

use crate::app::{Pending, Scene};
use crate::query::Query;
use crate::session::{Request, SessionKey};
use crate::{Result, Task};

/// A result that is replaced sooner than this is not marked as stale, which would only flicker.
const NOTICEABLE: Duration = Duration::from_millis(200);

/// It is a plain function, which captures nothing, so its request holds all that it depends on.
pub type Analysis<P, V> = fn(Query, &P) -> Result<V>;

/// What an answer was computed from, and whether it is a draft.
type JobKey<P> = (SessionKey, Request<P>, bool);

/// The answer to one question, whose recordings, selection and parameters `P` change over time.
pub struct Job<P, V> {
    shown: Option<(JobKey<P>, Result<V>)>,
    running: Option<(JobKey<P>, Pending<V>)>,
    stale_since: Option<Instant>,
    /// Whether the next answer may be a [`Task::draft`].
    pub is_draft: bool,
}

impl<P, V> Default for Job<P, V> {
    fn default() -> Self {
        Self { shown: None, running: None, stale_since: None, is_draft: false }
    }
}

impl<P: Clone + PartialEq + Send + 'static, V: Send + 'static> Job<P, V> {
    /// Call it every frame. It starts `analysis` unless that is done or under way for this request.
    pub fn want(&mut self, scene: &Scene, request: Request<P>, analysis: Analysis<P, V>) {
        let (jobs, session) = (scene.jobs, scene.view.session());
        let key = (session.key(request.sides), request, self.is_draft);
        if let Some(result) = self.running.as_ref().and_then(|(_, pending)| pending.take()) {
            self.shown = self.running.take().map(|(key, _)| (key, result));
            self.stale_since = None;
        }
        if self.shown.as_ref().is_some_and(|(shown, _)| *shown == key) {
            (self.running, self.stale_since) = (None, None);
            return;
        }
        let waited = self.stale_since.get_or_insert_with(Instant::now).elapsed();
        if let Some(left) = NOTICEABLE.checked_sub(waited) {
            jobs.ctx.request_repaint_after(left);
        }
        if self.running.as_ref().is_some_and(|(running, _)| *running == key || jobs.is_in_gesture) {
            return;
        }
        let (task, request) =
            (if self.is_draft { Task::draft() } else { Task::default() }, key.1.clone());
        let pending = jobs.spawn_answer(task, move |task| session.answer(&request, task, analysis));
        self.running = Some((key, pending));
    }

    /// For a job that has to wait its turn. Until then, an answer to another request counts as stale.
    pub fn want_if(
        &mut self,
        is_its_turn: bool,
        scene: &Scene,
        request: Request<P>,
        analysis: Analysis<P, V>,
    ) {
        if is_its_turn {
            return self.want(scene, request, analysis);
        }
        let key = (scene.view.session().key(request.sides), request, self.is_draft);
        self.running.take_if(|(running, _)| *running != key);
        if self.shown.as_ref().is_none_or(|(shown, _)| *shown != key) {
            self.stale_since.get_or_insert_with(Instant::now);
        }
    }
}

impl<P, V> Job<P, V> {
    pub fn cancel(&mut self) {
        self.running = None;
    }

    /// The latest result, which may be for an earlier request.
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

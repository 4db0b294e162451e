//! Reads from one stack what a thread waits for, and where in the user's code it does so.

use itertools::Itertools;

use crate::jvm::origin::OwnCode;
use crate::model::Activity;
use crate::store::{Method, StackId, Symbols, simple_name};

/// What a thread that is not running is waiting for.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum WaitKind {
    Lock,
    /// A permit, or an object from a pool.
    Permit,
    /// Room in a full queue.
    Room,
    /// A future, which another thread or a peer is to complete.
    Future,
    /// A latch, or the end of a thread.
    Latch,
    /// The other parties to a barrier.
    Barrier,
    /// Something from a queue, or a notification. That may be the next job or a scarce resource.
    Take,
    Sleep,
    /// The end of another process.
    Process,
    /// A connection, or a socket or file that is ready.
    Listen,
    /// Data from a socket or a pipe.
    Read,
    /// Any other use of a socket.
    Send,
    File,
}

/// A stack that ends in a wait, divided at the user's code.
pub(crate) struct Wait<'a> {
    pub kind: WaitKind,
    /// The frames that do the waiting, innermost first. None of them is the user's.
    pub machinery: &'a [&'a Method],
    /// The user's frames, innermost first, as far as the dispatcher that called them.
    pub own: Vec<&'a Method>,
    /// How many frames of an executor, a server or an event loop lie outside those.
    pub dispatcher_frames: usize,
    /// The thread itself is a library's, which is there to run one job after another.
    pub is_in_librarys_thread: bool,
}

impl<'a> Wait<'a> {
    /// `frames` start with the innermost.
    pub fn new(frames: &'a [&'a Method], activity: Activity, own_code: &OwnCode) -> Self {
        let is_own = frames.iter().map(|method| own_code.has(method)).collect_vec();
        let site = is_own.iter().position(|&it| it).unwrap_or(frames.len());
        let dispatches = |at: &usize| !is_own[*at] && !starts_threads(frames[*at]);
        let outer = (site..frames.len()).rfind(dispatches).unwrap_or(frames.len());
        let entry = is_own[..outer].iter().rposition(|&it| it).map_or(site, |at| at + 1);
        let own = (site..entry)
            .filter(|&at| is_own[at] && !frames[at].is_lambda_proxy())
            .map(|at| frames[at])
            .collect();
        let kind = kind(&frames[..frames.len().min(site + 1)], activity);
        Self {
            kind: if site < frames.len() { by_library(kind, &frames[..site]) } else { kind },
            machinery: &frames[..site],
            dispatcher_frames: (entry..frames.len()).filter(dispatches).count(),
            is_in_librarys_thread: frames.get(outer).is_some_and(|it| !it.is_jdk),
            own,
        }
    }

    /// How many of the user's methods lead to it, apart from lambdas and one that may only wrap it.
    pub fn depth(&self) -> usize {
        self.own.iter().skip(1).filter(|it| !it.bare_name().contains("lambda")).count()
    }

    /// Whether the name of a method or class, from the wait to the user's entry, has one of `words`.
    pub fn mentions(&self, words: &[&str]) -> bool {
        let named = self.machinery.iter().filter(|it| !it.is_jdk).chain(&self.own);
        named
            .map(|it| it.short_name().to_lowercase())
            .any(|name| words.iter().any(|it| name.contains(it)))
    }

    /// Whether it is a pool's thread that asks for its next task. Servers have their own copies of
    /// the JDK's pools, with the same names in them.
    pub fn asks_for_task(&self) -> bool {
        self.machinery.iter().any(|it| matches!(it.bare_name(), "getTask" | "awaitWork"))
    }

    /// Whether it waits inside a client of some network protocol.
    pub fn is_in_client(&self) -> bool {
        const PARTS: [&str; 7] = ["http", "client", "netty", "rpc", "redis", "socket", "remot"];
        let mut classes = self.machinery.iter().map(|it| it.class().to_lowercase());
        classes.any(|class| PARTS.iter().any(|part| class.contains(part)))
    }
}

/// Whether a method only gets a thread or a program going, and so is no dispatcher.
fn starts_threads(method: &Method) -> bool {
    const PREFIXES: [&str; 7] = [
        "java.lang.",
        "jdk.internal.",
        "sun.reflect.",
        "java.security.",
        "com.sun.tools.",
        "sun.launcher.",
        "kotlin.concurrent.",
    ];
    !method.is_java() || PREFIXES.iter().any(|prefix| method.name.starts_with(prefix))
}

/// `frames` reach as far as the user's innermost one, whose name also says what it waits for.
fn kind(frames: &[&Method], activity: Activity) -> WaitKind {
    let java = frames.iter().filter(|it| it.is_java()).collect_vec();
    let (jdk, callers) = java.split_at(java.iter().take_while(|it| it.is_jdk).count());
    let in_class = |frames: &[&&Method], parts: &[&str]| {
        frames.iter().any(|it| parts.iter().any(|part| simple_name(it.class()).contains(part)))
    };
    let calls = |frames: &[&&Method], starts: &[&str]| {
        frames.iter().any(|it| starts.iter().any(|start| it.bare_name().starts_with(start)))
    };
    // That is the JDK's method which was called, and the callers that say what for.
    let (api, purpose) = (&jdk[jdk.len().saturating_sub(1)..], &callers[..callers.len().min(8)]);
    match activity {
        Activity::Lock if in_class(jdk, &["Semaphore"]) => WaitKind::Permit,
        Activity::Lock | Activity::Safepoint | Activity::Stall => WaitKind::Lock,
        Activity::Sleep => WaitKind::Sleep,
        Activity::File if in_class(jdk, &["Pipe"]) && calls(jdk, &["read"]) => WaitKind::Read,
        Activity::File => WaitKind::File,
        Activity::Socket if listens(&java) => WaitKind::Listen,
        Activity::Socket if calls(jdk, &["write", "send", "connect", "lookup"]) => WaitKind::Send,
        Activity::Socket => WaitKind::Read,
        _ if listens(&java) => WaitKind::Listen,
        _ if in_class(jdk, &["ProcessImpl", "UNIXProcess"]) => WaitKind::Process,
        _ if in_class(jdk, &["Semaphore"])
            || calls(purpose, &["borrow", "checkout", "lease", "getConnection"]) =>
        {
            WaitKind::Permit
        }
        _ if in_class(jdk, &["Future", "ForkJoinTask"]) => WaitKind::Future,
        _ if in_class(jdk, &["Barrier", "Phaser", "Exchanger"]) => WaitKind::Barrier,
        _ if in_class(jdk, &["Latch"]) && (purpose.len() < 2 || !calls(purpose, &["block"])) => {
            WaitKind::Latch
        }
        _ if calls(jdk, &["join", "awaitTermination"]) => WaitKind::Latch,
        _ if in_class(&purpose[..purpose.len().min(2)], &["Future", "Promise"])
            || calls(purpose, &["block"]) =>
        {
            WaitKind::Future
        }
        _ if calls(api, &["take", "poll", "remove"]) && !calls(purpose, &["acquire"]) => {
            WaitKind::Take
        }
        _ if calls(
            &[api, &purpose[..purpose.len().min(2)]].concat(),
            &["put", "offer", "transfer", "enqueue"],
        ) =>
        {
            WaitKind::Room
        }
        _ if calls(purpose, &["acquire"]) => WaitKind::Permit,
        _ if api.first().is_some_and(|it| it.short_name() == "LockSupport.parkNanos")
            && !in_class(purpose, &["Queue"]) =>
        {
            WaitKind::Sleep
        }
        _ => WaitKind::Take,
    }
}

/// Libraries build their own pools and locks from plain waits, and name their classes for it.
fn by_library(kind: WaitKind, machinery: &[&Method]) -> WaitKind {
    let nearest = machinery.iter().filter(|it| it.is_java() && !it.is_jdk).take(3);
    let classes = nearest.map(|it| simple_name(it.class())).collect_vec();
    match kind {
        WaitKind::Take if classes.iter().any(|it| it.contains("Lock")) => WaitKind::Lock,
        WaitKind::Take | WaitKind::Future
            if classes.iter().any(|it| it.contains("Pool") && !it.contains("Thread")) =>
        {
            WaitKind::Permit
        }
        kind => kind,
    }
}

fn listens(frames: &[&&Method]) -> bool {
    const METHODS: [&str; 6] =
        ["accept", "doSelect", "epollWait", "keventWait", "waitForProcessExit0", "pollerLoop"];
    let depth = frames.iter().take_while(|it| it.is_jdk).count().max(2);
    // A consumer's `accept` further out has nothing to do with sockets.
    let mut near = frames.iter().take(depth).take_while(|it| !it.class().starts_with("java.util."));
    near.any(|it| METHODS.contains(&it.bare_name()) || it.class().contains("WatchService"))
}

/// What a thread that is in the innermost of these frames is waiting for, if it seems to wait.
pub(crate) fn activity(frames: &[&Method]) -> Option<Activity> {
    const LOCKS: [&str; 4] =
        ["ReentrantLock", "ReentrantReadWriteLock", "StampedLock", "Semaphore"];
    const NETWORK: [&str; 7] = [
        "Socket",
        "Selector",
        "Poll",
        "KQueue",
        "sun.nio.ch.Net",
        "java.net.Inet",
        "io.netty.channel.",
    ];
    let is_in_vm =
        |name| frames.iter().take_while(|it| !it.is_java()).any(|it| it.name.contains(name));
    let java = || frames.iter().filter(|it| it.is_java());
    let innermost = java().next()?;
    let is_in_library = |parts: &[&str]| {
        let has_part = |method: &&Method| parts.iter().any(|part| method.class().contains(part));
        has_part(innermost) || java().take_while(|it| it.is_jdk).any(has_part)
    };
    Some(match innermost.short_name() {
        "Unsafe.park" if is_in_library(&LOCKS) => Activity::Lock,
        "Unsafe.park" => Activity::Park,
        name if name.starts_with("Object.wait") || name.starts_with("ProcessHandleImpl.wait") => {
            Activity::Wait
        }
        name if name.starts_with("Thread.sleep") => Activity::Sleep,
        _ if is_in_vm("ObjectMonitor::") || is_in_vm("monitorenter") => Activity::Lock,
        _ if is_in_vm("SafepointSynchronize::") || is_in_vm("VMThread::") => Activity::Safepoint,
        _ if is_in_library(&NETWORK) => Activity::Socket,
        _ if is_in_library(&["WatchService"]) => Activity::Wait,
        _ if is_in_library(&["File", "sun.nio.fs.", "MappedMemory"]) => Activity::File,
        _ => return None,
    })
}

/// The wait that a thread is just entering or leaving, if a sample has caught it doing so.
pub(crate) fn activity_in_passing(frames: &[&Method]) -> Option<Activity> {
    const PARKS: [&str; 6] = [
        "LockSupport.park",
        "ConditionObject.await",
        "FutureTask.awaitDone",
        "CompletableFuture.waitingGet",
        "CompletableFuture.timedGet",
        "VirtualThread.park",
    ];
    let jdk = || frames.iter().take_while(|it| it.is_jdk && !it.name.contains("ClassLoader"));
    let has = |parts: &[&str]| jdk().any(|it| parts.iter().any(|part| it.name.contains(part)));
    // The synchroniser has two methods of that name, and only a thread that must queue enters the second.
    let queues = jdk().filter(|it| it.name.contains("Synchronizer.acquire")).count() > 1;
    match () {
        _ if has(&["Thread.sleep"]) => Some(Activity::Sleep),
        _ if !queues && !has(&PARKS) => None,
        _ if has(&["ReentrantLock", "ReentrantReadWriteLock", "Semaphore"]) => Some(Activity::Lock),
        _ => Some(Activity::Park),
    }
}

/// The methods of the stack in a column's cell, innermost first.
pub(crate) fn methods(symbols: &Symbols, cell: i64) -> Vec<&Method> {
    let stack = StackId::from_cell(cell).map(|id| symbols.stack(id));
    stack
        .into_iter()
        .flat_map(|it| symbols.visible_frames(it))
        .map(|(_, method)| &**method)
        .collect()
}

//! Reads the text of a HotSpot thread dump.

use foldhash::{HashMap, HashSet};
use itertools::Itertools;

use super::classes;
use super::thread::{ClassWait, DumpFrame, DumpedThread, Lock};
use crate::store::{simple_name, stable_class_name, stable_method_name};

const DEADLOCK_REPORT: &str = "\nFound one Java-level deadlock:";
const CARRYING: &str = "\n   Carrying virtual thread #";
/// From JDK 24, the frames of the virtual thread follow those of its carrier.
const MOUNTED: &str = "\n   Mounted virtual thread #";

/// Remembers the frames that a dump repeats. Glue has none.
type KnownFrames<'a> = HashMap<&'a str, Option<DumpFrame>>;

pub(crate) fn threads(text: &str) -> Vec<DumpedThread> {
    let text = &format!("\n{}", text.replace("\r\n", "\n"));
    let (listed, report) = text.split_once(DEADLOCK_REPORT).unwrap_or((text, ""));
    let owners = reported_owners(report);
    let mut known = KnownFrames::default();
    let entries = listed.split("\n\"").skip(1);
    let mut threads =
        entries.filter_map(|it| entry(it, &owners, &mut known)).flatten().collect_vec();
    // The JVM's own threads have no frames.
    threads.retain(|thread| !thread.frames.is_empty());
    let holders = threads.iter().enumerate();
    let mut holders: HashMap<_, _> = holders
        .flat_map(|(at, it)| it.holds.iter().filter_map(move |lock| Some((lock.address?, at))))
        .collect();
    // Only the JVM's report says who holds a `java.util.concurrent` lock.
    for (&address, &(name, next_address)) in &owners {
        let wants_next = |it: &DumpedThread| {
            it.wants
                .as_ref()
                .is_some_and(|it| next_address.is_none_or(|next| it.address == Some(next)))
        };
        if let Some(at) = threads.iter().position(|it| &*it.name == name && wants_next(it)) {
            holders.entry(address).or_insert(at);
        }
    }
    for thread in &mut threads {
        thread.blocker = thread.wants.as_ref().and_then(|it| holders.get(&it.address?).copied());
    }
    let shows_all_frames = listed.matches(CARRYING).count() == listed.matches(MOUNTED).count();
    classes::find_blockers(&mut threads, shows_all_frames);
    threads
}

/// For each lock in the report, its owner's name and, if that comes next, what the owner wants.
type Owners<'a> = HashMap<u64, (&'a str, Option<u64>)>;

fn reported_owners(report: &str) -> Owners<'_> {
    const HELD_BY: &str = "which is held by \"";
    let pieces = report.split(HELD_BY).collect_vec();
    let wanted = |piece: &str| {
        let (_, wait) = piece.rsplit_once("\n  waiting ")?;
        let starts = ["(object ", "synchronizer "];
        address_in(starts.iter().find_map(|start| wait.split_once(start))?.1)
    };
    let owners = pieces.iter().tuple_windows().filter_map(|(before, after)| {
        let (name, rest) = after.split_once("\"\n")?;
        let comes_next = rest.trim_start().starts_with(&format!("\"{name}\":\n  waiting "));
        Some((wanted(before)?, (name, wanted(after).filter(|_| comes_next))))
    });
    owners.collect()
}

fn address_in(text: &str) -> Option<u64> {
    let digits = text.split_once("0x")?.1.split(|c: char| !c.is_ascii_hexdigit()).next()?;
    u64::from_str_radix(digits, 16).ok()
}

/// A thread, and the virtual thread that is mounted on it. `text` starts inside the name's quotes.
fn entry<'a>(
    text: &'a str,
    owners: &Owners,
    known: &mut KnownFrames<'a>,
) -> Option<Vec<DumpedThread>> {
    // A name can have quotes and line breaks in it.
    let (head, rest) = text.split_once(" tid=0x")?;
    let (name, details) = head.rsplit_once("\" ")?;
    let detail = |prefix| details.split(' ').find_map(|word: &str| word.strip_prefix(prefix));
    let cpu_ms =
        detail("cpu=").and_then(|it| it.strip_suffix("ms")?.replace(',', ".").parse().ok());
    let java_id = detail("#").and_then(|id| id.parse().ok());
    let mut thread = DumpedThread {
        name: name.into(),
        id: java_id.or_else(|| address_in(&text[head.len()..]))?,
        cpu_ns: cpu_ms.map(|ms: f64| (ms * 1e6) as i64),
        ..DumpedThread::default()
    };
    let (own, mounted) = rest.split_once(MOUNTED).unwrap_or((rest, ""));
    read_stack(&mut thread, own, owners, known);
    if own.contains(CARRYING) {
        thread.state = "CARRYING".into();
    }
    let Some(id) = mounted.lines().next().and_then(|id| id.trim().parse().ok()) else {
        return Some(vec![thread]);
    };
    let mut passenger = DumpedThread {
        name: format!("Virtual thread #{id}").into(),
        id,
        cpu_ns: thread.cpu_ns,
        carrier: Some(thread.id),
        ..DumpedThread::default()
    };
    read_stack(&mut passenger, mounted, owners, known);
    passenger.state = state_by_stack(&passenger).into();
    // Some JDKs repeat under the carrier what the virtual thread waits for.
    (thread.wants, thread.class_wait) = (None, None);
    Some(vec![thread, passenger])
}

/// `text` starts with the rest of the thread's first line, which ends in what the system sees it do.
fn read_stack<'a>(
    thread: &mut DumpedThread,
    text: &'a str,
    owners: &Owners,
    known: &mut KnownFrames<'a>,
) {
    const CLASS_WAIT: &str = "- waiting on the Class initialization monitor for ";
    let (mut released, mut parked_on, mut lines) = (HashSet::default(), None, text.lines());
    let status = lines.next().unwrap_or_default();
    for line in lines.map(str::trim) {
        if let Some(state) = line.strip_prefix("java.lang.Thread.State: ") {
            thread.state = state.split(' ').next().unwrap_or_default().into();
        } else if let Some(text) = line.strip_prefix("at ") {
            thread.frames.extend(known.entry(text).or_insert_with(|| frame(text)).clone());
        } else if let Some(class) = line.strip_prefix(CLASS_WAIT) {
            thread.class_wait = Some(ClassWait { class: Some(stable_class_name(class)) });
        } else if let Some((verb, lock)) = lock(line, thread.frames.len().saturating_sub(1)) {
            match verb {
                "locked" | "" => thread.holds.push(lock),
                "parking to wait for" => parked_on = Some(lock),
                "waiting on" | "waiting to lock" | "waiting to re-lock in wait()" => {
                    released.insert(lock.address);
                    // JDK 11 says "re-lock" of threads that have not been woken yet.
                    let is_wanted = verb == "waiting to lock" || &*thread.state == "BLOCKED";
                    thread.wants = is_wanted.then_some(lock);
                }
                _ => {}
            }
        }
    }
    // A thread in `wait` has let go of the monitor that its stack says it locked.
    thread.holds.retain(|lock| !released.contains(&lock.address));
    // Java calls a thread runnable when the JVM itself makes it wait, which it does for a class.
    if &*thread.state == "RUNNABLE" && status.contains("in Object.wait()") && !is_in_wait(thread) {
        thread.class_wait.get_or_insert(ClassWait { class: None });
    }
    let is_reported = |lock: &Lock| lock.address.is_some_and(|it| owners.contains_key(&it));
    let parked_on = parked_on.filter(|lock| is_reported(lock) || is_acquiring(&thread.frames));
    let class = thread.class_wait.as_ref().map(ClassWait::lock);
    thread.wants = class.or(thread.wants.take()).or(parked_on);
}

fn is_in_wait(thread: &DumpedThread) -> bool {
    const WAITS: [&str; 3] =
        ["java.lang.Object.wait", "jdk.internal.misc.Unsafe.park", "java.lang.Thread.sleep"];
    thread.frames.first().is_some_and(|top| WAITS.iter().any(|it| top.method.starts_with(it)))
}

/// A dump states none for a virtual thread.
fn state_by_stack(thread: &DumpedThread) -> &'static str {
    match thread.wants {
        _ if is_in_wait(thread) => "WAITING",
        Some(Lock { address: Some(_), .. }) => "BLOCKED",
        _ => "RUNNABLE",
    }
}

/// Whether a parked thread is taking a lock or permit, going by the JDK's frames on top.
fn is_acquiring(frames: &[DumpFrame]) -> bool {
    let in_jdk = || frames.iter().take_while(|frame| frame.is_jdk()).map(|frame| &*frame.method);
    let is_in = |parts: &[&str]| in_jdk().any(|it| parts.iter().any(|part| it.contains(part)));
    let locks = ["locks.Reentrant", "locks.StampedLock", "concurrent.Semaphore"];
    let is_custom = in_jdk().last().is_some_and(|it| it.ends_with("Synchronizer.acquire"));
    (is_in(&locks) || is_custom) && !is_in(&["ConditionObject.await"])
}

/// From `Shop.handle(java.base@25/Shop.java:12)`.
fn frame(text: &str) -> Option<DumpFrame> {
    let (method, place) = text.split_once('(').unwrap_or((text, ""));
    let (class, name) = method.rsplit_once('.')?;
    let line = place.trim_end_matches(')').rsplit_once(':').and_then(|(_, it)| it.parse().ok());
    let is_glue = class.contains("$$Lambda") || class.starts_with("java.lang.invoke.LambdaForm$");
    let method = || format!("{}.{}", stable_class_name(class), stable_method_name(name));
    (!is_glue).then(|| DumpFrame { method: method().into(), line })
}

/// From `- locked <0x00f90336e0> (a java.lang.Object)`.
fn lock(line: &str, depth: usize) -> Option<(&str, Lock)> {
    let (verb, rest) = line.strip_prefix('-')?.split_once('<')?;
    let class = rest.split_once("(a ")?.1.trim_end_matches(')');
    let class = class.strip_prefix("java.lang.Class for ").map_or_else(
        || crate::query::lock_name(&stable_class_name(class)).to_owned(),
        |class| format!("Class<{}>", simple_name(&stable_class_name(class))),
    );
    Some((verb.trim(), Lock { address: Some(address_in(rest)?), class: class.into(), depth }))
}

#[cfg(test)]
mod tests {
    use super::*;

    const DUMP: &str = r#"
"a "quoted"
name" #7 prio=5 os_prio=0 cpu=1,50ms elapsed=2s tid=0x01 nid=1 in Object.wait()
   java.lang.Thread.State: WAITING (on object monitor)
	at java.lang.Object.wait(Native Method)
	- waiting on <0x0a> (a Box)
	at Box.take(Box.java:3)
	- locked <0x0a> (a Box)
	at Main$$Lambda$1/123.run(Unknown Source)

"twin" #8 prio=5 tid=0x02 nid=2 waiting on condition
   java.lang.Thread.State: WAITING (parking)
	at sun.misc.Unsafe.park(Native Method)
	- parking to wait for  <0x0b> (a java.util.concurrent.locks.ReentrantLock$NonfairSync)
	at java.util.concurrent.locks.ReentrantLock.lock(ReentrantLock.java:285)
	at Bank.pay(Bank.java:9)
	- locked <0x0c> (a java.lang.Class for Bank)

"twin" #9 prio=5 tid=0x03 nid=3 waiting for monitor entry
   java.lang.Thread.State: BLOCKED (on object monitor)
	at Bank.audit(Bank.java:20)
	- waiting to lock <0x0c> (a java.lang.Class for Bank)

"VM Thread" os_prio=0 tid=0x04 nid=4 runnable

Found one Java-level deadlock:
=============================
"twin":
  waiting for ownable synchronizer 0x0b, (a java.util.concurrent.locks.ReentrantLock$NonfairSync),
  which is held by "twin"
"twin":
  waiting to lock monitor 0x99 (object 0x0c, a java.lang.Class),
  which is held by "twin"

Java stack information for the threads listed above:
"#;

    #[test]
    fn a_waiting_thread_neither_holds_nor_wants_its_monitor() {
        let waiter = &threads(&DUMP.replace('\n', "\r\n"))[0];
        assert_eq!((&*waiter.name, waiter.cpu_ns), ("a \"quoted\"\nname", Some(1_500_000)));
        assert_eq!((&waiter.holds[..], &waiter.wants), (&[][..], &None));
        assert_eq!(waiter.site(), Some(&DumpFrame { method: "Box.take".into(), line: Some(3) }));
        assert_eq!(waiter.frames.len(), 2);
        let mislabelled = DUMP.replace("waiting on <", "waiting to re-lock in wait() <");
        assert_eq!(threads(&mislabelled)[0].wants, None);
    }

    #[test]
    fn owners_are_found_among_threads_with_one_name() {
        let threads = threads(DUMP);
        assert_eq!(threads.iter().map(|it| it.blocker).collect_vec(), [None, Some(2), Some(1)]);
        let wanted = threads.iter().filter_map(|it| Some(&*it.wants.as_ref()?.class));
        assert_eq!(
            wanted.collect_vec(),
            ["java.util.concurrent.locks.ReentrantLock", "Class<Bank>"]
        );
    }

    /// Each thread as the class that it waits for, if the JDK names it, and its outer frame.
    fn class_blockers(waiters: &[(&str, &str)], more: &str) -> Vec<Option<usize>> {
        let entry = |(class, frame): &(&str, &str)| {
            let wait = format!("\t- waiting on the Class initialization monitor for {class}\n");
            format!(
                "\"t\" #1 tid=0x01 in Object.wait()\n   java.lang.Thread.State: RUNNABLE\n\
                 \tat Main.use(Main.java:1)\n{}\tat {frame}(Main.java:2)\n\n",
                if class.is_empty() { "" } else { &wait }
            )
        };
        let threads = threads(&(waiters.iter().map(entry).join("") + more));
        assert!(threads.iter().all(|it| it.wants.is_some()));
        threads.iter().map(|it| it.blocker).collect()
    }

    #[test]
    fn a_subclass_is_held_by_the_thread_that_waits_for_its_superclass() {
        let named = [("Sub", "Base.<clinit>"), ("Base", "Main.run")];
        assert_eq!(class_blockers(&named, ""), [Some(1), Some(0)]);
        assert_eq!(class_blockers(&named.map(|it| ("", it.1)), ""), [Some(1), Some(0)]);
        // JDK 21 hides the frames of a virtual thread, which may be the one to initialise it.
        let carrier = "\"c\" #2 tid=0x02\n   Carrying virtual thread #3\n";
        assert_eq!(class_blockers(&named, carrier), [None, Some(0)]);
    }

    #[test]
    fn threads_that_wait_for_one_class_do_not_wait_for_each_other() {
        assert_eq!(class_blockers(&[("C", "A.<clinit>"), ("C", "B.<clinit>")], ""), [None; 2]);
        let unnamed = [("", "A.<clinit>"), ("", "B.<clinit>"), ("", "C.<clinit>")];
        assert_eq!(class_blockers(&unnamed, ""), [None; 3]);
    }

    #[test]
    fn a_dump_that_is_cut_anywhere_gives_the_threads_before_the_cut() {
        let counts = (0..DUMP.len()).map(|end| threads(&DUMP[..end]).len());
        assert_eq!(counts.dedup().collect_vec(), [0, 1, 2, 3]);
    }
}

//! One thread, as a dump describes it.

use std::sync::Arc;

use crate::store::{is_jdk_class, simple_name};

#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct DumpFrame {
    /// `package.Class.name`
    pub method: Arc<str>,
    pub line: Option<u32>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Lock {
    /// Of the object, which a collection can move between dumps. The JVM's own locks have none.
    pub address: Option<u64>,
    pub class: Arc<str>,
    /// How many frames are above the one that took it or waits for it.
    pub depth: usize,
}

/// A Java thread, as one dump shows it.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct DumpedThread {
    pub name: Arc<str>,
    /// Its Java id, or else the JVM's address for it. Names are not unique.
    pub id: u64,
    /// Such as `BLOCKED`.
    pub state: Arc<str>,
    /// Since it started. JDK 8 does not say, and a virtual thread has its carrier's.
    pub cpu_ns: Option<i64>,
    /// For a virtual thread, the id of the thread that it is mounted on.
    pub carrier: Option<u64>,
    /// From the innermost outwards, without the glue of lambdas.
    pub frames: Vec<DumpFrame>,
    pub holds: Vec<Lock>,
    /// The monitor or lock that it is trying to take. A condition or a future is not one.
    pub wants: Option<Lock>,
    /// The position in the dump of the thread that has that lock, if the dump says.
    pub blocker: Option<usize>,
    pub(super) class_wait: Option<ClassWait>,
}

impl Lock {
    /// Such as `Object@f90336e0`.
    pub fn name(&self) -> String {
        let address = self.address.map(|address| format!("@{address:x}"));
        format!("{}{}", simple_name(&self.class), address.unwrap_or_default())
    }
}

impl DumpFrame {
    pub fn class(&self) -> &str {
        self.method.rsplit_once('.').map_or("", |(class, _)| class)
    }

    pub fn is_jdk(&self) -> bool {
        is_jdk_class(self.class())
    }
}

impl DumpedThread {
    /// The innermost frame outside the JDK, or else the innermost.
    pub fn site(&self) -> Option<&DumpFrame> {
        self.frames.iter().find(|frame| !frame.is_jdk()).or(self.frames.first())
    }
}

/// A thread's wait for another to finish initialising a class.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(super) struct ClassWait {
    /// JDK 8 does not name it.
    pub class: Option<String>,
}

impl ClassWait {
    pub fn lock(&self) -> Lock {
        let class = self.class.as_deref().map_or("a class", crate::store::simple_name);
        Lock { address: None, class: format!("initialisation of {class}").into(), depth: 0 }
    }
}

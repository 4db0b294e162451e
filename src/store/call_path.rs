//! The calls that lead to a frame. A path shares its callers, so a deep tree of them stays small.

use std::fmt;
use std::hash::{BuildHasher, Hash, Hasher};
use std::sync::Arc;

use foldhash::quality::FixedState;

use super::method::Method;

/// `None` stands for the lost end of a truncated stack.
type Call = Option<Arc<Method>>;

#[derive(Clone, Default)]
pub struct CallPath(Option<Arc<PathNode>>);

struct PathNode {
    callers: CallPath,
    call: Call,
    depth: usize,
    /// The hash of the whole path.
    hash: u64,
}

impl CallPath {
    pub fn then(&self, call: Call) -> Self {
        let hash = FixedState::default().hash_one((self, &call));
        Self(Some(Arc::new(PathNode {
            callers: self.clone(),
            call,
            depth: self.depth() + 1,
            hash,
        })))
    }

    pub fn depth(&self) -> usize {
        self.0.as_ref().map_or(0, |step| step.depth)
    }

    /// The method of the innermost call.
    pub fn method(&self) -> Option<&Arc<Method>> {
        self.0.as_ref()?.call.as_ref()
    }

    /// This path and each shorter one, except the empty path.
    pub fn prefixes(&self) -> impl Iterator<Item = &Self> {
        let all = std::iter::successors(Some(self), |path| Some(&path.0.as_ref()?.callers));
        all.take(self.depth())
    }

    /// Whether one is a clone of the other. Unlike `==`, this never looks at the calls.
    pub fn is_shared_with(&self, other: &Self) -> bool {
        self.0.as_ref().map(Arc::as_ptr) == other.0.as_ref().map(Arc::as_ptr)
    }
}

impl PartialEq for CallPath {
    fn eq(&self, other: &Self) -> bool {
        let pairs = self.prefixes().zip(other.prefixes());
        let mut unshared = pairs.take_while(|(a, b)| !a.is_shared_with(b));
        self.depth() == other.depth() && unshared.all(|(a, b)| a.method() == b.method())
    }
}

impl Eq for CallPath {}

impl Hash for CallPath {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.0.as_ref().map(|step| step.hash).hash(state);
    }
}

impl fmt::Debug for CallPath {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        Vec::from(self.clone()).fmt(f)
    }
}

/// The list starts with the outermost call.
impl From<Vec<Call>> for CallPath {
    fn from(calls: Vec<Call>) -> Self {
        calls.into_iter().fold(Self::default(), |path, call| path.then(call))
    }
}

impl From<CallPath> for Vec<Call> {
    fn from(path: CallPath) -> Self {
        let mut calls = Self::from_iter(path.prefixes().map(|it| it.method().cloned()));
        calls.reverse();
        calls
    }
}

/// A deep path would overflow the stack if each step dropped the next.
impl Drop for CallPath {
    fn drop(&mut self) {
        while let Some(mut step) = self.0.take().and_then(Arc::into_inner) {
            self.0 = step.callers.0.take();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_of_any_depth_is_stored_as_a_list() {
        let path = CallPath::from(vec![None; 100_000]);
        let stored = serde_json::to_string(&path).unwrap();
        assert!(stored.starts_with("[null,null,"));
        assert!(serde_json::from_str::<CallPath>(&stored).unwrap() == path);
        assert!(path.then(None) != path);
    }
}

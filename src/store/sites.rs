//! Finds the method in a stack that is responsible for it.

use std::sync::Arc;

use super::method::Method;
use super::symbols::{Stack, Symbols};

/// Where a wait was asked for: the innermost frame outside the JDK. In a stack that is all the
/// JDK's, it is the innermost that is not part of the machinery of waiting. The
/// constructors on top of a new throwable's stack are passed over.
pub fn site_of<'a>(stack: &'a Stack, symbols: &'a Symbols) -> Option<&'a Arc<Method>> {
    const MACHINERY: [&str; 7] = [
        "java.util.concurrent.locks.",
        "jdk.internal.",
        "sun.nio.",
        "java.net.",
        "java.io.",
        "java.lang.Object.",
        "java.lang.Thread.sleep",
    ];
    let all = || symbols.visible_frames(stack).map(|(_, method)| method).filter(|it| it.is_java());
    let constructors = throwable_constructors(all());
    let methods = || all().skip(constructors);
    let in_jdk =
        || methods().find(|method| !MACHINERY.iter().any(|prefix| method.name.starts_with(prefix)));
    methods().find(|method| !method.is_jdk).or_else(in_jdk).or_else(|| all().next())
}

/// How many of a stack's innermost methods only construct the throwable that it is of.
pub fn throwable_constructors<'a>(methods: impl Iterator<Item = &'a Arc<Method>>) -> usize {
    let mut methods = methods.peekable();
    let is_throwable = methods.peek().is_some_and(|top| {
        matches!(&*top.name, "java.lang.Throwable.<init>" | "java.lang.Error.<init>")
    });
    methods.take_while(|it| is_throwable && it.bare_name() == "<init>").count()
}

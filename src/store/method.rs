//! Methods and classes under names that stay the same from one run to the next.

use itertools::Itertools;

use super::class_names::{is_jdk_class, next_type, simple_name};
use super::generated::{stable_class_name, stable_classes, stable_method_name, stable_method_path};
use crate::input::RecordedMethod;

/// A method by name and parameters. Without return types, a bridge method equals its target.
#[derive(Debug, Clone, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Method {
    /// `package.Class.name`, or the bare symbol of C, C++ or kernel code.
    pub name: String,
    /// The parameter types as the JVM spells them, such as `Ljava/lang/String;I`.
    /// Code that is not Java has none.
    parameters: Option<String>,
    class_length: usize,
    pub is_jdk: bool,
}

impl Method {
    pub(super) fn new(recorded: &RecordedMethod) -> Self {
        // async-profiler gives code that is not Java a descriptor that no Java method can have.
        if recorded.descriptor.ends_with(")L;") || recorded.class.is_empty() {
            return Self {
                name: recorded.name.to_string(),
                parameters: None,
                class_length: 0,
                is_jdk: false,
            };
        }
        let class = stable_class_name(&recorded.class);
        let parameters = recorded.descriptor.trim_start_matches('(').split(')').next();
        Self {
            name: format!("{class}.{}", stable_method_name(&recorded.name)),
            parameters: parameters.map(|types| stable_classes(types).into_owned()),
            class_length: class.len(),
            is_jdk: is_jdk_class(&class),
        }
    }

    /// Rebuilds a method named by an earlier release, which may have known less generated code.
    pub fn renamed(name: &str, parameters: Option<&str>) -> Self {
        let name = if parameters.is_some() { stable_method_path(name) } else { name.to_owned() };
        let class_length = parameters.and(name.rfind('.')).unwrap_or(0);
        let parameters = parameters.map(|types| stable_classes(types).into_owned());
        Self { is_jdk: is_jdk_class(&name[..class_length]), name, parameters, class_length }
    }

    pub fn parameters(&self) -> Option<&str> {
        self.parameters.as_deref()
    }

    pub fn is_java(&self) -> bool {
        self.parameters.is_some()
    }

    /// A copy that stands for all the method's overloads.
    pub fn without_parameters(&self) -> Self {
        Self { parameters: self.parameters.as_ref().map(|_| String::new()), ..self.clone() }
    }

    /// For a lambda's body, returns a copy with `*` for its number, which changes with the source.
    pub fn unnumbered(&self) -> Option<Self> {
        Some(Self { name: format!("{}*", self.lambda_stem()?), ..self.clone() })
    }

    /// Whether it is `wanted`, which may be [unnumbered](Self::unnumbered).
    pub fn is(&self, wanted: &Self) -> bool {
        self.is_named(&wanted.name) && self.parameters == wanted.parameters
    }

    pub fn is_named(&self, name: &str) -> bool {
        self.name == name || name.strip_suffix('*').is_some_and(|it| self.lambda_stem() == Some(it))
    }

    /// A lambda body's name without its number, for the names that javac, Kotlin and Scala give.
    fn lambda_stem(&self) -> Option<&str> {
        let stem = self.name.trim_end_matches(|c: char| c.is_ascii_digit());
        let is_numbered = stem.len() < self.name.len() && stem.ends_with(['$', '-']);
        let is_lambda =
            || ["lambda$", "$lambda", "$anonfun$"].iter().any(|it| self.bare_name().contains(it));
        (is_numbered && is_lambda()).then_some(stem)
    }

    /// The class with its package, such as `package.Class$Inner`.
    pub fn class(&self) -> &str {
        self.name.get(..self.class_length).unwrap_or_default()
    }

    pub fn package(&self) -> &str {
        self.class().rsplit_once('.').map_or("", |(package, _)| package)
    }

    /// The name without its class.
    pub fn bare_name(&self) -> &str {
        self.name.get(self.class_length + 1..).filter(|_| self.is_java()).unwrap_or(&self.name)
    }

    /// The JVM makes a class for each lambda, which only passes the call on. Profilers show it.
    pub(crate) fn is_lambda_proxy(&self) -> bool {
        self.class().contains("$$Lambda")
    }

    /// The name without its package: `Class.name`.
    pub fn short_name(&self) -> &str {
        match self.package() {
            "" => &self.name,
            package => &self.name[package.len() + 1..],
        }
    }

    /// The parameters as in `(String, int)`.
    pub fn signature(&self) -> String {
        self.parameters.as_deref().map(Self::signature_of).unwrap_or_default()
    }

    /// Formats a descriptor's parameters as [`Self::signature`] does.
    pub fn signature_of(descriptor: &str) -> String {
        let mut rest = descriptor.trim_start_matches('(');
        let mut types = std::iter::from_fn(|| next_type(&mut rest));
        format!("({})", types.by_ref().map(|name| simple_name(&name).to_owned()).join(", "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn method(class: &str, name: &str, descriptor: &str) -> Method {
        let (class, name, descriptor) = (class.into(), name.into(), descriptor.into());
        Method::new(&RecordedMethod { class, name, descriptor, is_hidden: false })
    }

    #[test]
    fn a_generated_method_is_the_same_in_every_run() {
        let [first, second] = ["d1bv3ZEZ", "Aty8ADoB"].map(|random| {
            let class = format!("a/A$ByteBuddy${random}");
            method(&class, &format!("run$accessor${random}"), &format!("(L{class};I)V"))
        });
        assert_eq!(first, second);
    }

    #[test]
    fn a_method_has_its_parts() {
        let method = method("a/b/Outer$Inner", "run", "([Ljava/lang/String;IZ)V");
        assert_eq!(method.name, "a.b.Outer$Inner.run");
        assert_eq!((method.package(), method.short_name()), ("a.b", "Outer$Inner.run"));
        assert_eq!((method.bare_name(), &*method.signature()), ("run", "(String[], int, boolean)"));
    }

    #[test]
    fn lambdas_match_whatever_their_number() {
        for (first, second) in [("lambda$run$0", "lambda$run$12"), ("run$lambda-1", "run$lambda-2")]
        {
            let wanted = method("a/A", first, "()V").unnumbered().unwrap();
            assert!(method("a/A", second, "()V").is(&wanted));
            assert!(!method("a/A", "lambda$stop$0", "()V").is(&wanted));
        }
        assert_eq!(method("a/A", "access$100", "()V").unnumbered(), None);
    }

    #[test]
    fn native_code_is_named_by_its_symbol() {
        let method = method("libc.so.6", "std::sort.part.0", "()L;");
        assert_eq!((method.short_name(), &*method.signature()), ("std::sort.part.0", ""));
    }
}

//! The names of classes, and whose classes they are.

pub fn is_jdk_class(class: &str) -> bool {
    const PACKAGES: [&str; 13] = [
        "java.",
        "javax.",
        "jdk.",
        "sun.",
        "com.sun.",
        "org.graalvm.",
        "org.w3c.",
        "org.xml.",
        "org.ietf.",
        "org.jcp.",
        "oracle.jrockit.",
        "com.oracle.jrockit.",
        "com.oracle.svm.",
    ];
    PACKAGES.iter().any(|package| class.starts_with(package))
}

/// Whether a class is part of Flight Recorder.
pub fn is_recorder_class(class: &str) -> bool {
    const PACKAGES: [&str; 5] = [
        "jdk.jfr.",
        "jdk.management.jfr.",
        "oracle.jrockit.jfr.",
        "com.oracle.jrockit.jfr.",
        "com.oracle.svm.core.jfr.",
    ];
    PACKAGES.iter().any(|package| class.starts_with(package))
}

/// Whether a class's frames are only on a stack because it was being taken. HotSpot leaves those
/// out, but Oracle's JDK 8 and native images do not.
pub(super) fn takes_stacks(class: &str) -> bool {
    const IN_NATIVE_IMAGES: [&str; 5] = [
        "jfr.",
        "sampler.",
        "thread.Safepoint",
        "thread.ThreadingSupportImpl",
        "thread.RecurringCallback",
    ];
    match class.strip_prefix("com.oracle.svm.core.") {
        Some(rest) => IN_NATIVE_IMAGES.iter().any(|start| rest.starts_with(start)),
        None => class == "oracle.jrockit.jfr.jdkevents.ThrowableTracer",
    }
}

pub fn simple_name(class: &str) -> &str {
    class.rsplit('.').next().unwrap_or(class)
}

/// `java.lang.String[]` for `[Ljava/lang/String;`, and likewise for plain classes.
pub fn java_class_name(recorded: &str) -> String {
    let array = recorded.starts_with('[').then(|| next_type(&mut { recorded })).flatten();
    array.unwrap_or_else(|| recorded.replace('/', "."))
}

/// Takes one type off the front of a descriptor.
pub(super) fn next_type(descriptor: &mut &str) -> Option<String> {
    let element = descriptor.trim_start_matches('[');
    let dimensions = descriptor.len() - element.len();
    let (code, mut rest) = element.split_at_checked(1)?;
    let name = match code {
        "B" => "byte",
        "C" => "char",
        "D" => "double",
        "F" => "float",
        "I" => "int",
        "J" => "long",
        "S" => "short",
        "Z" => "boolean",
        "L" => {
            let class;
            (class, rest) = rest.split_once(';')?;
            class
        }
        _ => return None,
    };
    *descriptor = rest;
    Some(name.replace('/', ".") + &"[]".repeat(dimensions))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arrays_have_their_java_names() {
        let names = ["[[J", "[Ljava/lang/Object;"].map(java_class_name);
        assert_eq!(names, ["long[][]", "java.lang.Object[]"]);
    }
}

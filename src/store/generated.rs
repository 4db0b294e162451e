//! Takes the counters, hashes and addresses out of the names of generated code.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::class_names::java_class_name;

/// The Java name of a class, without what differs in every run.
pub fn stable_class_name(recorded: &str) -> String {
    let name = java_class_name(recorded);
    match stable_classes(&name) {
        Cow::Borrowed(_) => name,
        Cow::Owned(stable) => stable,
    }
}

/// Removes what differs in every run from each class name in a text, such as a descriptor.
pub fn stable_classes(text: &str) -> Cow<'_, str> {
    static RUN_SPECIFIC: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x)
              (\$\$Lambda) \$[0-9]+
            | ((?:^|[./L]) \$Proxy | Generated[A-Za-z]*Accessor | jdk[./](?:proxy|MHProxy)) [0-9]+
            # CGLIB, with its copies in Spring and Mockito, and Guice.
            | (\$\$[A-Za-z]*(?:CGLIB|ByGuice) (?:\$\$FastClass)?) \$\$ [0-9a-f]+ (?:_[0-9]+)?
            # Javassist.
            | (_\$\$_(?:jvst|javassist)) [0-9a-f]* _ [0-9a-f]+
            # Byte Buddy, by itself and under Hibernate and Mockito.
            | (\$(?:ByteBuddy|MockitoMock|Hibernate(?:Proxy|BasicProxy|Instantiator|AccessOptimizer)))
                \$ [0-9A-Za-z]+
            | (\$auxiliary) \$ [0-9A-Za-z]{7,}
            # Hidden classes.
            | (?: [.+] (?: 0x[0-9a-f]+ | -?[0-9]+ ) )+ ((?:\[\])*) $";
        Regex::new(pattern).expect("the pattern is valid")
    });
    // Few names have a digit or two dollars, and compiling the pattern takes a while.
    if !text.contains(|c: char| c.is_ascii_digit()) && text.matches('$').count() < 2 {
        return text.into();
    }
    RUN_SPECIFIC.replace_all(text, "$1$2$3$4$5$6$7")
}

/// Byte Buddy and CGLIB also number the methods through which they call the original ones.
pub fn stable_method_name(name: &str) -> Cow<'_, str> {
    static RUN_SPECIFIC: LazyLock<Regex> = LazyLock::new(|| {
        let pattern = r"(?x)
              (\$(?:original|accessor)) \$ [0-9A-Za-z]{7,}
            | ^ (CGLIB\$.+) \$ [0-9]+ $
            | ^ (CGLIB\$STATICHOOK) [0-9]+ $";
        Regex::new(pattern).expect("the pattern is valid")
    });
    match ["$original$", "$accessor$", "CGLIB$"].iter().any(|mark| name.contains(mark)) {
        true => RUN_SPECIFIC.replace_all(name, "$1$2$3"),
        false => name.into(),
    }
}

/// Removes what differs in every run from both parts of `package.Class.name`.
pub fn stable_method_path(path: &str) -> String {
    match path.rsplit_once('.') {
        Some((class, name)) => format!("{}.{}", stable_classes(class), stable_method_name(name)),
        None => path.to_owned(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn generated_classes_lose_what_differs_between_runs() {
        for (recorded, stable) in [
            ("a/A$$Lambda$63/8805846", "a.A$$Lambda"),
            ("a/A$$Lambda$63+0x0000000800c01234/1234", "a.A$$Lambda"),
            ("a.A$$Lambda/0x000000005f046230", "a.A$$Lambda"),
            ("a/A$$Lambda$63.0x00007f", "a.A$$Lambda"),
            ("[La/A$$Lambda+0x00007f;", "a.A$$Lambda[]"),
            ("java/lang/invoke/LambdaForm$MH+0x00c01/1234", "java.lang.invoke.LambdaForm$MH"),
            ("$Proxy3", "$Proxy"),
            ("jdk/proxy2/$Proxy12", "jdk.proxy.$Proxy"),
            ("com/sun/proxy/jdk/proxy1/$Proxy7", "com.sun.proxy.jdk.proxy.$Proxy"),
            ("jdk/MHProxy2/Runnable/0x00007f", "jdk.MHProxy.Runnable"),
            ("sun/reflect/GeneratedMethodAccessor45", "sun.reflect.GeneratedMethodAccessor"),
            ("a/A$$EnhancerBySpringCGLIB$$8f3a1c2e", "a.A$$EnhancerBySpringCGLIB"),
            ("a/A$$EnhancerByMockitoWithCGLIB$$8f3a1c2e_2", "a.A$$EnhancerByMockitoWithCGLIB"),
            (
                "a/A$$EnhancerByCGLIB$$1f$$FastClassByCGLIB$$e2",
                "a.A$$EnhancerByCGLIB$$FastClassByCGLIB",
            ),
            ("a/A$$SpringCGLIB$$0", "a.A$$SpringCGLIB"),
            ("a/A$$SpringCGLIB$$FastClass$$1", "a.A$$SpringCGLIB$$FastClass"),
            ("a/A$$EnhancerByGuice$$40471411", "a.A$$EnhancerByGuice"),
            ("a/A_$$_jvst9f0_1a", "a.A_$$_jvst"),
            ("a/A_$$_javassist_12", "a.A_$$_javassist"),
            ("a/A$ByteBuddy$xQzTbwLm", "a.A$ByteBuddy"),
            ("a/A$HibernateProxy$Zk3v9QaB", "a.A$HibernateProxy"),
            ("a/A$HibernateBasicProxy$Zk3v9QaB", "a.A$HibernateBasicProxy"),
            ("a/A$HibernateInstantiator$Zk3v9QaB", "a.A$HibernateInstantiator"),
            ("a/A$MockitoMock$1882975947$auxiliary$d1bv3ZEZ", "a.A$MockitoMock$auxiliary"),
        ] {
            assert_eq!(stable_class_name(recorded), stable);
        }
    }

    #[test]
    fn written_names_stay_as_they_are() {
        for class in ["a.v2.Base64$1", "a.A$Proxy2", "a.A$auxiliary$1", "a.proxy2.A"] {
            assert_eq!(stable_class_name(class), class);
        }
        for method in ["access$100", "lambda$original$0", "size$accessor$1"] {
            assert_eq!(stable_method_name(method), method);
        }
    }

    #[test]
    fn generated_methods_lose_it_too() {
        for (recorded, stable) in [
            ("run$original$BaP1f5sG$accessor$inSXAupr", "run$original$accessor"),
            ("CGLIB$run$12", "CGLIB$run"),
            ("CGLIB$STATICHOOK3", "CGLIB$STATICHOOK"),
        ] {
            assert_eq!(stable_method_name(recorded), stable);
        }
    }
}

//! Whose code a method is.

use itertools::Itertools;

use super::settings::texts;
use crate::Result;
use crate::model::{event, field};
use crate::query::Query;
use crate::store::{Method, is_jdk_class};

/// How a list of packages names the classes that have none.
pub const DEFAULT_PACKAGE: &str = "(default)";

const LIBRARIES: &str = "akka ch.qos clojure com.amazonaws com.azure com.codahale com.datadog \
    com.esotericsoftware com.fasterxml com.github.benmanes com.google com.hazelcast com.ibm \
    com.intellij com.lmax com.microsoft com.mongodb com.mysql com.oracle com.rabbitmq com.squareup \
    com.typesafe com.zaxxer datadog groovy io.dropwizard io.grpc io.helidon io.ktor io.lettuce \
    io.micrometer io.micronaut io.netty io.opentelemetry io.prometheus io.quarkus io.reactivex \
    io.smallrye io.undertow io.vertx jakarta javassist junit kotlin kotlinx net.bytebuddy net.sf \
    okhttp3 okio one.profiler oracle org.antlr org.apache org.aspectj org.bouncycastle org.codehaus \
    org.eclipse org.glassfish org.gradle org.h2 org.hibernate org.jboss org.jetbrains org.jooq \
    org.junit org.mockito org.objectweb org.openjdk org.postgresql org.slf4j org.springframework \
    org.testng org.wildfly org.xnio org.yaml reactor redis scala software.amazon tools.jackson weblogic";

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum CodeOrigin {
    Yours,
    Library,
    Jdk,
    /// C, C++ or kernel code.
    Foreign,
}

impl CodeOrigin {
    /// `yours` lists packages, each standing for its subpackages too.
    pub fn of(method: &Method, yours: &[String]) -> Self {
        let is_yours = |package: &String| match &**package {
            DEFAULT_PACKAGE => method.package().is_empty(),
            package => is_within(method.class(), package),
        };
        match method {
            _ if !method.is_java() => Self::Foreign,
            _ if yours.iter().any(is_yours) => Self::Yours,
            _ if method.is_jdk => Self::Jdk,
            _ => Self::Library,
        }
    }
}

pub(crate) fn guess_from<'a>(
    query: Query,
    methods: impl Iterator<Item = &'a Method>,
) -> Result<Vec<String>> {
    let commands = texts(query.unfiltered(), event::JVM_INFORMATION, field::javaArguments)?;
    let main_classes =
        commands.iter().filter_map(|command| command.split(' ').next()?.rsplit('/').next());
    // Class names start with a capital, which tells them from `app.jar` and `Script.java`.
    let main_classes =
        main_classes.filter(|name| crate::store::simple_name(name).starts_with(char::is_uppercase));
    let mut packages = main_classes.filter_map(own_root).collect_vec();
    if packages.is_empty() {
        packages.extend(
            methods.filter(|it| it.is_java()).map(Method::class).dedup().filter_map(own_root),
        );
    }
    Ok(packages.into_iter().sorted().dedup().collect())
}

/// The part of a class's package that names its maker, unless the maker is a well-known one.
fn own_root(class: &str) -> Option<String> {
    if is_jdk_class(class) || LIBRARIES.split(' ').any(|package| is_within(class, package)) {
        return None;
    }
    let Some((package, _)) = class.rsplit_once('.') else {
        return Some(DEFAULT_PACKAGE.to_owned());
    };
    let depth = match package.split('.').collect_vec().as_slice() {
        [_, "github" | "gitlab" | "co" | "com" | "org" | "ac", ..] => 3,
        [top, ..] if top.len() <= 3 => 2,
        _ => 1,
    };
    Some(package.split('.').take(depth).join("."))
}

fn is_within(class: &str, package: &str) -> bool {
    class.strip_prefix(package).is_some_and(|rest| rest.is_empty() || rest.starts_with(['.', '$']))
}

#[cfg(test)]
mod tests {
    use super::own_root;

    #[test]
    fn only_unknown_makers_are_guessed_to_be_the_user() {
        let classes = [
            "com.acme.a.B",
            "uk.co.acme.a.B",
            "billing.a.B",
            "Main",
            "javalin.B",
            "java.util.List",
            "io.netty.B",
        ];
        let roots = classes.map(|class| own_root(class).unwrap_or_default());
        assert_eq!(roots, ["com.acme", "uk.co.acme", "billing", "(default)", "javalin", "", ""]);
    }
}

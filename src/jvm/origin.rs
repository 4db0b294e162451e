//! Whose code a method is.

use std::sync::{Arc, LazyLock};

use foldhash::HashSet;
use itertools::Itertools;

use super::settings::{text, texts};
use crate::Result;
use crate::model::{event, field};
use crate::query::{Input, Query};
use crate::store::{Footprint, Method, is_jdk_class, simple_name};

/// How a list of packages names the classes that have none.
pub const DEFAULT_PACKAGE: &str = "(default)";

const LIBRARIES: &str = "\
    akka build.buf ch.qos clojure co.elastic com.aerospike com.alibaba com.amazonaws com.arjuna \
    com.atomikos com.azure com.caucho com.clickhouse com.codahale com.couchbase com.ctc \
    com.datadog com.datastax com.dynatrace com.esotericsoftware com.fasterxml com.github.benmanes \
    com.github.luben com.google com.hazelcast com.ibm com.intellij com.jcraft com.linecorp \
    com.lmax com.mchange com.microsoft com.mongodb com.mysql com.netflix com.newrelic com.ning \
    com.opencsv com.oracle com.rabbitmq com.rometools com.squareup com.thoughtworks com.twitter \
    com.typesafe com.vaadin com.zaxxer datadog dev.failsafe feign freemarker gnu graphql groovy \
    io.aeron io.confluent io.dropwizard io.fabric8 io.github.bucket4j io.github.resilience4j \
    io.grpc io.helidon io.javalin io.ktor io.kubernetes io.lettuce io.micrometer io.micronaut \
    io.nats io.netty io.opentelemetry io.prometheus io.quarkus io.r2dbc io.reactivex io.sentry \
    io.smallrye io.undertow io.vavr io.vertx it.unimi jakarta javassist junit kotlin kotlinx \
    liquibase net.bytebuddy net.jodah net.jpountz net.openhft net.sf net.spy okhttp3 okio \
    one.profiler oracle org.HdrHistogram org.agrona org.antlr org.apache org.aspectj \
    org.asynchttpclient org.bouncycastle org.codehaus org.dom4j org.duckdb org.eclipse \
    org.ehcache org.elasticsearch org.flywaydb org.glassfish org.gradle org.h2 org.hibernate \
    org.hsqldb org.infinispan org.jboss org.jctools org.jdom2 org.jetbrains org.jgroups org.joda \
    org.jooq org.jruby org.json org.jsoup org.junit org.mariadb org.mockito org.mozilla \
    org.mybatis org.neo4j org.objectweb org.openjdk org.opensearch org.postgresql org.python \
    org.quartz org.reactivestreams org.redisson org.rocksdb org.slf4j org.springframework \
    org.sqlite org.testng org.thymeleaf org.wildfly org.xerial org.xnio org.yaml org.zeromq play \
    reactor redis retrofit2 rx scala software.amazon spark tools.jackson weblogic zio";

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

/// Tells the user's own code from libraries, by what the recording says of how the JVM was started.
#[derive(Default)]
pub(crate) struct OwnCode {
    /// The packages of the main classes, unless those are well-known launchers.
    main_packages: Vec<String>,
    /// The words in the names of the class path's jars, if the libraries are seen to be there.
    jar_words: Option<HashSet<String>>,
    /// The first word of each of those names, which is mostly the library's own.
    jar_names: Vec<String>,
}

impl Footprint for OwnCode {
    fn bytes(&self) -> usize {
        4096
    }
}

impl OwnCode {
    pub fn of(query: Query) -> Result<Arc<Self>> {
        query.recording.cache.get_or_compute((), || Self::read(query.unfiltered()))
    }

    fn read(query: Query) -> Result<Self> {
        let commands = texts(query, event::JVM_INFORMATION, field::javaArguments)?;
        let mains =
            commands.iter().filter_map(|command| command.split(' ').next()?.rsplit('/').next());
        // Class names start with a capital, which tells them from `app.jar` and `Script.java`.
        let mains = mains.filter(|name| simple_name(name).starts_with(char::is_uppercase));
        let plain = Query { is_for_others: false, ..query };
        let scan =
            plain.scan(&Input::new(event::INITIAL_SYSTEM_PROPERTY), &[field::key, field::value])?;
        let paths = scan.collect(|rows, row| {
            let is_class_path =
                text(query, rows, field::key, row).as_deref() == Some("java.class.path");
            is_class_path.then(|| text(query, rows, field::value, row))?
        });
        let entries = paths.iter().flatten().flat_map(|path| path.split([':', ';'])).collect_vec();
        let jars =
            entries.iter().filter_map(|it| it.strip_suffix(".jar")?.rsplit(['/', '\\']).next());
        // One jar may hold the program and all its libraries.
        let tells = !entries.is_empty() && (entries.len(), jars.clone().count()) != (1, 1);
        let names = jars.clone().filter_map(|name| name.split(['-', '_', '.']).next());
        let jar_names = names.map(str::to_lowercase).unique().collect();
        let words = jars.flat_map(|name| name.split(['-', '_', '.']));
        let words = words.map(|word| word.trim_end_matches(char::is_numeric).to_lowercase());
        Ok(Self {
            main_packages: mains.filter_map(own_root).collect(),
            jar_words: tells.then(|| words.collect()),
            jar_names,
        })
    }

    pub fn has(&self, method: &Method) -> bool {
        self.package_of(method).is_some()
    }

    /// The user's packages among those of some methods.
    pub fn packages<'a>(&self, methods: impl Iterator<Item = &'a Method>) -> Vec<String> {
        let classes = methods.dedup_by(|a, b| a.class() == b.class());
        let seen = classes.filter_map(|method| self.package_of(method));
        seen.chain(self.main_packages.iter().cloned()).sorted().dedup().collect()
    }

    /// As `com.zaxxer.hikari` is by `HikariCP.jar`. Under a launcher, the user's own jar is there too.
    fn is_named_by_jar(&self, method: &Method) -> bool {
        let mut parts = method.package().split('.').skip(2).take(2).filter(|it| it.len() > 3);
        !self.main_packages.is_empty()
            && parts.any(|part| self.jar_names.iter().any(|name| name.starts_with(part)))
    }

    fn package_of(&self, method: &Method) -> Option<String> {
        let root = own_root(Some(method).filter(|it| it.is_java() && !it.is_jdk)?.class())?;
        let is_own = self.main_packages.contains(&root)
            || match &self.jar_words {
                Some(_) if self.is_named_by_jar(method) => false,
                Some(words) => root
                    .rsplit('.')
                    .next()
                    .is_none_or(|maker| !words.contains(maker.trim_end_matches(char::is_numeric))),
                None => self.main_packages.is_empty(),
            };
        is_own.then_some(root)
    }
}

/// The part of a class's package that names its maker, unless the maker is a well-known one.
fn own_root(class: &str) -> Option<String> {
    static KNOWN: LazyLock<HashSet<&str>> = LazyLock::new(|| LIBRARIES.split(' ').collect());
    let mut prefixes = class.match_indices('.').take(3).map(|(at, _)| &class[..at]);
    if is_jdk_class(class) || prefixes.any(|package| KNOWN.contains(package)) {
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

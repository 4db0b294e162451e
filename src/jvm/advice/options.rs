//! The JVM options that advice may name, and where each one helps.

use itertools::Itertools;
use regex::regex;

use super::jdk::Collector::*;
use super::jdk::{Build, Jdk};
use crate::model::event;

/// An option with a value that it takes, and a test of whether it affects a HotSpot JVM.
type KnownOption = (&'static str, fn(&Jdk) -> bool);

const OPTIONS: [KnownOption; 16] = [
    ("-XX:MaxMetaspaceSize=512m", |jdk| jdk.version >= 8),
    ("-XX:ReservedCodeCacheSize=512m", |_| true),
    ("-XX:+UseCompressedOops", |jdk| jdk.may_use(&[Serial, Parallel, Cms, G1, Shenandoah])),
    ("-XX:+UseG1GC", |jdk| jdk.collector != Some(G1)),
    ("-XX:+UseParallelGC", |jdk| jdk.collector != Some(Parallel)),
    // ZGC is experimental before JDK 15.
    ("-XX:+UseZGC", |jdk| jdk.version >= 15 && jdk.may_use(&[Serial, Parallel, G1])),
    ("-XX:ParallelGCThreads=2", |jdk| jdk.collector != Some(Serial)),
    ("-XX:ConcGCThreads=1", |jdk| jdk.may_use(&[Cms, G1, Z, Shenandoah])),
    ("-XX:MaxGCPauseMillis=100", |jdk| jdk.may_use(&[Parallel, G1])),
    ("-XX:G1HeapRegionSize=16m", |jdk| jdk.may_use(&[G1])),
    ("-XX:+ExplicitGCInvokesConcurrent", |jdk| jdk.may_use(&[Cms, G1])),
    ("-XX:NativeMemoryTracking=summary", |jdk| jdk.can_write(event::NATIVE_MEMORY_USAGE)),
    ("-XX:+UnlockDiagnosticVMOptions", |_| true),
    ("-XX:+DebugNonSafepoints", |_| true),
    ("-XX:FlightRecorderOptions=stackdepth=2048", |jdk| !jdk.is_profiled),
    ("-XX:FlightRecorderOptions=memorysize=100m", |jdk| {
        jdk.build == Build::Open && !jdk.is_profiled
    }),
];

impl Jdk {
    /// The options that advice may name for this JVM.
    pub fn options(&self) -> impl Iterator<Item = &'static str> {
        let helpful = OPTIONS.iter().filter(|it| self.build != Build::NativeImage && it.1(self));
        helpful.map(|it| it.0)
    }

    /// Whether advice may name `option`, which can be given without its value.
    pub fn takes(&self, option: &str) -> bool {
        self.options().any(|known| known.starts_with(option))
    }

    /// The sentences of `advice` whose `-XX` options and event types all work on this JVM.
    pub fn fitting(&self, advice: &str) -> String {
        let fits = |sentence: &&str| {
            let mut types = regex!(r"\bjdk\.[A-Z]\w+").find_iter(sentence);
            options_in(sentence).all(|option| self.takes(option))
                && types.all(|it| self.can_write(it.as_str()))
        };
        advice.split_inclusive(". ").filter(fits).join("").trim_end().to_owned()
    }

    /// The first option of `advice` that [`Self::fitting`] would leave out for every JVM.
    #[cfg(test)]
    pub fn unknown_option(advice: &str) -> Option<&str> {
        options_in(advice).find(|name| !OPTIONS.iter().any(|it| it.0.starts_with(name)))
    }
}

fn options_in(text: &str) -> impl Iterator<Item = &str> {
    regex!(r"-XX:[\w+=-]+").find_iter(text).map(|it| it.as_str())
}

//! Withholds every value that is not known to be harmless.

use itertools::Itertools;
use regex::regex;

use super::marks::WITHHELD;

/// Variables, properties and flags that describe the platform or tune the JDK. None is a path.
const NAMES: &str = "LANG LANGUAGE LC_ALL LC_CTYPE TZ TERM JAVA_VERSION MALLOC_ARENA_MAX \
    NUMBER_OF_PROCESSORS PROCESSOR_ARCHITECTURE OS \
    java.version java.version.date java.vendor java.vendor.version java.class.version \
    java.runtime.name java.runtime.version java.specification.name java.specification.vendor \
    java.specification.version java.vm.name java.vm.vendor java.vm.version java.vm.info \
    java.vm.specification.name java.vm.specification.vendor java.vm.specification.version \
    java.vm.compressedOopsMode jdk.debug sun.java.launcher sun.management.compiler \
    sun.arch.data.model os.name os.arch os.version file.encoding native.encoding \
    sun.jnu.encoding stdout.encoding stderr.encoding user.language user.country user.timezone \
    java.util.concurrent.ForkJoinPool.common.parallelism jdk.virtualThreadScheduler.parallelism \
    jdk.virtualThreadScheduler.maxPoolSize jdk.nio.maxCachedBufferSize \
    networkaddress.cache.ttl networkaddress.cache.negative.ttl keystore.type crypto.policy \
    jdk.tls.disabledAlgorithms jdk.certpath.disabledAlgorithms \
    NativeMemoryTracking ShenandoahGCMode ShenandoahGCHeuristics CompilationMode";

pub fn withhold_value<'a>(name: &str, value: &'a str) -> &'a str {
    let is_harmless = ["", "true", "false"].contains(&value) || NAMES.split(' ').contains(&name);
    if is_harmless { value } else { WITHHELD }
}

/// Each option of a line, with the words that follow it, and what may be shown of that.
pub fn withheld_options(line: &str) -> impl Iterator<Item = (&str, String)> {
    let starts = regex!(r"\s-").find_iter(line).map(|next| next.end() - 1);
    let edges = [0].into_iter().chain(starts).chain([line.len()]);
    let options = edges.tuple_windows().map(|(start, end)| line[start..end].trim());
    options.filter(|it| !it.is_empty()).map(|option| (option, withhold_option(option)))
}

/// Keeps the program without its folders, and the names of its options.
pub fn withhold_command(line: &str) -> String {
    let (program, arguments) = line.trim().split_once(char::is_whitespace).unwrap_or((line, ""));
    let program = file_name(program).to_owned();
    let program = if regex!(r"^[\w.$+-]*$").is_match(&program) { program } else { WITHHELD.into() };
    [program].into_iter().chain(withheld_options(arguments).map(|it| it.1)).dedup().join(" ")
}

fn withhold_option(option: &str) -> String {
    // The JVM's own switches and sizes.
    let whole = regex!(
        r"(?x) ^ (?:
            -XX:[+-]\w+ | -XX:\w+=\d[\d.]*[kKmMgGtT]? | -X(?:mx|ms|mn|ss)\d+[kKmMgGtT]?
          | -X(?:int|comp|mixed|batch|rs|(?:share|verify|check):[a-z]+) | -(?:server|client|ea|da)
          | --add-(?:opens|exports|modules)=[\w./,=-]+ | -D[\w.-]+ | --[a-z][a-z.-]*
        ) $"
    );
    if whole.is_match(option) {
        return option.to_owned();
    }
    if let Some(found) = regex!(r"(?s)^(-D|-XX:|--)([\w.-]+)=(.*)").captures(option) {
        let (_, [start, name, value]) = found.extract();
        return format!("{start}{name}={}", withhold_value(name, value));
    }
    if let Some(found) = regex!(r"^(-javaagent:|-agent(?:lib|path):)([^=\s]+)(.?)").captures(option)
    {
        let (_, [start, path, more]) = found.extract();
        let options = if more.is_empty() { String::new() } else { format!("={WITHHELD}") };
        return format!("{start}{}{options}", file_name(path));
    }
    // An option with one dash can have its value joined to it, as a password has to `-p`.
    let name = regex!(r"^(?:-XX:\w+:|-X[a-z]+:|(?:--[a-z][a-z.-]*|-jar|-cp|-classpath) )");
    format!("{}{WITHHELD}", name.find(option).map_or("", |name| name.as_str()))
}

fn file_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_names_switches_and_the_jvms_sizes_are_left_of_a_command() {
        for (line, shown) in [
            ("/opt/bin/java -Xmx1g -XX:+UseZGC -XX:MaxRAMPercentage=7.5", None),
            ("java -Dfile.encoding=UTF-8 -Da=true -XX:NativeMemoryTracking=summary", None),
            ("java -Dcode=1234 -Db=two words -and more", Some("java -Dcode=… -Db=… …")),
            ("java -XX:OnError=send abc -Xlog:gc:/a/b", Some("java -XX:OnError=… -Xlog:…")),
            ("java -javaagent:/a/b.jar=abc -Da=true abc", Some("java -javaagent:b.jar=… -Da=…")),
            ("tool abc -pabc --id abc --to=abc --fast", Some("tool … --id … --to=… --fast")),
            ("A=abc tool", Some("…")),
        ] {
            assert_eq!(
                withhold_command(line),
                shown.unwrap_or(line.trim_start_matches("/opt/bin/"))
            );
        }
    }
}

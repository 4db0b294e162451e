//! Masks values that look like secrets in a JVM's environment, properties and arguments.

use std::sync::LazyLock;

use regex::Regex;

use crate::store::{Record, Value};

const MASK: &str = "********";
const SECRET_NAME: &str = r"passw|passphrase|pass\b|[._-]pwd|secret|token|credential|(?:api|access|private|licen[cs]e)[._-]?key";

/// The types that hold a `key` and its `value`.
const PAIRS: [&str; 3] =
    ["jdk.InitialEnvironmentVariable", "jdk.InitialSystemProperty", "jdk.InitialSecurityProperty"];
/// The other types with text in which options may stand.
const COMMANDS: [&str; 7] = [
    "jdk.JVMInformation",
    "jdk.SystemProcess",
    "jdk.ProcessStart",
    "jdk.JavaAgent",
    "jdk.NativeAgent",
    "jdk.StringFlag",
    "jdk.StringFlagChanged",
];

pub(super) fn mask(event: &mut Record) {
    static NAME: LazyLock<Regex> = LazyLock::new(|| compile(&format!("(?i){SECRET_NAME}")));
    let is_pair = PAIRS.contains(&&*event.type_name);
    if !is_pair && !COMMANDS.contains(&&*event.type_name) {
        return;
    }
    let is_secret = is_pair && event.get("key").as_text().is_some_and(|key| NAME.is_match(key));
    for (name, value) in &mut event.fields {
        if let Value::Text(text) = value {
            *text = if is_secret && &**name == "value" {
                MASK.into()
            } else {
                mask_options(text).into()
            };
        }
    }
}

/// The JVM joins arguments with spaces and no quotes, so a value lasts until the next option.
pub fn mask_options(text: &str) -> String {
    static OPTION: LazyLock<Regex> = LazyLock::new(|| {
        let name = format!(r"[\w.-]*(?:{SECRET_NAME})[\w.-]*");
        compile(&format!(r"(?i)({name}=|(?:^|\s)-{name}\s+)\S*(?:\s+[^\s-]\S*)*"))
    });
    static URL: LazyLock<Regex> = LazyLock::new(|| compile(r"(://[^\s/:@]*:)[^\s/]+@"));
    let text = URL.replace_all(text, format!("${{1}}{MASK}@"));
    OPTION.replace_all(&text, format!("${{1}}{MASK}")).into_owned()
}

fn compile(pattern: &str) -> Regex {
    Regex::new(pattern).expect("the pattern is valid")
}

#[cfg(test)]
mod tests {
    use super::mask_options;

    #[test]
    fn secrets_in_arguments_are_masked_and_the_rest_stays() {
        for (text, masked) in [
            ("-Xmx1g -Ddb.password=two words -Da=b", "-Xmx1g -Ddb.password=******** -Da=b"),
            ("App --api-key abc --port 80", "App --api-key ******** --port 80"),
            ("postgres://app:p@ss@db/shop", "postgres://app:********@db/shop"),
            ("-XX:+UseG1GC -Dkeystore.type=pkcs12", "-XX:+UseG1GC -Dkeystore.type=pkcs12"),
        ] {
            assert_eq!(mask_options(text), masked);
        }
    }
}

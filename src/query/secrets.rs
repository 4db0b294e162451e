//! Masks values that look like secrets in a JVM's environment, properties and arguments.

use std::sync::{Arc, LazyLock};

use itertools::izip;
use regex::Regex;

use super::Query;
use crate::Result;
use crate::store::{Column, Columns, EventType, Footprint, Kind, NULL, Record, TextId, Value};

pub const MASK: &str = "********";
const SECRET_NAME: &str = r"passw|passphrase|pass\b|[._;?&-]pwd|secret|token|credential|(?:api|access|account|private|licen[cs]e)[._-]?key|[._-]key\b|authorization";

/// The types that hold a `key` and its `value`.
const PAIRS: [&str; 4] = [
    "jdk.InitialEnvironmentVariable",
    "jdk.InitialSystemProperty",
    "jdk.InitialSecurityProperty",
    "jdk.SecurityPropertyModification",
];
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

struct Masked(Arc<Columns>);

impl Footprint for Masked {
    fn bytes(&self) -> usize {
        self.0.bytes()
    }
}

pub fn may_be_in(ty: &EventType) -> bool {
    is_watched(&ty.name)
}

fn is_watched(type_name: &str) -> bool {
    PAIRS.contains(&type_name) || COMMANDS.contains(&type_name)
}

pub fn mask(event: &mut Record) {
    if !is_watched(&event.type_name) {
        return;
    }
    let key = event.get("key").as_text().map(str::to_owned);
    for (name, value) in &mut event.fields {
        if let Value::Text(text) = value {
            *text = mask_field(name, text, key.as_deref()).into();
        }
    }
}

/// A field's `values` with the same masks, for a type that [secrets may be in](may_be_in).
pub(super) fn masked(
    query: Query,
    ty: &EventType,
    field: &str,
    values: Arc<Columns>,
) -> Result<Arc<Columns>> {
    if !ty.has(field, Kind::Text) {
        return Ok(values);
    }
    let (recording, symbols) = (query.recording, &query.recording.symbols);
    let mask_all = || {
        let key = if ty.has("key", Kind::Text) { "key" } else { "" };
        let keys = recording.columns(ty, &[key], query.task)?.remove(0);
        let text = |cell| TextId::from_cell(cell).map(|id| &**symbols.text(id));
        // Every chunk repeats the same few texts.
        let mut known = foldhash::HashMap::default();
        let mut mask = |(key, value)| {
            *known.entry((key, value)).or_insert_with(|| {
                let masked = text(value).map(|value| mask_field(field, value, text(key)));
                masked.map_or(NULL, |masked| symbols.intern_text(&masked).into())
            })
        };
        let blocks = izip!(&keys.0, &values.0).map(|(keys, values)| {
            Column::new(izip!(keys.values(), values.values()).map(&mut mask).collect())
        });
        Ok(Masked(Arc::new(Columns(blocks.collect()))))
    };
    Ok(recording.cache.get_or_compute((ty.name.clone(), field.to_owned()), mask_all)?.0.clone())
}

/// `key` is that of the event, if it is a pair.
fn mask_field(field: &str, text: &str, key: Option<&str>) -> String {
    static NAME: LazyLock<Regex> = LazyLock::new(|| compile(&format!("(?i){SECRET_NAME}")));
    let is_secret = field == "value" && key.is_some_and(|key| NAME.is_match(key));
    if is_secret { MASK.to_owned() } else { mask_options(text) }
}

/// The JVM joins arguments with spaces and no quotes, so a value lasts until the next option.
pub fn mask_options(text: &str) -> String {
    static OPTION: LazyLock<Regex> = LazyLock::new(|| {
        let name = format!(r"[\w.-]*(?:{SECRET_NAME})[\w.-]*");
        compile(&format!(r"(?i)({name}=|(?:^|\s)-{name}\s+)\S*(?:\s+[^\s-]\S*)*"))
    });
    static URL: LazyLock<Regex> =
        LazyLock::new(|| compile(r"(://[^\s/:@]*:|jdbc:oracle:\w+:[^\s/@]+/)[^\s/]+@"));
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
            ("-Durl=jdbc:oracle:thin:scott/tiger@db", "-Durl=jdbc:oracle:thin:scott/********@db"),
            ("-Durl=db;UID=a;PWD=b -Da=b", "-Durl=db;UID=a;PWD=******** -Da=b"),
            ("-Dblob=AccountKey=abc==", "-Dblob=AccountKey=********"),
            ("-XX:+UseG1GC -Dkeystore.type=pkcs12", "-XX:+UseG1GC -Dkeystore.type=pkcs12"),
        ] {
            assert_eq!(mask_options(text), masked);
        }
    }
}

//! Finds what looks like a secret, by the name that it is given or by its own shape.

use std::ops::Range;
use std::sync::LazyLock;

use heck::ToSnakeCase;
use itertools::Itertools;
use regex::{bytes, regex};

use super::marks::MASK;

/// Stretches of a text, in order and apart from each other.
pub(super) type SecretSpans = Vec<Range<usize>>;

/// In each pattern, the first group is the secret.
const SHAPES: [&str; 11] = [
    // A URL's password may hold any character, but a port before a path is none, unless a host
    // with a path or port of its own follows.
    r"://[^\s/:@]*:([^\s/]+|[^\s/]*[^\s/\d][^\s/]*/[^\s@]*)@",
    r"://[^\s/:@]*:((?:\d+|[^\s/]*@[^\s/]*)/[^\s/@]*)@[\w.-]+[/:]",
    // Where a user has no password, the user is a key. Only logins are known to be names.
    r"(?i)(?:\b(?:ssh|git|sftp)://|://([^\s/:@]+)@)",
    r"jdbc:oracle:\w+:[^\s/@]+/([^\s/]+)@",
    r#"(?:^|[\s="',])[\w.\x80-\xff-]+:([^\s/]*[^\s/:])@[\w\[(]"#,
    r"\b(?:Bearer|Basic) +([\w.~+/-]+[A-Z\d=][\w.~+/=-]*)",
    r"(?:^|\s)(?:-u|--user)[ =]?[^\s:]+:(\S*[^\s\d]\S*)",
    r"\b(?:(?:mysql|mariadb)\w*\s(?:.*\s)?-p|sshpass\s+-p\s*|redis-cli\s(?:.*\s)?-a\s+)(\S+)",
    r"(?s)-----BEGIN [A-Z ]*PRIVATE KEY-----(.+?)(?:-----END|$)",
    r"(?:hooks\.slack\.com/services|/api/webhooks)/([\w/-]+)",
    // Issuers mark their tokens so that they can be found.
    r"\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|eyJ[\w-]{8,}\.[\w.-]+|(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|sk-|[sr]k_(?:live|test)_|AIza|hvs\.)[\w-]{16,})",
];

/// The JVM joins arguments with spaces and no quotes, so a value lasts until the next option.
pub fn mask_options(text: &str) -> String {
    mask(text, &find("", text))
}

pub(crate) fn mask(text: &str, spans: &SecretSpans) -> String {
    let starts = [0].into_iter().chain(spans.iter().map(|span| span.end));
    let ends = spans.iter().map(|span| span.start).chain([text.len()]);
    starts.zip(ends).map(|(start, end)| &text[start..end]).join(MASK)
}

/// `name` is that of the variable or property whose value `text` is, or else empty.
pub(super) fn find(name: &str, text: &str) -> SecretSpans {
    // Shells keep their working folder in these.
    if !["PWD", "OLDPWD"].contains(&name) && is_secret(name, text) {
        return vec![Range { start: 0, end: text.len() }];
    }
    // What follows a dot or a dollar is the name of a class.
    let words = regex!(r"[.$]?[A-Za-z0-9+]{20,}").find_iter(text);
    let random = words.filter(|it| !it.as_str().starts_with(['.', '$']) && is_random(it.as_str()));
    with_shaped(text, random.map(|it| it.range()).chain(named_values(text)))
}

/// In a sentence, `token: x` is seldom a secret, a random word is an id, and a value ends soon.
pub(super) fn find_in_prose(text: &str) -> SecretSpans {
    let pair = || regex!(r#"([\w.-]+)(?:=|"\s*:\s*")([^\s&;,"]+)"#);
    let pairs = text.contains(['=', '"']).then(|| pair().captures_iter(text)).into_iter().flatten();
    let secrets = pairs.filter(|it| is_secret(&it[1], &it[2])).filter_map(|it| it.get(2));
    with_shaped(text, secrets.map(|it| it.range()))
}

/// Adds the secrets that their shape gives away.
fn with_shaped(text: &str, spans: impl Iterator<Item = Range<usize>>) -> SecretSpans {
    // Unicode's classes take many times longer to compile. A secret ends at an ASCII mark anyway.
    static PATTERNS: LazyLock<[bytes::Regex; SHAPES.len()]> = LazyLock::new(|| {
        let compile = |it| bytes::RegexBuilder::new(it).unicode(false).build();
        SHAPES.map(|it| compile(it).expect("the pattern is valid"))
    });
    // Most texts have none, which one pass can tell.
    static ANY: LazyLock<bytes::RegexSet> = LazyLock::new(|| {
        bytes::RegexSetBuilder::new(SHAPES).unicode(false).build().expect("the patterns are valid")
    });
    let matching = ANY.is_match(text.as_bytes()).then(|| PATTERNS.iter()).into_iter().flatten();
    let shaped =
        matching.flat_map(|it| it.captures_iter(text.as_bytes())).filter_map(|it| it.get(1));
    let shaped =
        shaped.map(|it| text.floor_char_boundary(it.start())..text.ceil_char_boundary(it.end()));
    let shaped = shaped.filter(|span| !is_blank(&text[span.clone()]));
    let spans = shaped.chain(spans).sorted_by_key(|span| span.start);
    let join = |a: Range<usize>, b: Range<usize>| match b.start <= a.end {
        true => Ok(a.start..a.end.max(b.end)),
        false => Err((a, b)),
    };
    spans.coalesce(join).collect()
}

/// The values of secret names within a text: in options, JSON, YAML, XML, headers and queries.
fn named_values(text: &str) -> SecretSpans {
    let named = regex!(
        r#"(?x)
          \b (?: name | key ) [\\"'\s]* : [\\"'\s]* (?<pair> [\w.-]+ ) [\\"'\s,]+ value [\\"']* \s* : \s*
        | (?<quoted> [\w.-]+ ) \\*["'] \s* (?: : | => | = ) \s*
        | < (?<tag> [\w.-]+ ) >
        | (?<plain> [\w.-]+ ) (?: \ +=\ * | = | %3[Dd] | :\ + )
        | (?: ^ | [\s,;{] ) (?<tight> \w+ ) : \b
        | (?: ^ | \B ) (?<option> -[\w.-]+ ) \ +"#
    );
    let (mut spans, mut at) = (Vec::new(), 0);
    while let Some(found) = named.captures_at(text, at) {
        at = found.get_match().end();
        let (rest, name) = (&text[at..], found.iter().skip(1).flatten().next());
        let name = name.map_or("", |name| name.as_str());
        let name = name.strip_prefix("-D").unwrap_or(name);
        if !is_secret_name(name) || (found.name("option").is_some() && rest.starts_with('-')) {
            continue;
        }
        let value = match (found.name("quoted").or(found.name("pair")), found.name("tag")) {
            (Some(_), _) => json_value(rest),
            (_, Some(_)) => 0..rest.find("</").unwrap_or(rest.len()),
            _ => {
                let mut marks = regex!(r#""[^"]*"|^'[^']*'|(\s+-)"#).captures_iter(rest);
                0..marks.find_map(|it| it.get(1)).map_or(rest.len(), |next| next.start())
            }
        };
        if is_secret(name, &rest[value.clone()]) {
            spans.push(at + value.start..at + value.end);
            at += value.end;
        }
    }
    spans
}

/// The value that `text` starts with, without its quotes. JSON within JSON has them escaped.
fn json_value(text: &str) -> Range<usize> {
    if let Some(quote) = regex!(r#"^\\*["']"#).find(text) {
        let mut ends = text.match_indices(quote.as_str()).skip(1).map(|(end, _)| end);
        return quote.end()..ends.find(|&end| !text[..end].ends_with('\\')).unwrap_or(text.len());
    }
    let mut depth = 0;
    let is_end = |c| {
        depth += i32::from("{[".contains(c)) - i32::from("}]".contains(c));
        depth < 0 || (depth == 0 && c == ',')
    };
    0..text.find(is_end).unwrap_or(text.len())
}

fn is_secret(name: &str, value: &str) -> bool {
    // Such a name says where a secret is kept.
    let is_pointer = || {
        regex!(r"(?i)(?:file|path|dir|home|sock|location|config)$").is_match(name)
            && regex!(r"^(?:[/~.]|[A-Za-z]:\\|file:|classpath:)\S*$").is_match(value)
    };
    is_secret_name(name) && !is_blank(value) && !is_pointer()
}

fn is_secret_name(name: &str) -> bool {
    let names = regex!(
        r"(?x)
          passw | passphrase | pwd | secret | token | credential | cookie | jaas_?config | webhook
        | pass_?code | dsn$ | ^keys?$
        | auth(?:$|[^o]|ori[sz]) | headers$
        | (?: api | access | account | private | licen[cs]e | master | signing | encryption ) _?key
        | (?: pass | _key | _keys ) (?: $ | _?\d )
        | (?: ^ | _ ) (?: pass | pw | creds? | pin | p?sk | pat | jwt | sig | salt | bearer ) (?: $ | _ )"
    );
    let lookalikes = regex!(r"ask_?pass|bypass|compass|tokenizer");
    let name = name.to_snake_case();
    // Such a name says how secrets are handled.
    let is_policy = regex!(r"(?:algorithm|scheme|mechanism)s?$").is_match(&name);
    !is_policy && names.is_match(&lookalikes.replace_all(&name, ""))
}

/// Whether it gives nothing away: a switch, or what another tool has put in a secret's place.
fn is_blank(value: &str) -> bool {
    regex!(
        r"(?i)^[\s\[<(*]*(?:true|false|null|none|all-unnamed|redacted|masked|hidden)?[\s\]>)*]*$"
    )
    .is_match(value)
}

/// Random letters and digits change kind at three places in five, and words at far fewer.
fn is_random(word: &str) -> bool {
    let kinds = word.bytes().map(|c| (c.is_ascii_lowercase(), c.is_ascii_uppercase()));
    // A capital that starts a word is no such change.
    let changes = kinds.clone().tuple_windows().filter(|(a, b)| a != b && !(a.1 && b.0)).count();
    kinds.unique().count() == 3 && changes * 10 >= word.len() * 3
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each `«…»` is a secret, and the rest must stay.
    fn assert_masks(name: &str, case: &str) {
        let text = case.replace(['«', '»'], "");
        let expected = regex!("(?s)«.*?»").replace_all(case, MASK);
        assert_eq!(mask(&text, &find(name, &text)), expected, "{name}");
    }

    #[test]
    fn secrets_in_a_text_are_masked_and_the_rest_stays() {
        for case in [
            "-Xmx1g -Ddb.password=«two words» -Da=b -Dpw=«x»",
            "App --verbose --api-key «abc» --port 80 --no-auth --debug",
            "postgres://app:«p@ss»@db/shop mysql://app:«p/ss»@db http://host:80/a@b",
            "https://«abc»@errors.example.com/1 ssh://git@example.com app:«x»@tcp(db)/shop",
            "-Durl=jdbc:oracle:thin:scott/«tiger»@db",
            "-Durl=jdbc:oracle:thin:@db -Da=Basic authentication",
            "udp://«abc»@host:1 mysql://u:«12345/x»@db/shop -Dsentry.dsn=«abc@host:1/x»",
            r#"-Dsasl.jaas.config=«Plain required password="a -b";» -Da=b"#,
            r#"[{"name":"DB_PASSWORD","value":"«a»"},{"name":"PORT","value":"80"}]"#,
            "user:me password:«abc»",
            "-Da=josé:«été»@db -Db=x://é:«ü»@db",
            "postgres://app:«a@b/c»@db/shop",
            "-Durl=db?password%3D«abc»",
            "-Durl=db;UID=a;PWD=«b» -Da=b",
            "-Dblob=AccountKey=«abc==»",
            r#"-Dsasl.jaas.config=«Plain required username="a" password = "b";» -Da=b"#,
            r#"Plain required password = «"b -c";»"#,
            r#"{"user":"shop","password":"«a\"b»","db":{"pin": «12»},"auth":«{"a":[1,2]}»,"n":1}"#,
            r#"{"inner":"{\"clientSecret\":\"«a»\",\"b\":1}"}"#,
            "<user>a</user><password>«b»</password>",
            "curl -H Authorization: «Token abc» -u me:«x1» -s",
            "mysql -h db -p«abc» -e x",
            "-Da=«ghp_0123456789abcdefghij» -Db=«q7Rk2ZpX9vLm4TnB8sWc1YdH»",
            "-----BEGIN PRIVATE KEY-----«\nabc\n»-----END PRIVATE KEY-----",
            "-XX:+UseG1GC -Dkeystore.type=pkcs12 -Djmxremote.authenticate=false",
            "--add-opens=java.base/javax.security.auth=ALL-UNNAMED -Ddb.password=[REDACTED]",
            "-cp /lib/token-1.jar:/lib/b.jar a.Log4j2ConfigurationFactoryImpl -Dtoken.file=/run/t",
        ] {
            assert_masks("", case);
        }
    }

    #[test]
    fn a_message_loses_only_its_secrets() {
        let shown = |text| mask(text, &find_in_prose(text));
        assert_eq!(
            shown("No driver for jdbc:mysql://db/x?password=abc&ssl=1 at all"),
            format!("No driver for jdbc:mysql://db/x?password={MASK}&ssl=1 at all")
        );
        let plain = "Unexpected token: } in request q7Rk2ZpX9vLm4TnB8sWc1YdH";
        assert_eq!(shown(plain), plain);
    }

    #[test]
    fn a_name_tells_of_its_value() {
        let secret = "REDIS_AUTH PWD_FOR_DB DBPWD DB_PASS storepass OTEL_EXPORTER_OTLP_HEADERS \
            sasl.jaas.config stripeKey KEY PASSCODE DD_DSN API_KEY_2 AUTHORIZATION TOKEN_FILE";
        secret.split(' ').for_each(|name| assert_masks(name, "«a=b»"));
        let plain = "PWD OLDPWD GIT_ASKPASS GIT_AUTHOR_NAME XAUTHORITY SSH_AUTH_SOCK PATH \
            DB_PASSWORD_FILE javax.net.ssl.keyStore java.security.auth.login.config \
            http.auth.digest.disabledAlgorithms jdk.http.auth.tunneling.disabledSchemes";
        plain.split(' ').for_each(|name| assert_masks(name, "/a/b"));
        for value in ["[REDACTED]", "<redacted>", "***", "", "true"] {
            assert_masks("DB_PASSWORD", value);
        }
        assert_masks("AWS_SECRET_ACCESS_KEY", "«/a/b»");
    }
}

//! Formats, patterns and CEL functions, each on a field of its own in one CRD.

use proptest::strategy::{Strategy, ValueTree};
use proptest::test_runner::{Config, RngSeed, TestRunner};
use serde_json::json;

use super::generate::Generator;
use super::samples::{self, GO};
use crdlint_schema::apiserver::format::FORMATS;
use crdlint_schema::apiserver::pattern;
use crdlint_schema::yaml::Json;

/// The schema of a field, and values for it.
pub type Row = (Json, Vec<Json>);

pub fn formats(generator: &mut Generator) -> Vec<Row> {
    let row = |(_, name, samples): (_, &str, &[&str])| {
        let mut texts: Vec<String> = samples
            .iter()
            .chain(&[""])
            .map(|text| text.to_string())
            .collect();
        for _ in 0..10 {
            let text = generator.pick(&texts).clone();
            texts.push(generator.misspell(&text));
        }
        (
            json!({"type": "string", "format": name}),
            texts.into_iter().map(Json::from).collect(),
        )
    };
    let either = json!({"x-kubernetes-int-or-string": true, "format": "duration"});
    FORMATS
        .into_iter()
        .map(row)
        .chain([(either, vec![json!(1), json!("1s"), json!("a")])])
        .collect()
}

pub fn patterns(generator: &mut Generator) -> Vec<Row> {
    let known = GO
        .iter()
        .map(|(source, yes, no)| (source.to_string(), vec![json!(yes), json!(no)]));
    let mut runner = TestRunner::new(Config {
        rng_seed: RngSeed::Fixed(generator.0.u64(..)),
        ..Config::default()
    });
    let mutant = samples::mutant();
    let mutants = (0..60)
        .map(|_| mutant.new_tree(&mut runner).unwrap().current())
        .chain(samples::REFUSED.map(Into::into));
    let sampled = mutants.map(|source| {
        let samples = pattern::search(&[&source], &[], &[2]).samples;
        (
            source,
            samples
                .into_iter()
                .map(|sample| json!(sample.text))
                .collect(),
        )
    });
    known
        .chain(sampled)
        .map(|(source, texts)| (json!({"type": "string", "pattern": source}), texts))
        .collect()
}

const RULES: &str = "
    self.s.size() > 1 || self.i / self.j > 1
    self.i % self.j == 0 && -self.i * 2 - 1 < 0
    self.i + 9223372036854775806 > 0
    self.f > self.i || double(self.i) * 2.0 == self.f + 0.5 || int(self.f) == 1
    self.s < self.t || self.s + 'b' == self.t
    int(self.s) > 0 || string(self.i) == self.t
    self.s.contains(self.t) != self.s.endsWith(self.t)
    self.s.lowerAscii() == self.s.upperAscii().trim()
    self.s.indexOf(self.t) == self.s.lastIndexOf('a')
    self.s.substring(self.i) == 'a' || self.s.substring(self.j, self.i) != ''
    self.s.split('a').size() > 1 && self.s.split('.', 2)[0] != self.s.replace('a', 'b')
    self.s.replace('', 'b') > self.t
    self.s.matches('^[a-z]+$')
    isIP(self.ip) && ip(self.ip).family() == 4
    isIP(self.ip) || isCIDR(self.ip)
    isURL(self.s)
    self.s.find('^[^/]+').endsWith('b') || self.s.findAll('[ab]*').size() > 2
    isQuantity(self.q)
    quantity(self.q).isGreaterThan(quantity('1k')) || quantity(self.q).compareTo(quantity('500m')) == 0
    duration(self.q) >= duration('1m30s')
    self.d > duration('1s') && self.d + self.d < duration('3h')
    self.at + self.d > timestamp('2024-03-01T00:00:00Z')
    self.day < self.at
    type(self.e) == string ? self.e.size() > 1 : self.e > 1
    self.e > 1
    self.e == 'a' || self.e.startsWith('1')
    self.l[self.i] > 0
    self.i in self.l || self.l.isSorted()
    self.l.sum() > 2 || self.l.min() == self.l.max()
    self.l.indexOf(self.i) < 0
    self.l.exists_one(x, 2 / x == 1)
    self.l.all(x, 2 / x == 1) || self.l.exists(x, 1 / x == 1)
    self.l.filter(x, x > 0).map(x, x * 2) == self.l.map(x, x < 2, x + 1)
    self.l.all(k, v, k < v)
    self.l.transformList(k, v, k + v).size() == (self.l + [1]).size() - self.i
    self.set == self.l
    self.floats == self.floats
    self.l == self.set
    sets.contains(self.l, self.set) || !sets.intersects(self.l, [1])
    sets.equivalent(self.l, self.set)
    self.m.all(k, self.m[k] > 0) && 'a' in self.m
    has(self.m.a) ? self.m.a > 0 : size(self.m) > 0
    self.m.exists(k, v, k == self.s && v > 0) || self.m[?'b'].orValue(0) > 0
    {'a': 1, 'b': 2}[self.s] == self.i || self.s in {'': 1}
    self.?o.a.orValue(1) > 1 || self.?i.or(self.?j).hasValue()
    has(self.?o.a) && self.?o.a.value() > 0
    self.?i.optMap(x, x > 1).orValue(false) || self.?j.or(optional.of(1)).value() == 1
    has(self.o.a)
    has(self.maybe) || self.maybe > 0
    self.a__dash__b > 0 || has(self.__namespace__) || has(self.a_b)
    self.namespace > 0
    self.d >= duration('24h') || self.d.getMinutes() == 89
    has(self.data) && has(self.at)
    size(self.data) == 3 || self.s.charAt(self.i) == 'a'
    self.o == oldSelf.o && self.set == oldSelf.set
    !oldSelf.hasValue() || oldSelf.value().i <= self.i
    oldSelf.?i.orValue(1) == self.i
";

pub fn rules(generator: &mut Generator) -> Vec<Row> {
    let integer = || (json!({"type": "integer"}), json!([0, 1, 2, 3, -1]));
    let text = |values| (json!({"type": "string", "maxLength": 40}), values);
    let formatted = |format, values| (json!({"type": "string", "format": format}), values);
    let list = |kind, values| {
        (
            json!({"type": "array", "maxItems": 5, "items": {"type": "integer"}, "x-kubernetes-list-type": kind}),
            values,
        )
    };
    let words = json!([
        "",
        "a",
        "b",
        "ab",
        "éa",
        "1",
        "+1",
        " a.b.c",
        "/a",
        "http://a/b"
    ]);
    let addresses = json!([
        "1.2.3.4",
        "01.2.3.4",
        "::1",
        "::ffff:1.2.3.4",
        "1.2.3.4/8",
        "1.2.3.4/08",
        "::/129",
        "a"
    ]);
    let amounts = json!([
        "1", "0", "0.5", "1Ki", "1k", "2m", "90s", "1.5h", ".5m1s", "-1m", "1x", "", "1e3", "m"
    ]);
    let map =
        json!({"type": "object", "maxProperties": 5, "additionalProperties": {"type": "integer"}});
    let fields = [
        ("s", text(words.clone())),
        ("t", text(words)),
        ("ip", text(addresses)),
        ("q", text(amounts)),
        ("data", formatted("byte", json!(["YWJj", "YR==", "++//"]))),
        ("f", (json!({"type": "number"}), json!([0.5, 1, 1.5, 3.5]))),
        (
            "d",
            formatted(
                "duration",
                json!(["1s", "1.5s", "1h29m", "2h", "1d", "3 Weeks", "x1s"]),
            ),
        ),
        (
            "at",
            formatted(
                "date-time",
                json!([
                    "2024-02-29T23:59:59Z",
                    "2024-03-01T00:30:00.5+01:00",
                    "2024-03-01t00:30:00z"
                ]),
            ),
        ),
        (
            "day",
            formatted("date", json!(["2024-02-29", "2024-03-01"])),
        ),
        (
            "e",
            (
                json!({"x-kubernetes-int-or-string": true, "maxLength": 9}),
                json!([1, 2, "a", "10%"]),
            ),
        ),
        (
            "l",
            list("atomic", json!([[], [1], [2, 1], [1, 2], [0, 2], [1, 1]])),
        ),
        ("set", list("set", json!([[], [1], [2, 1], [1, 2]]))),
        (
            "floats",
            (
                json!({"type": "array", "maxItems": 5, "items": {"type": "number"}, "x-kubernetes-list-type": "set"}),
                json!([[], [0.5], [0.5, 1]]),
            ),
        ),
        ("m", (map, json!([{}, {"a": 1}, {"a": 0, "b": 1}]))),
        (
            "o",
            (
                json!({"type": "object", "properties": {"a": {"type": "integer"}}}),
                json!([{}, {"a": 2}]),
            ),
        ),
        (
            "maybe",
            (
                json!({"type": "integer", "nullable": true}),
                json!([null, 1]),
            ),
        ),
    ];
    let fields = [
        &fields[..],
        &["i", "j", "a-b", "a_b", "namespace"].map(|name| (name, integer())),
    ]
    .concat();
    let row = |rule: &str| {
        let mut validation = json!({"rule": rule.trim()});
        if rule.contains("oldSelf.hasValue") || rule.contains("oldSelf.?") {
            validation["optionalOldSelf"] = json!(true);
        }
        let properties: Json = fields
            .iter()
            .map(|(name, (schema, _))| (*name, schema.clone()))
            .collect();
        let mut object = || -> Json {
            let mut choose = |values: &Json| {
                Some(generator.pick(values.as_array()?).clone()).filter(|_| !generator.one_in(8))
            };
            fields
                .iter()
                .filter_map(|(name, (_, values))| Some((*name, choose(values)?)))
                .collect()
        };
        let objects = (0..5).map(|_| object()).collect();
        (
            json!({"type": "object", "properties": properties, "x-kubernetes-validations": [validation]}),
            objects,
        )
    };
    RULES.trim().lines().map(row).chain(libraries()).collect()
}

/// Texts, and rules that each of them is held to.
#[rustfmt::skip]
const LIBRARIES: [(&[&str], &[&str]); 5] = [
    (
        &["1.2.3.4", "0.0.0.0", "127.0.0.1", "169.254.0.1", "224.0.0.5", "255.255.255.255", "::1", "fe80::1", "ff02::1",
          "2001:DB8::1", "1:0:0:2:0:0:0:3", "::ffff:1.2.3.4", "fe80::1%a", "10.1.0.0/16", "10.0.0.1/8", "::/0", "1.2.3.4/08"],
        &["ip(self).isGlobalUnicast()",
          "ip(self).isLinkLocalMulticast() || ip(self).isLinkLocalUnicast() || ip(self).isLoopback() || ip(self).isUnspecified()",
          "isIP(self) ? ip.isCanonical(self) : cidr(self) == cidr(self).masked()",
          "isCIDR(self) ? cidr('10.0.0.0/12').containsCIDR(self) : cidr('::/1').containsIP(self)",
          "cidr(self).prefixLength() > 8 || cidr(self).ip().family() == 6"],
    ),
    (
        &["https://a.b:80/c?d=e&d=f#g", "HTTP://u:p@a", "http://[::1]:1/", "http://a:b", "http://a b", "http://a/%zz", "http://a#b",
          "http://a/#%z", "//a/b", "///a", "mailto:a", "a", "*", "", ":a", "a+1:/b", "http://u^@a", "http://a:"],
        &["isURL(self)",
          "url(self).getScheme() in ['https', 'http', ''] && url(self).getHost() != ''",
          "url(self).getHostname() in ['a', '::1'] && url(self).getPort() in ['', '1']",
          "url(self).getEscapedPath() in ['/b', '///a', '*'] || url(self).getQuery()['d'] == ['e', 'f']"],
    ),
    (
        &["1", "1.0", "1000m", "1k", "1.5k", "1Ki", "1.5Ki", "1Ei", "9Ei", "1E", "10E", "1e3", "1e-12", "+", "Pi", "1K", "-2", "1e"],
        &["isQuantity(self)",
          "quantity(self).isInteger()",
          "quantity(self).asInteger() > 1000",
          "quantity(self).sub(1).add(quantity('1n')).isGreaterThan(quantity('1n')) || sign(quantity(self)) < 0",
          "quantity(self) == quantity('9223372036854775807') || quantity(self) == quantity('1n')"],
    ),
    (
        &["1.2.3", "1.2.3+a", "1.2.3-rc.1", "1.2.3-01", "v1.2.3", "1.2", "01.02.03", "1.2-a", "1.2.00-a", "1.10.0", "", "v"],
        &["isSemver(self)",
          "isSemver(self, true)",
          "semver(self, true) == semver('1.2.3') || semver(self).minor() > 2",
          "semver(self).isLessThan(semver('1.2.3'))"],
    ),
    (
        &["a", "A", "1a", "a-", "a_-", "-", "a.b", "a.b/C_d", "a/b/c", "/a", "", "YQ==", "2024-02-30", "2024-02-29"],
        &["format.dns1123Label().validate(self).hasValue() == format.dns1035Label().validate(self).hasValue()",
          "format.dns1123SubdomainPrefix().validate(self).hasValue()",
          "!format.qualifiedName().validate(self).hasValue()",
          "!format.named('labelValue').value().validate(self).hasValue()",
          "[format.byte(), format.date(), format.uri()].all(f, f.validate(self).hasValue())"],
    ),
];

fn libraries() -> Vec<Row> {
    let mut rows = Vec::new();
    for (texts, rules) in LIBRARIES {
        for rule in rules {
            let schema = json!({"type": "string", "maxLength": 40, "x-kubernetes-validations": [{"rule": rule}]});
            rows.push((schema, texts.iter().map(|text| json!(text)).collect()));
        }
    }
    rows
}

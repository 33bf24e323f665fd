//! Random CEL over the fields of `every_type`, well typed but for the occasional mistake.

use fastrand::Rng;

/// For each type, the ways to write a value of it, separated by `;`. `<T>` is a value of the type T. `$T$` declares
/// a variable of it for the rest of that form.
#[rustfmt::skip]
const FORMS: &[(&str, &str)] = &[
    ("bool", "true; <top>.b; has(<top>.s); has(<item>.ms.a); !(<bool>); (<bool> && <bool>); (<bool> || <bool>);
        (<bool> ? <bool> : <bool>); (<int> == <int>); (<int> <= <double>); (<int> > <int>); (<text> == <text>);
        (<text> != <text>); (<text> == <text>); (<text> >= <text>); (<texts> == <texts>); (<labels> != <labels>);
        (<bytes> == <bytes>); (<time> > <time>); (<span> == <span>); (<dyn> == <text>); (<dyn> > <int>);
        (type(<dyn>) == string); (<text> in <texts>); (<text> in <labels>); (<int> in <ints>); (<item> != null);
        <text>.startsWith(<text>); <text>.endsWith(<text>); <text>.contains(<text>); <text>.matches('^[a-z]+$');
        <text>.matches(<text>); matches(<text>, 'a+'); <dyn>.matches('^[0-9]+%$'); <texts>.isSorted();
        <texts>.all($text$, <bool>); <texts>.exists($text$, <bool>); <texts>.exists_one($text$, <bool>);
        <ints>.all($int$, <bool>); <labels>.all($text$, <bool>); <items>.all($item$, <bool>);
        <items>.exists($item$, <bool>); <items>.exists_one($item$, <bool>); <items>.all($item$, <texts>.all($text$, <bool>));
        <labels>.all($text$, $text$, <bool>); <texts>.exists($int$, $text$, <bool>); <dyn>.all($dyn$, <bool>);
        <items>.existsOne($int$, $item$, <bool>); <maybe>.hasValue(); (<maybe> == <maybe>);
        sets.contains(<texts>, <texts>); sets.equivalent(<ints>, <ints>); sets.intersects(<texts>, <texts>);
        isURL(<text>); isIP(<text>); isCIDR(<text>); ip.isCanonical(<text>); ip(<text>).isLoopback();
        (ip(<text>) == ip(<text>)); (ip(<text>) != cidr(<text>).ip()); cidr(<text>).containsIP(<text>);
        cidr(<text>).containsIP(ip(<text>)); cidr(<text>).masked().containsCIDR(<text>);
        cidr(<text>).containsCIDR(cidr(<text>)); (url(<text>) == url(<text>)); isQuantity(<text>);
        (quantity(<text>) == quantity('1')); quantity(<text>).add(<int>).isLessThan(quantity(<text>));
        isSemver(<text>, true); semver(<text>).isGreaterThan(semver('1.0.0')); (format.uri() == format.uuid());
        format.dns1123Label().validate(<text>).hasValue(); format.named(<text>).hasValue()"),
    ("int", "1; <top>.i; <item>.i; size(<text>); <texts>.size(); size(<labels>); size(<items>); (<int> + <int>);
        (<int> % 2); int(<double>); int(<dyn>); <ints>[<int>]; <ints>.sum(); <ints>.max(); <texts>.indexOf(<text>);
        <text>.lastIndexOf(<text>); <dyn>.indexOf('a'); <time>.getHours(); ip(<text>).family();
        semver(<text>).major(); <top>.?i.orValue(0); (<bool> ? <int> : <int>); size(url(<text>).getQuery())"),
    ("double", "1.5; <top>.f; double(<int>); (<double> * <double>); quantity(<text>).asApproximateFloat()"),
    ("text", "''; 'a'; 'thirteen long'; <top>.s; <top>.s; <top>.mode; <top>.a__dash__b; <top>.__namespace__;
        <top>.namespace; <item>.s; <item>.s; <item>.s; <labels>.a; <labels>[<text>]; <texts>[0]; (<text> + <text>);
        <text>.lowerAscii(); <text>.trim(); <text>.substring(1); <text>.charAt(0); <text>.replace('a', 'bc');
        <text>.replace(<text>, <text>); <text>.find('[0-9]+'); <texts>.join(); <texts>.join(<text>); <texts>.min();
        string(<int>); string(<text>); string(<bytes>); strings.quote(<text>); '%s and %d'.format([<text>, <int>]);
        <maybe>.value(); <maybe>.orValue(<text>); (<bool> ? <text> : <text>); url(<text>).getHost()"),
    ("bytes", "b'ab'; <top>.raw; bytes(<text>); (<bytes> + <bytes>)"),
    ("span", "duration('1s'); <top>.d; duration(<text>); (<time> - <time>)"),
    ("time", "timestamp('2024-01-01T00:00:00Z'); <top>.at; (<time> + <span>)"),
    ("dyn", "dyn(1); <top>.e; <top>.e; dyn(<text>); dyn(<texts>); (<dyn> + <dyn>); <dyn>[0]; <dyn>.a"),
    ("maybe", "optional.none(); <top>.?s; <top>.?o.s; <item>.?s; <labels>[?<text>]; <texts>[?0]; <texts>.first();
        optional.of(<text>); <maybe>.or(<maybe>); <maybe>.optMap($text$, <text>); <maybe>.optFlatMap($text$, <maybe>)"),
    ("texts", "['a', 'bc']; []; <top>.ls; <top>.ls; <top>.deep.ls; <item>.ls; <item>.ls; [<text>, <text>]; [?<maybe>];
        (<texts> + <texts>); <text>.split(','); <text>.split(',', 3); <text>.findAll('a'); <items>.map($item$, <text>);
        <texts>.filter($text$, <bool>); <ints>.map($int$, <bool>, <text>); (<bool> ? <texts> : <texts>);
        <labels>.transformList($text$, $text$, <text>); <top>.?ls.orValue([])"),
    ("ints", "[1, 2]; <top>.li; [<int>]; <texts>.map($text$, <int>); <ints>.transformList($int$, $int$, <bool>, <int>)"),
    ("labels", "{'a': 'bc'}; {}; <top>.ms; <top>.deep.ms; <item>.ms; {<text>: <text>};
        <labels>.transformMap($text$, $text$, <text>); <texts>.transformMapEntry($int$, $text$, <bool>, {<text>: <text>})"),
    ("item", "<top>.o; <top>.o; <items>[0]; <top>.mo[<text>]; <top>.mo.a; <top>.?o.value()"),
    ("items", "<top>.lo; <top>.lo; <top>.deep.lo; <items>.filter($item$, <bool>); [<item>]"),
];

pub struct Writer<'a> {
    pub random: &'a mut Rng,
    /// The variables, with their types.
    pub scope: Vec<(String, &'static str)>,
    /// One value in this many gets a wrong type.
    pub mistake_in: u32,
}

/// The type named at the start of `text`, up to `end`, and the text after that.
fn named_type(text: &'static str, end: char) -> Option<(&'static str, &'static str)> {
    let (name, rest) = text.split_once(end)?;
    let is_type = name == "top" || FORMS.iter().any(|(known, _)| *known == name);
    is_type.then_some((name, rest))
}

impl Writer<'_> {
    pub fn value(&mut self, mut wanted: &'static str, depth: u32) -> String {
        if self.random.u32(..self.mistake_in) == 0 {
            wanted = self.random.choice(FORMS).unwrap().0;
        }
        let variables: Vec<&String> = self
            .scope
            .iter()
            .filter(|(_, kind)| *kind == wanted)
            .map(|(name, _)| name)
            .collect();
        let forms = self.forms(wanted, depth);
        if !variables.is_empty() && (forms.is_empty() || self.random.u8(..5) < 3) {
            return self.random.choice(variables).unwrap().clone();
        }
        match self.random.choice(forms) {
            Some(form) => self.fill(form, depth.saturating_sub(1)),
            // Only objects have no literal.
            None => "dyn(1)".to_owned(),
        }
    }

    /// The forms that need no object where there is none, and at the bottom, nothing but an object.
    fn forms(&self, wanted: &str, depth: u32) -> Vec<&'static str> {
        let has_top = self.scope.iter().any(|(_, kind)| *kind == "top");
        let is_usable = |form: &&str| {
            let objects = form.matches("<top>").count() + form.matches("<item>").count();
            let needs_top = objects > 0 || form.contains("<items>");
            (has_top || !needs_top) && (depth > 0 || form.matches('<').count() == objects)
        };
        let tables = FORMS.iter().filter(|(kind, _)| *kind == wanted);
        tables
            .flat_map(|(_, forms)| forms.split(';'))
            .map(str::trim)
            .filter(is_usable)
            .collect()
    }

    fn fill(&mut self, mut form: &'static str, depth: u32) -> String {
        let outside = self.scope.len();
        let mut text = String::new();
        while let Some((first, rest)) = form.split_at_checked(1) {
            form = rest;
            if first == "<"
                && let Some((kind, after)) = named_type(rest, '>')
            {
                text += &self.value(kind, depth);
                form = after;
            } else if first == "$"
                && let Some((kind, after)) = named_type(rest, '$')
            {
                let name = format!("v{}", self.scope.len());
                text += &name;
                self.scope.push((name, kind));
                form = after;
            } else {
                text += first;
            }
        }
        self.scope.truncate(outside);
        text
    }
}

//! The built-in functions that jaq lacks, or has only with a large dependency.

use base64::prelude::{BASE64_STANDARD, BASE64_STANDARD_NO_PAD, Engine};
use jaq_core::ValT;
use jaq_core::native::{Fun, bome, v};
use jaq_core::{Bind, Native};
use kdrill_shell::regex::{Captures, Flags, Regex, Syntax};

use super::budget;
use super::json::{Answer, Error, Json, MAX_DEPTH};
use super::read::parse_one;
use super::runtime::Jq;
use super::time;

/// Declares a function of its input and of arguments that are values, last argument first.
macro_rules! native {
    ($name:literal, |$input:pat_param $(, $argument:ident)*| $body:expr) => {{
        let run = Native::<Jq>::new(|mut call| {
            let _context = &mut call.0;
            $(let $argument = _context.pop_var();)*
            let compute = |$input: Json| -> Answer { $body };
            bome(compute(call.1))
        });
        ($name, v(<[&str]>::len(&[$(stringify!($argument)),*])), run)
    }};
}

fn math(input: Json, function: fn(f64) -> f64) -> Answer {
    Ok(function(input.number()?).into())
}

pub(super) fn natives() -> Vec<Fun<Jq>> {
    vec![
        updated_as(),
        native!("type", |input| Ok(Json::text(input.kind()))),
        native!("length", |input| length(&input)),
        native!("tojson", |input| Ok(input.to_string().into())),
        native!("fromjson", |input| from_json(input.string()?)),
        native!("tonumber", |input| to_number(input)),
        native!("has", |input, key| has(&input, &key)),
        native!("contains", |input, part| match input.kind() == part.kind() {
            true => Ok(contains(&input, &part).into()),
            false => Err(input.refusal(&format!(
                "and {} cannot have their containment checked",
                part.described()
            ))),
        }),
        native!("indices", |input, part| input.indices(&part)),
        native!("_flatten", |input, depth| Ok(flatten(input.items()?, depth.number()?))),
        native!("_join", |input, separator| {
            let parts = input.items()?.iter().map(Json::string).collect::<Answer<Vec<_>>>()?;
            super::arithmetic::within(
                parts.len() as f64 * separator.raw().len() as f64,
                kdrill_shell::limits::FILE_SIZE,
            )?;
            Ok(parts.join(separator.string()?).into())
        }),
        native!("_short_path", |path| match path.items()?.len() <= MAX_DEPTH.into() {
            true => Ok(path),
            false => Err(Error::str("Path too deep")),
        }),
        native!("_matches", |input, flags, pattern| matches(&input, &pattern, &flags)),
        native!("_refuse", |input, reason| Err(input.refusal(reason.string()?))),
        native!("_base64", |input| Ok(BASE64_STANDARD.encode(input.raw()).into())),
        native!("_base64d", |input| {
            let bytes = BASE64_STANDARD_NO_PAD.decode(input.raw().trim_end_matches('='));
            Ok(Json::text(&String::from_utf8_lossy(
                &bytes.map_err(|_| input.refusal("is not valid base64 data"))?,
            )))
        }),
        native!("_uri", |input| Ok(input
            .raw()
            .bytes()
            .map(percent_encoded)
            .collect::<String>()
            .into())),
        native!("gmtime", |input| time::broken_down(&input)),
        native!("mktime", |input| Ok(((time::date(&input)?.to_millis() / 1000) as f64).into())),
        native!("strftime", |input, format| Ok(time::date(&input)?
            .format(format.string()?)
            .into())),
        native!("strptime", |input, format| time::parse(input.string()?, format.string()?)),
        native!("infinite", |_| Ok(f64::INFINITY.into())),
        native!("nan", |_| Ok(f64::NAN.into())),
        native!("isnan", |input| Ok(input.number()?.is_nan().into())),
        native!(
            "pow",
            |_, exponent, base| Ok(libm::pow(base.number()?, exponent.number()?).into())
        ),
        native!("sqrt", |input| math(input, f64::sqrt)),
        native!("fabs", |input| math(input, f64::abs)),
        native!("trunc", |input| math(input, f64::trunc)),
        native!("exp", |input| math(input, libm::exp)),
        native!("log", |input| math(input, libm::log)),
        native!("log2", |input| math(input, libm::log2)),
        native!("log10", |input| math(input, libm::log10)),
        native!("sin", |input| math(input, libm::sin)),
        native!("cos", |input| math(input, libm::cos)),
        native!("atan", |input| math(input, libm::atan)),
    ]
}

/// `_updated_as(f; g)` is `f`, but left of `|=` it is `g`: jaq cannot update through `first`.
fn updated_as() -> Fun<Jq> {
    let native = Native::<Jq>::new(|(mut context, input)| {
        let (_, (usual, scope)) = (context.pop_fun(), context.pop_fun());
        usual.run((scope, input))
    })
    .with_paths(|(mut context, input)| {
        let (_, (usual, scope)) = (context.pop_fun(), context.pop_fun());
        usual.paths((scope, input))
    })
    .with_update(|(mut context, input), update| {
        let (target, scope) = context.pop_fun();
        target.update((scope, input), update)
    });
    ("_updated_as", [Bind::Fun(()), Bind::Fun(())].into(), native)
}

fn length(value: &Json) -> Answer {
    Ok(match value {
        Json::Null => 0.0.into(),
        Json::Bool(_) => return Err(value.refusal("has no length")),
        Json::Number(number) => number.abs().into(),
        Json::Text(text) => text.chars().count().into(),
        Json::Array(items, _) => items.len().into(),
        Json::Object(object, _) => object.len().into(),
    })
}

fn flatten(items: &[Json], depth: f64) -> Json {
    let mut open = vec![items.iter()];
    let leaves = std::iter::from_fn(|| {
        loop {
            match open.last_mut()?.next() {
                Some(Json::Array(inner, _)) if depth > (open.len() - 1) as f64 => {
                    open.push(inner.iter())
                }
                Some(leaf) => return Some(leaf.clone()),
                None => drop(open.pop()),
            }
        }
    });
    leaves.collect()
}

fn from_json(text: &str) -> Answer {
    parse_one(text).map_err(|reason| Error::str(format!("{reason} (while parsing '{text}')")))
}

fn to_number(value: Json) -> Answer {
    let digits = |text: &str| text.trim().ends_with(|c: char| c.is_ascii_digit() || c == '.');
    let number = match &value {
        Json::Number(_) => return Ok(value),
        Json::Text(text) if digits(text) => Json::from_num(text.trim()).ok(),
        _ => None,
    };
    number.ok_or_else(|| value.refusal("cannot be parsed as a number"))
}

fn has(value: &Json, key: &Json) -> Answer {
    match (value, key) {
        (Json::Null, _) => Ok(false.into()),
        (Json::Object(object, _), Json::Text(key)) => Ok(object.contains_key(key).into()),
        (Json::Array(items, _), Json::Number(at)) => {
            Ok((0.0..items.len() as f64).contains(at).into())
        }
        _ => Err(Error::str(format!(
            "Cannot check whether {} has a {} key",
            value.kind(),
            key.kind()
        ))),
    }
}

fn contains(whole: &Json, part: &Json) -> bool {
    match (whole, part) {
        // Every loop around this one then ends at once, or at its next item.
        _ if budget::visit(1).is_err() => true,
        (Json::Text(whole), Json::Text(part)) => whole.contains(&**part),
        (Json::Array(whole, _), Json::Array(parts, _)) => {
            parts.iter().all(|part| whole.iter().any(|item| contains(item, part)))
        }
        (Json::Object(whole, _), Json::Object(parts, _)) => {
            parts.iter().all(|(key, part)| whole.get(key).is_some_and(|item| contains(item, part)))
        }
        _ => whole == part,
    }
}

fn percent_encoded(byte: u8) -> String {
    match byte.is_ascii_alphanumeric() || b"-_.~".contains(&byte) {
        true => char::from(byte).into(),
        false => format!("%{byte:02X}"),
    }
}

/// The array of what `match` gives one by one.
fn matches(input: &Json, pattern: &Json, flags: &Json) -> Answer {
    let text =
        input.string().map_err(|_| input.refusal("cannot be matched, as it is not a string"))?;
    let flags = if *flags == Json::Null { "" } else { flags.string()? };
    if let Some(flag) = flags.chars().find(|flag| !"gin".contains(*flag)) {
        return Err(Error::str(format!("the regex flag {flag} is not supported")));
    }
    let settings = Flags { ignore_case: flags.contains('i'), ..Flags::default() };
    let regex = Regex::with_flags(pattern.string()?, Syntax::Perl, settings)
        .map_err(|error| Error::str(format!("{pattern} is not a valid regex: {error}")))?;
    let group = |found: &Captures, number: usize, last: (&'static str, Json)| {
        let offset =
            found.group_span(number).map_or(-1.0, |it| text[..it.start].chars().count() as f64);
        budget::visit(offset as u64 / 1024).ok();
        let string = found.get(number);
        let length = string.unwrap_or_default().chars().count();
        let string = string.map_or(Json::Null, Json::text);
        Json::object([
            ("offset", offset.into()),
            ("length", length.into()),
            ("string", string),
            last,
        ])
    };
    let describe = |found: Captures| {
        let names = regex.group_names().iter().enumerate().skip(1);
        let captures = names.map(|(number, name)| {
            group(&found, number, ("name", name.as_deref().map_or(Json::Null, Json::text)))
        });
        group(&found, 0, ("captures", captures.collect()))
    };
    let all = regex.captures_iter(text).filter(|it| !(flags.contains('n') && it.span().is_empty()));
    Ok(all.take(if flags.contains('g') { usize::MAX } else { 1 }).map(describe).collect())
}

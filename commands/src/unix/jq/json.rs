//! JSON values with jq's order and messages.
//!
//! jaq's own value type differs from jq where plans are edited: it refuses to update `null`,
//! reorders an object on `del`, and prints `10/2` as `5.0`.

use std::cmp::Ordering;
use std::rc::Rc;

use indexmap::IndexMap;

/// Anything nested deeper is cut off, as jq does in print, so that no walk overflows the stack.
pub(super) const MAX_DEPTH: u16 = 256;

pub(super) type Object = IndexMap<Rc<str>, Json>;
pub(super) type Error = jaq_core::Error<Json>;
pub(super) type Answer<T = Json> = Result<T, Error>;

/// An array or object carries an upper bound of its depth.
#[derive(Clone, Debug, Default)]
pub(super) enum Json {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    Array(Rc<Vec<Json>>, u16),
    Object(Rc<Object>, u16),
}

impl Json {
    pub(super) fn text(text: &str) -> Self {
        Self::Text(text.into())
    }

    pub(super) fn object<K: Into<Rc<str>>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        let object: Object = entries.into_iter().map(|(key, value)| (key.into(), value)).collect();
        let inner = object.values().map(Self::depth).max().unwrap_or(0);
        Self::Object(Rc::new(object), 0).holding(inner)
    }

    pub(super) fn depth(&self) -> u16 {
        if let Self::Array(_, depth) | Self::Object(_, depth) = self { *depth } else { 0 }
    }

    /// This array or object, now that it holds something of depth `inner`.
    pub(super) fn holding(mut self, inner: u16) -> Self {
        if let Self::Array(_, depth) | Self::Object(_, depth) = &mut self {
            *depth = (inner + 1).max(*depth);
        }
        if inner < MAX_DEPTH { self } else { Self::text("<skipped: too deep>") }
    }

    pub(super) fn kind(&self) -> &'static str {
        ["null", "boolean", "number", "string", "array", "object"][self.rank()]
    }

    fn rank(&self) -> usize {
        match self {
            Self::Null => 0,
            Self::Bool(_) => 1,
            Self::Number(_) => 2,
            Self::Text(_) => 3,
            Self::Array(..) => 4,
            Self::Object(..) => 5,
        }
    }

    /// As messages show it: `string ("orders")`.
    pub(super) fn described(&self) -> String {
        let text = self.to_string();
        match text.chars().count() {
            ..15 => format!("{} ({text})", self.kind()),
            _ => format!("{} ({text:.11}...)", self.kind()),
        }
    }

    pub(super) fn refusal(&self, reason: &str) -> Error {
        Error::str(format!("{} {reason}", self.described()))
    }

    pub(super) fn number(&self) -> Answer<f64> {
        if let Self::Number(number) = self {
            Ok(*number)
        } else {
            Err(self.refusal("number required"))
        }
    }

    pub(super) fn string(&self) -> Answer<&str> {
        if let Self::Text(text) = self { Ok(text) } else { Err(self.refusal("is not a string")) }
    }

    pub(super) fn items(&self) -> Answer<&[Self]> {
        if let Self::Array(items, _) = self {
            Ok(items)
        } else {
            Err(self.refusal("is not an array"))
        }
    }

    /// A string's text, or anything else's JSON.
    pub(super) fn raw(&self) -> String {
        if let Self::Text(text) = self { text.to_string() } else { self.to_string() }
    }
}

pub(super) fn sorted_entries(object: &Object) -> Vec<(&Rc<str>, &Json)> {
    let mut entries: Vec<_> = object.iter().collect();
    entries.sort_by_key(|(key, _)| *key);
    entries
}

impl Ord for Json {
    fn cmp(&self, other: &Self) -> Ordering {
        match (self, other) {
            (Self::Bool(a), Self::Bool(b)) => a.cmp(b),
            (Self::Number(a), Self::Number(b)) => {
                a.partial_cmp(b).unwrap_or(b.is_nan().cmp(&a.is_nan()))
            }
            (Self::Text(a), Self::Text(b)) => a.cmp(b),
            (Self::Array(a, _), Self::Array(b, _)) => a.cmp(b),
            (Self::Object(a, _), Self::Object(b, _)) => {
                let sides =
                    |object| sorted_entries(object).into_iter().unzip::<_, _, Vec<_>, Vec<_>>();
                sides(a).cmp(&sides(b))
            }
            _ => self.rank().cmp(&other.rank()),
        }
    }
}

impl PartialOrd for Json {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl PartialEq for Json {
    fn eq(&self, other: &Self) -> bool {
        self.cmp(other).is_eq()
    }
}

impl Eq for Json {}

impl FromIterator<Self> for Json {
    fn from_iter<I: IntoIterator<Item = Self>>(items: I) -> Self {
        let items: Vec<_> = items.into_iter().collect();
        let inner = items.iter().map(Self::depth).max().unwrap_or(0);
        Self::Array(Rc::new(items), 0).holding(inner)
    }
}

macro_rules! json_from {
    ($($value:ident: $source:ty => $json:expr,)*) => {$(
        impl From<$source> for Json {
            fn from($value: $source) -> Self {
                $json
            }
        }
    )*};
}

json_from! {
    truth: bool => Self::Bool(truth),
    number: f64 => Self::Number(number),
    number: isize => Self::Number(number as f64),
    number: usize => Self::Number(number as f64),
    text: String => Self::Text(text.into()),
    range: jaq_core::val::Range<Self> => {
        Self::object([("start", range.start.unwrap_or_default()), ("end", range.end.unwrap_or_default())])
    },
}

impl From<serde_json::Value> for Json {
    fn from(value: serde_json::Value) -> Self {
        use serde_json::Value;
        match value {
            Value::Null => Self::Null,
            Value::Bool(truth) => truth.into(),
            Value::Number(number) => number.as_f64().map_or(Self::Null, Self::Number),
            Value::String(text) => text.into(),
            Value::Array(items) => items.into_iter().map(Self::from).collect(),
            Value::Object(entries) => Self::object(entries.into_iter().map(|(k, v)| (k, v.into()))),
        }
    }
}

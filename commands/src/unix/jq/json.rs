//! JSON values with jq's order and messages.
//!
//! jaq's own value type differs from jq where plans are edited: it refuses to update `null`,
//! reorders an object on `del`, and prints `10/2` as `5.0`.

use std::cmp::Ordering;
use std::rc::Rc;

use indexmap::IndexMap;
use kdrill_shell::limits;

use super::budget;

/// Anything nested deeper is cut off, as jq does in print, so that no walk overflows the stack.
pub(super) const MAX_DEPTH: u16 = 256;
/// A part that a value holds twice counts twice, so this also bounds any walk through it.
pub(super) const MAX_WEIGHT: u32 = 128 << 20;
/// About the bytes that a value takes, and what a text, a key and an array or object add.
const VALUE_WEIGHT: u32 = 24;
const TEXT_WEIGHT: u32 = 24;
const CONTAINER_WEIGHT: u32 = 64;

pub(super) type Object = IndexMap<Rc<str>, Json>;
pub(super) type Error = jaq_core::Error<Json>;
pub(super) type Answer<T = Json> = Result<T, Error>;

/// The size of an array or object.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    /// An upper bound.
    depth: u16,
    weight: u32,
}

impl Extent {
    const EMPTY: Self = Self { depth: 1, weight: VALUE_WEIGHT + CONTAINER_WEIGHT };

    /// An array's items have no key.
    pub(super) fn add(&mut self, key: Option<&str>, item: &Json) {
        self.depth = self.depth.max(item.depth() + 1);
        self.weight = self.weight.saturating_add(key.map_or(0, text_weight) + item.weight());
    }

    pub(super) fn remove(&mut self, key: Option<&str>, item: &Json) {
        self.weight = self.weight.saturating_sub(key.map_or(0, text_weight) + item.weight());
    }
}

fn text_weight(text: &str) -> u32 {
    TEXT_WEIGHT + text.len() as u32
}

#[derive(Clone, Debug, Default)]
pub(super) enum Json {
    #[default]
    Null,
    Bool(bool),
    Number(f64),
    Text(Rc<str>),
    Array(Rc<Vec<Json>>, Extent),
    Object(Rc<Object>, Extent),
}

impl Json {
    pub(super) fn text(text: &str) -> Self {
        if text.len() > limits::FILE_SIZE {
            budget::note_too_large();
        }
        let text = if budget::overrun().is_some() { "" } else { text }.into();
        budget::note_text(&text);
        Self::Text(text)
    }

    pub(super) fn object<K: Into<Rc<str>>>(entries: impl IntoIterator<Item = (K, Self)>) -> Self {
        Self::Object(Rc::default(), Extent::EMPTY).with_entries(entries)
    }

    /// This object with more entries, which replace any of the same keys.
    pub(super) fn with_entries<K: Into<Rc<str>>>(
        mut self,
        entries: impl IntoIterator<Item = (K, Self)>,
    ) -> Self {
        let Self::Object(object, extent) = &mut self else { return self };
        let (object, entries) = (Rc::make_mut(object), entries.into_iter());
        object.reserve(entries.size_hint().0);
        for (key, value) in entries {
            let key = key.into();
            extent.add(Some(&key), &value);
            if let Some(old) = object.insert(key.clone(), value) {
                extent.remove(Some(&key), &old);
            }
            if extent.weight > MAX_WEIGHT {
                break;
            }
        }
        self.within_limits()
    }

    /// This array with more items.
    pub(super) fn with_items(mut self, more: impl IntoIterator<Item = Self>) -> Self {
        let Self::Array(items, extent) = &mut self else { return self };
        let items = Rc::make_mut(items);
        for item in more {
            extent.add(None, &item);
            items.push(item);
            if extent.weight > MAX_WEIGHT || budget::overrun().is_some() {
                break;
            }
        }
        self.within_limits()
    }

    fn depth(&self) -> u16 {
        if let Self::Array(_, it) | Self::Object(_, it) = self { it.depth } else { 0 }
    }

    /// About the bytes that it takes.
    pub(super) fn weight(&self) -> u32 {
        match self {
            Self::Array(_, extent) | Self::Object(_, extent) => extent.weight,
            Self::Text(text) => VALUE_WEIGHT + text_weight(text),
            _ => VALUE_WEIGHT,
        }
    }

    /// Call this on an array or object that has grown.
    pub(super) fn within_limits(self) -> Self {
        if self.weight() > MAX_WEIGHT {
            budget::note_too_large();
            Self::Null
        } else if self.depth() > MAX_DEPTH {
            Self::text("<skipped: too deep>")
        } else {
            self
        }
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
        Self::Array(Rc::default(), Extent::EMPTY).with_items(items)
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
    text: String => Self::text(&text),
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

//! Indexing, slicing and updating: what jaq asks of a value.

use std::mem;
use std::ops::Range;
use std::rc::Rc;

use jaq_core::box_iter::{BoxIter, box_once};
use jaq_core::path::Opt;
use jaq_core::{ValT, ValX, val};

use super::arithmetic::within;
use super::budget;
use super::json::{Answer, Error, Extent, Json, MAX_WEIGHT, Object};

impl Json {
    fn cannot_index(&self, index: &Self) -> Error {
        let key = if let Self::Text(_) = index { format!(" {index}") } else { String::new() };
        Error::str(format!("Cannot index {} with {}{key}", self.kind(), index.kind()))
    }

    fn cannot_iterate(&self) -> Error {
        Error::str(format!("Cannot iterate over {}", self.described()))
    }

    fn count(&self) -> u64 {
        match self {
            Self::Array(items, _) => items.len() as u64,
            Self::Object(object, _) => object.len() as u64,
            _ => 0,
        }
    }

    fn as_slice_bounds(&self) -> Option<val::Range<&Self>> {
        let Self::Object(bounds, _) = self else { return None };
        Some(Some(bounds.get("start")?)..Some(bounds.get("end")?))
    }

    /// Where `part` stands in this string or array.
    pub(super) fn indices(&self, part: &Self) -> Answer {
        fn starts<T: PartialEq>(whole: &[T], part: &[T]) -> Json {
            let fits = |at: &usize| !part.is_empty() && whole[*at..].starts_with(part);
            (0..whole.len()).filter(fits).map(Json::from).collect()
        }
        let chars = |text: &str| text.chars().collect::<Vec<_>>();
        Ok(match (self, part) {
            (Self::Null, _) => Self::Null,
            (Self::Text(whole), Self::Text(part)) => starts(&chars(whole), &chars(part)),
            (Self::Array(whole, _), Self::Array(part, _)) => starts(whole, part),
            (Self::Array(whole, _), item) => starts(whole, std::slice::from_ref(item)),
            _ => return Err(self.cannot_index(part)),
        })
    }
}

/// An index counted from the start; it is negative if it lies before.
fn absolute(index: f64, length: usize) -> f64 {
    if index < 0.0 { index + length as f64 } else { index }
}

fn span(range: val::Range<&Json>, length: usize) -> Answer<Range<usize>> {
    let bound = |bound: Option<&Json>, usual: usize| match bound {
        None | Some(Json::Null) => Ok(usual as f64),
        Some(Json::Number(index)) => Ok(absolute(*index, length).clamp(0.0, length as f64)),
        _ => Err(Error::str("Start and end indices of an array slice must be numbers")),
    };
    let start = bound(range.start, 0)? as usize;
    Ok(start..start.max(bound(range.end, length)?.ceil() as usize))
}

impl ValT for Json {
    fn from_num(text: &str) -> Answer {
        text.parse().map(Self::Number).map_err(Error::str)
    }

    fn from_map<I: IntoIterator<Item = (Self, Self)>>(entries: I) -> Answer {
        let entry = |(key, value): (Self, Self)| match key {
            Self::Text(key) => Ok((key, value)),
            _ => Err(Error::str(format!("Cannot use {} as object key", key.described()))),
        };
        entries.into_iter().map(entry).collect::<Answer<Vec<_>>>().map(Self::object)
    }

    fn key_values(self) -> BoxIter<'static, Answer<(Self, Self)>> {
        if let Err(error) = budget::visit(self.count()) {
            return box_once(Err(error));
        }
        match self {
            Self::Array(items, _) => Box::new(
                Rc::unwrap_or_clone(items)
                    .into_iter()
                    .enumerate()
                    .map(|(at, it)| Ok((at.into(), it))),
            ),
            Self::Object(object, _) => Box::new(
                Rc::unwrap_or_clone(object).into_iter().map(|(key, it)| Ok((Self::Text(key), it))),
            ),
            _ => box_once(Err(self.cannot_iterate())),
        }
    }

    fn values(self) -> Box<dyn Iterator<Item = Answer>> {
        Box::new(self.key_values().map(|entry| entry.map(|(_, value)| value)))
    }

    fn index(self, index: &Self) -> Answer {
        if let Some(bounds) = index.as_slice_bounds() {
            return self.range(bounds);
        }
        let found = match (&self, index) {
            (Self::Null, Self::Text(_) | Self::Number(_) | Self::Null) => None,
            (Self::Object(object, _), Self::Text(key)) => object.get(key),
            (Self::Array(items, _), Self::Number(at)) => Some(absolute(*at, items.len()))
                .filter(|at| *at >= 0.0)
                .and_then(|at| items.get(at as usize)),
            (Self::Array(..), Self::Array(..)) => return self.indices(index),
            _ => return Err(self.cannot_index(index)),
        };
        Ok(found.cloned().unwrap_or_default())
    }

    fn range(self, range: val::Range<&Self>) -> Answer {
        match &self {
            Self::Null => Ok(self),
            Self::Array(items, _) => Ok(items[span(range, items.len())?].iter().cloned().collect()),
            Self::Text(text) => {
                let span = span(range, text.chars().count())?;
                Ok(text.chars().skip(span.start).take(span.len()).collect::<String>().into())
            }
            _ => Err(Error::str(format!("Cannot index {} with object", self.kind()))),
        }
    }

    fn map_values<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        opt: Opt,
        update: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        match self {
            Self::Array(items, _) => {
                Rc::unwrap_or_clone(items).into_iter().filter_map(|it| update(it).next()).collect()
            }
            Self::Object(object, _) => {
                let entry = |(key, value)| Some(update(value).next()?.map(|value| (key, value)));
                let mut entries = Rc::unwrap_or_clone(object).into_iter().filter_map(entry);
                let add = |updated: Self, entry: Result<_, _>| Ok(updated.with_entries([entry?]));
                entries.try_fold(Self::object(Object::new()), add)
            }
            _ => opt.fail(self, |value| value.cannot_iterate().into()),
        }
    }

    fn map_index<'a, I: Iterator<Item = ValX<'a, Self>>>(
        mut self,
        index: &Self,
        opt: Opt,
        update: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        if let Some(bounds) = index.as_slice_bounds() {
            return self.map_range(bounds, opt, update);
        }
        let old = match (&mut self, index) {
            (Self::Null, Self::Text(_) | Self::Number(_)) => None,
            (Self::Object(object, _), Self::Text(key)) => Rc::make_mut(object).get_mut(key),
            (Self::Array(items, _), Self::Number(at)) => {
                let at = absolute(*at, items.len());
                Rc::make_mut(items).get_mut(at as usize).filter(|_| at >= 0.0)
            }
            _ => return opt.fail(self, |value| value.cannot_index(index).into()),
        };
        let old = old.map(mem::take).unwrap_or_default();
        if let Self::Array(_, extent) | Self::Object(_, extent) = &mut self {
            extent.add(None, &Self::Null);
            extent.remove(None, &old);
        }
        let new = update(old).next().transpose()?;
        match (&self, index) {
            (Self::Null, _) if new.is_none() => return Ok(self),
            (Self::Null, Self::Text(_)) => self = Self::object(Object::new()),
            (Self::Null, _) => self = Self::from_iter([]),
            _ => {}
        }
        match (&mut self, index, new) {
            (Self::Object(..), Self::Text(key), Some(new)) => {
                return Ok(self.with_entries([(key.clone(), new)]));
            }
            (Self::Object(object, extent), Self::Text(key), None) => {
                Rc::make_mut(object).shift_remove(key).inspect(|old| extent.remove(Some(key), old));
            }
            (Self::Array(items, extent), Self::Number(at), new) => {
                put(Rc::make_mut(items), extent, *at, new)?
            }
            _ => {}
        }
        Ok(self.within_limits())
    }

    fn map_range<'a, I: Iterator<Item = ValX<'a, Self>>>(
        self,
        range: val::Range<&Self>,
        opt: Opt,
        update: impl Fn(Self) -> I,
    ) -> ValX<'a, Self> {
        let items = match &self {
            Self::Null => &[][..],
            Self::Array(items, _) => items,
            _ => {
                return opt
                    .fail(self, |value| value.refusal("cannot be updated by a slice").into());
            }
        };
        let span = span(range, items.len())?;
        let new = update(items[span.clone()].iter().cloned().collect()).next().transpose()?;
        let new = new.as_ref().map_or(Ok(&[][..]), Self::items)?;
        Ok([&items[..span.start], new, &items[span.end..]].concat().into_iter().collect())
    }

    fn as_bool(&self) -> bool {
        !matches!(self, Self::Null | Self::Bool(false))
    }

    fn into_string(self) -> Self {
        self.raw().into()
    }
}

/// Sets or removes an item. An array grows with nulls to reach it.
fn put(items: &mut Vec<Json>, extent: &mut Extent, index: f64, new: Option<Json>) -> Answer<()> {
    let at = absolute(index, items.len());
    match new {
        None if at >= 0.0 && at < items.len() as f64 => {
            extent.remove(None, &items.remove(at as usize))
        }
        None => {}
        Some(_) if at < 0.0 => return Err(Error::str("Out of bounds negative array index")),
        Some(new) => {
            within(at, (MAX_WEIGHT / Json::Null.weight()) as usize)?;
            while items.len() <= at as usize {
                extent.add(None, &Json::Null);
                items.push(Json::Null);
            }
            extent.add(None, &new);
            extent.remove(None, &mem::replace(&mut items[at as usize], new));
        }
    }
    Ok(())
}

impl jaq_std::ValT for Json {
    fn into_seq<S: FromIterator<Self>>(self) -> Result<S, Self> {
        if let Self::Array(items, _) = self {
            Ok(S::from_iter(Rc::unwrap_or_clone(items)))
        } else {
            Err(self)
        }
    }

    fn is_int(&self) -> bool {
        self.as_f64().is_some_and(|number| number.fract() == 0.0)
    }

    fn as_isize(&self) -> Option<isize> {
        // No wider than on wasm.
        self.as_f64().map(|number| number as i32 as isize)
    }

    fn as_f64(&self) -> Option<f64> {
        if let Self::Number(number) = self { Some(*number) } else { None }
    }

    fn is_utf8_str(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    fn as_bytes(&self) -> Option<&[u8]> {
        if let Self::Text(text) = self { Some(text.as_bytes()) } else { None }
    }

    fn as_sub_str(&self, part: &[u8]) -> Self {
        Self::text(&String::from_utf8_lossy(part))
    }

    fn from_utf8_bytes(bytes: impl AsRef<[u8]> + Send + 'static) -> Self {
        Self::text(&String::from_utf8_lossy(bytes.as_ref()))
    }
}

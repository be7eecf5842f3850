//! jq's operators.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};
use std::rc::Rc;

use kdrill_shell::limits;

use super::budget::{self, TOO_LARGE};
use super::json::{Answer, Error, Json};

pub(super) fn within(size: f64, limit: usize) -> Answer<()> {
    if size > limit as f64 { Err(Error::str(TOO_LARGE)) } else { Ok(()) }
}

fn cannot(left: &Json, right: &Json, be: &str) -> Answer {
    Err(left.refusal(&format!("and {} cannot be {be}", right.described())))
}

impl Add for Json {
    type Output = Answer;

    fn add(self, other: Self) -> Answer {
        Ok(match (self, other) {
            (Self::Null, value) | (value, Self::Null) => value,
            (Self::Number(a), Self::Number(b)) => (a + b).into(),
            (Self::Text(a), Self::Text(b)) => {
                within((a.len() + b.len()) as f64, limits::FILE_SIZE)?;
                [a, b].concat().into()
            }
            (a @ Self::Array(..), Self::Array(b, _)) => a.with_items(b.iter().cloned()),
            (a @ Self::Object(..), Self::Object(b, _)) => a.with_entries(Rc::unwrap_or_clone(b)),
            (a, b) => return cannot(&a, &b, "added"),
        })
    }
}

impl Sub for Json {
    type Output = Answer;

    fn sub(self, other: Self) -> Answer {
        match (&self, &other) {
            (Self::Number(a), Self::Number(b)) => Ok((a - b).into()),
            (Self::Array(a, _), Self::Array(b, _)) => {
                budget::visit(a.len() as u64 * b.len() as u64 / 16)?;
                Ok(a.iter().filter(|it| !b.contains(it)).cloned().collect())
            }
            _ => cannot(&self, &other, "subtracted"),
        }
    }
}

impl Mul for Json {
    type Output = Answer;

    fn mul(self, other: Self) -> Answer {
        Ok(match (self, other) {
            (Self::Number(a), Self::Number(b)) => (a * b).into(),
            (Self::Text(text), Self::Number(count)) | (Self::Number(count), Self::Text(text)) => {
                within(text.len() as f64 * count, limits::FILE_SIZE)?;
                if count > 0.0 { text.repeat((count as usize).max(1)).into() } else { Self::Null }
            }
            (Self::Object(a, extent), Self::Object(b, _)) => {
                let merge = |(key, new): (Rc<str>, Self)| match (a.get(&key), &new) {
                    (Some(old @ Self::Object(..)), Self::Object(..)) => {
                        Ok((key, (old.clone() * new)?))
                    }
                    _ => Ok((key, new)),
                };
                let merged = Rc::unwrap_or_clone(b).into_iter().map(merge);
                let merged = merged.collect::<Answer<Vec<_>>>()?;
                Self::Object(a, extent).with_entries(merged)
            }
            (a, b) => return cannot(&a, &b, "multiplied"),
        })
    }
}

impl Div for Json {
    type Output = Answer;

    fn div(self, other: Self) -> Answer {
        match (&self, &other) {
            (Self::Number(_), Self::Number(0.0)) => {
                cannot(&self, &other, "divided because the divisor is zero")
            }
            (Self::Number(a), Self::Number(b)) => Ok((a / b).into()),
            (Self::Text(a), Self::Text(b)) if a.is_empty() || b.is_empty() => {
                Ok(a.split_inclusive(|_| true).map(Self::text).collect())
            }
            (Self::Text(a), Self::Text(b)) => Ok(a.split(&**b).map(Self::text).collect()),
            _ => cannot(&self, &other, "divided"),
        }
    }
}

impl Rem for Json {
    type Output = Answer;

    fn rem(self, other: Self) -> Answer {
        let (Self::Number(a), Self::Number(b)) = (&self, &other) else {
            return cannot(&self, &other, "divided (remainder)");
        };
        match *b as i64 {
            0 => cannot(&self, &other, "divided (remainder) because the divisor is zero"),
            divisor => Ok(Self::Number((*a as i64).wrapping_rem(divisor) as f64)),
        }
    }
}

impl Neg for Json {
    type Output = Answer;

    fn neg(self) -> Answer {
        if let Self::Number(number) = self {
            Ok((-number).into())
        } else {
            Err(self.refusal("cannot be negated"))
        }
    }
}

//! jq's operators.

use std::ops::{Add, Div, Mul, Neg, Rem, Sub};
use std::rc::Rc;

use kdrill_shell::limits;

use super::json::{Answer, Error, Json};

pub(super) const MAX_ITEMS: usize = 4_000_000;

pub(super) fn within(size: f64, limit: usize) -> Answer<()> {
    if size > limit as f64 { Err(Error::str("the result is too large")) } else { Ok(()) }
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
            (Self::Array(mut a, depth), Self::Array(b, other_depth)) => {
                within((a.len() + b.len()) as f64, MAX_ITEMS)?;
                Rc::make_mut(&mut a).extend(Rc::unwrap_or_clone(b));
                Self::Array(a, depth.max(other_depth))
            }
            (Self::Object(mut a, depth), Self::Object(b, other_depth)) => {
                Rc::make_mut(&mut a).extend(Rc::unwrap_or_clone(b));
                Self::Object(a, depth.max(other_depth))
            }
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
            (Self::Object(mut a, depth), Self::Object(b, other_depth)) => {
                for (key, new) in Rc::unwrap_or_clone(b) {
                    let old = Rc::make_mut(&mut a).entry(key).or_default();
                    let merges = matches!((&*old, &new), (Self::Object(..), Self::Object(..)));
                    *old = if merges { (std::mem::take(old) * new)? } else { new };
                }
                Self::Object(a, depth.max(other_depth))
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

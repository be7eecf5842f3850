//! Filters for text.

pub(super) mod base64;
pub(super) mod cat;
pub(super) mod cmp;
pub(super) mod column;
pub(super) mod comm;
pub(super) mod cut;
pub(super) mod diff;
pub(super) mod grep;
pub(super) mod head;
pub(super) mod join;
pub(super) mod nl;
pub(super) mod paste;
mod portion;
pub(super) mod rev;
pub(super) mod seq;
pub(super) mod shuf;
pub(super) mod sort;
pub(super) mod split;
pub(super) mod tac;
pub(super) mod tail;
pub(super) mod tee;
pub(super) mod tr;
pub(super) mod uniq;
pub(super) mod wc;
pub(super) mod yes;

//! The released names of public items that have been renamed.

#[deprecated(note = "renamed to `RegistrationState`")]
pub type Standing = crate::RegistrationState;

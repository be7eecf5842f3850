//! A saved session as text for a URL's fragment: `VERSION.LENGTH.DATA`.
//!
//! The data is the session, compressed by zlib and written in URL-safe base64. The length tells a
//! link that was cut off from one that was damaged, which zlib's checksum catches.

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use miniz_oxide::deflate::compress_to_vec_zlib;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_zlib_with_limit};

use super::saved::{VERSION, check_version};
use crate::Error;

/// Browsers take far more, but chat and mail programs do not.
const MAX_DATA_CHARACTERS: usize = 16_000;
const MAX_UNPACKED_BYTES: usize = 4_000_000;
const BEST_COMPRESSION: u8 = 9;

pub(crate) fn pack(saved: &str) -> Result<String, Error> {
    if saved.len() > MAX_UNPACKED_BYTES {
        return Err(Error::LinkTooLong);
    }
    let data = URL_SAFE_NO_PAD.encode(compress_to_vec_zlib(saved.as_bytes(), BEST_COMPRESSION));
    if data.len() > MAX_DATA_CHARACTERS {
        return Err(Error::LinkTooLong);
    }
    Ok(format!("{VERSION}.{}.{data}", data.len()))
}

pub(crate) fn unpack(link: &str) -> Result<String, Error> {
    let fragment = link.split_once('#').map_or(link, |(_, fragment)| fragment);
    let (version, rest) = fragment.trim().split_once('.').ok_or(Error::LinkDamaged)?;
    check_version(version.parse().map_err(|_| Error::LinkDamaged)?)?;
    let (length, data) = rest.split_once('.').unwrap_or((rest, ""));
    let expected = length.parse().map_err(|_| Error::LinkDamaged)?;
    // What follows the data is ignored: a link at the end of a sentence often takes its full stop.
    let data = (data.as_bytes().get(..expected))
        .ok_or(Error::LinkCutOff { found: data.len(), expected })?;
    let packed = URL_SAFE_NO_PAD.decode(data).map_err(|_| Error::LinkDamaged)?;
    let saved = decompress_to_vec_zlib_with_limit(&packed, MAX_UNPACKED_BYTES).map_err(
        |error| match error.status {
            TINFLStatus::HasMoreOutput => Error::TooLarge,
            _ => Error::LinkDamaged,
        },
    )?;
    String::from_utf8(saved).map_err(|_| Error::LinkDamaged)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_that_unpacks_past_the_limit_is_refused() {
        let packed = compress_to_vec_zlib(&vec![b' '; MAX_UNPACKED_BYTES + 1], 1);
        let data = URL_SAFE_NO_PAD.encode(packed);
        assert_eq!(unpack(&format!("1.{}.{data}", data.len())), Err(Error::TooLarge));
    }

    #[test]
    fn a_full_stop_after_a_link_is_ignored() {
        assert_eq!(unpack(&(pack("work").unwrap() + ".")).unwrap(), "work");
    }
}

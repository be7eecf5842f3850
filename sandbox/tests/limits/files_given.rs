//! Scripts, cluster files and links that ask for too much.

use std::io::Write;
use std::process::Stdio;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;
use kdrill::{Error, Sandbox};
use miniz_oxide::deflate::core::{CompressorOxide, TDEFLFlush, compress};

#[test]
fn a_file_is_refused_with_its_reason() {
    let topic = "version = 1\nbroker = [{ id = 1 }]\n\
                 topic = [{ name = 'a', partitions = 2000000000, replication_factor = 1 }]";
    let cases = [
        (&[][..], "(".repeat(100_000), "nested more than"),
        (&[], ":;".repeat(300_000), "longer than the limit"),
        (&["--cluster"], topic.to_owned(), "partitions"),
        (&["--cluster"], format!("version = {}", "[".repeat(100_000)), "recurs"),
        (&["--import"], format!(r#"{{"partitions":{}"#, "[".repeat(100_000)), "cannot be used"),
    ];
    for (options, text, message) in cases {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        file.write_all(text.as_bytes()).unwrap();
        let arguments = [options, &[file.path().to_str().unwrap()]].concat();
        let output = crate::capped(&arguments, Stdio::null());
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(stderr.contains(message), "{text:.60}\n{stderr:.300}");
        assert_eq!(output.status.code(), Some(2), "{text:.60}");
    }
}

#[test]
fn a_link_that_unpacks_to_gigabytes_is_refused() {
    const ZLIB_HEADER: [u8; 2] = [0x78, 0x9c];
    const PROBES_WITHOUT_HEADER: u32 = 1;
    // After a full flush a block stands alone, so it can be repeated.
    let (mut compressor, mut block) =
        (CompressorOxide::new(PROBES_WITHOUT_HEADER), vec![0; 20_000]);
    let (_, read, length) =
        compress(&mut compressor, &vec![b' '; 1 << 20], &mut block, TDEFLFlush::Full);
    assert_eq!(read, 1 << 20);
    let data = URL_SAFE_NO_PAD.encode([&ZLIB_HEADER, &*block[..length].repeat(3000)].concat());
    let opened = Sandbox::open_link(&format!("1.{}.{data}", data.len()));
    assert_eq!(opened.err(), Some(Error::TooLarge));
}

//! Reads a zip archive from front to back.
//!
//! Libraries go by the directory at its end, which a pipe cannot reach and a cut download lacks.

use std::io;
use std::io::Read;

use flate2::CrcReader;
use flate2::bufread::DeflateDecoder;

use super::stream::PeekableStream;

pub const ENTRY: &[u8] = b"PK\x03\x04";
const DESCRIPTOR: &[u8] = b"PK\x07\x08";
const DIRECTORY: &[u8] = b"PK\x01\x02";
const MAX_ENTRIES: usize = 100_000;
const STORED: u64 = 0;
const DEFLATED: u64 = 8;

/// Calls `visit` with the name and the contents of each entry.
pub fn entries(
    input: &mut PeekableStream,
    visit: &mut dyn FnMut(&str, &mut PeekableStream) -> io::Result<()>,
) -> io::Result<()> {
    let (guard, depth) = (input.guard, input.depth + 1);
    for _ in 0..=MAX_ENTRIES {
        match input.peek(4)? {
            next if next.starts_with(ENTRY) => {}
            next if next.starts_with(DIRECTORY) => return Ok(()),
            _ => return Err(io::ErrorKind::UnexpectedEof.into()),
        }
        let header = input.array::<30>()?;
        let field = |at: usize, width: usize| number(&header[at..at + width]);
        let (is_encrypted, size_follows) = (field(6, 2) & 1 != 0, field(6, 2) & 8 != 0);
        let [mut name, mut extra] = [26, 28].map(|at| vec![0; field(at, 2) as usize]);
        input.read_exact(&mut name)?;
        input.read_exact(&mut extra)?;
        let wide_size = wide_packed_size(&extra);
        let size = wide_size.filter(|_| field(18, 4) == 0xffff_ffff).unwrap_or(field(18, 4));
        let contents: Box<dyn Read> = match field(8, 2) {
            _ if is_encrypted => return Err(guard.refuse("it is an encrypted zip archive")),
            DEFLATED => Box::new(DeflateDecoder::new(&mut *input)),
            STORED if size > 0 || !size_follows || is_descriptor(input.peek(4)?) => {
                Box::new((&mut *input).take(size))
            }
            _ => return Err(guard.refuse("it is an unusual kind of zip archive; unpack it first")),
        };
        let mut checked = CrcReader::new(contents);
        let mut entry = PeekableStream::new(&mut checked, guard, depth);
        visit(&String::from_utf8_lossy(&name), &mut entry)?;
        entry.skip(u64::MAX)?;
        drop(entry);
        let (found, mut stated) = (checked.crc().sum(), field(14, 4) as u32);
        drop(checked);
        if size_follows {
            stated = read_descriptor(input)?;
        }
        if found != stated {
            return Err(io::Error::other("its checksum is wrong"));
        }
    }
    Err(guard.refuse("it has more than the limit of 100,000 entries"))
}

fn is_descriptor(next: &[u8]) -> bool {
    next.starts_with(DESCRIPTOR)
}

/// Returns the entry's checksum. Nothing says reliably how wide the sizes after it are.
fn read_descriptor(input: &mut PeekableStream) -> io::Result<u32> {
    if is_descriptor(input.peek(4)?) {
        input.skip(4)?;
    }
    let checksum = u32::from_le_bytes(input.array()?);
    input.skip(8)?;
    let next = input.peek(4)?;
    if !next.starts_with(ENTRY) && !next.starts_with(DIRECTORY) {
        input.skip(8)?;
    }
    Ok(checksum)
}

/// Reads the packed size from the zip64 field, if there is one.
fn wide_packed_size(mut extra: &[u8]) -> Option<u64> {
    while number(extra.get(..2)?) != 1 {
        extra = extra.get(4 + number(extra.get(2..4)?) as usize..)?;
    }
    extra.get(12..20).map(number)
}

fn number(bytes: &[u8]) -> u64 {
    bytes.iter().rfold(0, |sum, &byte| sum << 8 | u64::from(byte))
}

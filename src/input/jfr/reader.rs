//! The format's primitive values.

use std::borrow::Cow;

use super::damage::{Damage, Decoded};

const CUT: Damage = Damage("a value runs past the end of its record");
const TOP_BITS: u64 = 0x8080_8080_8080_8080;

/// A string as it is stored, before any decoding.
pub enum RawText<'a> {
    Null,
    Pooled(u64),
    Utf8(&'a [u8]),
    Latin1(&'a [u8]),
    Utf16 { units: usize, at: Reader<'a> },
}

impl<'a> RawText<'a> {
    /// The text, unless it is null or stands in the string pool.
    pub fn inline(self) -> Decoded<Option<Cow<'a, str>>> {
        Ok(match self {
            Self::Null | Self::Pooled(_) => None,
            // HotSpot writes modified UTF-8, and other producers the standard kind.
            Self::Utf8(bytes) => Some(simd_cesu8::mutf8::decode_lossy(bytes)),
            Self::Latin1(bytes) => Some(bytes.iter().copied().map(char::from).collect()),
            Self::Utf16 { units, mut at } => {
                let units = (0..units).map(|_| Ok(at.var()? as u16));
                Some(String::from_utf16_lossy(&units.collect::<Decoded<Vec<_>>>()?).into())
            }
        })
    }
}

/// A position in a chunk. The bytes start where the chunk does, so positions are chunk offsets.
#[derive(Clone, Copy)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    /// `bytes` and what follows them, so that a word can be loaded at the end of a record too.
    beyond: &'a [u8],
    pub position: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8], position: usize) -> Self {
        Self { bytes, beyond: bytes, position }
    }

    /// Reads the record at `offset`, and returns its type id and a reader confined to its payload.
    #[inline(always)]
    pub fn record(bytes: &'a [u8], offset: usize) -> Decoded<(u64, Self)> {
        // Nearly every record has a size of one byte, and a type id of one or two.
        if let Some(&[size @ 3..0x80, low, high]) = bytes.get(offset..offset.wrapping_add(3))
            && low & high < 0x80
            && let Some(own) = bytes.get(..offset + usize::from(size))
        {
            let is_long = low >> 7;
            let type_id = u64::from(low & 0x7f) | u64::from(high * is_long) << 7;
            let position = offset + 2 + usize::from(is_long);
            return Ok((type_id, Self { bytes: own, beyond: bytes, position }));
        }
        std::hint::cold_path();
        let mut reader = Self::new(bytes, offset);
        let (size, type_id) = (reader.var()? as usize, reader.var()?);
        match bytes.get(..offset.saturating_add(size)) {
            Some(bytes) if bytes.len() >= reader.position => {
                Ok((type_id, Self { bytes, ..reader }))
            }
            _ => Err(Damage("a record has an impossible size")),
        }
    }

    pub fn end(&self) -> usize {
        self.bytes.len()
    }

    pub fn rest(&self) -> &'a [u8] {
        self.bytes.get(self.position..).unwrap_or_default()
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Decoded<u8> {
        let byte = *self.bytes.get(self.position).ok_or(CUT)?;
        self.position += 1;
        Ok(byte)
    }

    #[inline]
    pub fn take(&mut self, length: usize) -> Decoded<&'a [u8]> {
        let taken = self.rest().get(..length).ok_or(CUT)?;
        self.position += length;
        Ok(taken)
    }

    pub fn array<const N: usize>(&mut self) -> Decoded<[u8; N]> {
        let taken = *self.rest().first_chunk().ok_or(CUT)?;
        self.position += N;
        Ok(taken)
    }

    /// A compressed integer: seven bits from each of eight bytes, then all eight of a ninth.
    #[inline(always)]
    pub fn var(&mut self) -> Decoded<u64> {
        let first = self.byte()?;
        if first < 0x80 {
            return Ok(first.into());
        }
        // Lengths vary from one value to the next, so a branch for each byte would be mispredicted.
        if let Some(word) = self.beyond[self.position - 1..].first_chunk() {
            let word = u64::from_le_bytes(*word);
            let ends = !word & TOP_BITS;
            let position = self.position + ends.trailing_zeros() as usize / 8;
            if ends != 0 && position <= self.bytes.len() {
                self.position = position;
                let bits = word & (ends ^ (ends - 1)) & !TOP_BITS;
                let bits = (bits & 0x007f_007f_007f_007f) | (bits & 0x7f00_7f00_7f00_7f00) >> 1;
                let bits = (bits & 0x0000_3fff_0000_3fff) | (bits & 0x3fff_0000_3fff_0000) >> 2;
                return Ok((bits & 0x0fff_ffff) | (bits >> 32) << 28);
            }
        }
        self.long_var(first)
    }

    #[inline(always)]
    fn long_var(&mut self, first: u8) -> Decoded<u64> {
        let mut value = u64::from(first & 0x7f);
        for shift in [7, 14, 21, 28, 35, 42, 49] {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
        }
        Ok(value | u64::from(self.byte()?) << 56)
    }

    /// The bytes of the next `count` compressed integers, and how many they are, if that is at most
    /// 16. The answer is wrong if one of them has a ninth byte.
    #[inline(always)]
    pub fn peek_vars(&self, count: usize) -> Option<([u64; 2], usize)> {
        let word = u128::from_le_bytes(*self.rest().first_chunk()?);
        let mut ends = !word & (u128::from(TOP_BITS) << 64 | u128::from(TOP_BITS));
        for _ in 1..count {
            ends &= ends.wrapping_sub(1);
        }
        let own = word & (ends ^ ends.checked_sub(1)?);
        Some(([own as u64, (own >> 64) as u64], ends.trailing_zeros() as usize / 8 + 1))
    }

    /// The length of something whose items take at least a byte each.
    #[inline]
    pub fn count(&mut self) -> Decoded<usize> {
        let count = self.var()?;
        if count > self.rest().len() as u64 {
            return Err(Damage("a count is larger than its record"));
        }
        Ok(count as usize)
    }

    /// Skips `count` compressed integers by counting their last bytes, eight bytes at a time.
    /// Stack traces, which are most of many files, are nothing but such integers.
    pub fn skip_vars(&mut self, mut count: usize) -> Decoded<()> {
        while count > 0 {
            let mut previous_ends = 1 << 63;
            for word in self.rest().as_chunks::<8>().0 {
                let ends = !u64::from_le_bytes(*word) & TOP_BITS;
                let found = ((ends >> 7).wrapping_mul(0x0101_0101_0101_0101) >> 56) as usize;
                // After eight continued bytes the ninth ends the number whatever its top bit.
                let has_ninth_byte = (ends.wrapping_sub(1) & !ends) >= previous_ends;
                if found >= count || has_ninth_byte {
                    break;
                }
                count -= found;
                self.position += 8;
                previous_ends = ends;
            }
            self.position -= previous_ends.leading_zeros() as usize / 8;
            for _ in 0..count.min(8) {
                self.var()?;
                count -= 1;
            }
        }
        Ok(())
    }

    #[inline]
    pub fn text(&mut self) -> Decoded<RawText<'a>> {
        Ok(match self.byte()? {
            0 => RawText::Null,
            1 => RawText::Utf8(&[]),
            2 => RawText::Pooled(self.var()?),
            tag @ (3 | 5) => {
                let length = self.count()?;
                let bytes = self.take(length)?;
                if tag == 3 { RawText::Utf8(bytes) } else { RawText::Latin1(bytes) }
            }
            4 => {
                let units = self.count()?;
                let at = *self;
                self.skip_vars(units)?;
                RawText::Utf16 { units, at }
            }
            _ => return Err(Damage("a string has an unknown encoding")),
        })
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    fn var(bytes: &[u8]) -> u64 {
        Reader::new(bytes, 0).var().unwrap()
    }

    fn text(bytes: &[u8]) -> String {
        Reader::new(bytes, 0).text().unwrap().inline().unwrap().unwrap().into_owned()
    }

    #[test]
    fn integers_may_be_padded_or_use_a_whole_ninth_byte() {
        assert_eq!(var(&[0xbe, 0x80, 0x80, 0x00]), 62);
        assert_eq!(var(&[0xff, 0xff, 0xff, 0xff, 0x0f]) as i32, -1);
        assert_eq!(var(&[0xff; 9]) as i64, -1);
        assert_eq!(var(&[0x80; 9]) as i64, i64::MIN);
        assert!(Reader::new(&[0x80; 8], 0).var().is_err());
    }

    #[test]
    fn strings_decode_from_every_encoding() {
        assert_eq!(text(&[1]), "");
        assert_eq!(text(&[3, 8, 0xc0, 0x80, 0xed, 0xa0, 0xbd, 0xed, 0xb8, 0x80]), "\0😀");
        assert_eq!(text(&[3, 4, 0xf0, 0x9f, 0x98, 0x80]), "😀");
        assert_eq!(text(&[4, 2, b'Z', 0xeb, 0x01]), "Zë");
        assert_eq!(text(&[5, 2, b'Z', 0xeb]), "Zë");
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_peek_holds_the_bytes_that_reading_takes(
            bytes in prop::collection::vec(prop_oneof![0..0x80u8, 0x80..=0xffu8], 16..40),
        ) {
            prop_assume!(!bytes.windows(8).any(|run| run.iter().all(|&byte| byte >= 0x80)));
            let mut reader = Reader::new(&bytes, 0);
            let peeked = reader.peek_vars(4).map(|(words, length)| (words.map(u64::to_le_bytes).concat(), length));
            let length = reader.skip_vars(4).ok().map(|()| reader.position).filter(|&it| it <= 16);
            prop_assert_eq!(peeked, length.map(|it| ([&bytes[..it], &[0; 16][it..]].concat(), it)));
        }

        #[test]
        fn skipping_integers_ends_where_reading_them_does(
            bytes in prop::collection::vec(prop_oneof![1 => 0..0x80u8, 3 => 0x80..=0xffu8], 0..300),
            count in 0..80usize,
        ) {
            let (mut read, mut skipped) = (Reader::new(&bytes, 0), Reader::new(&bytes, 0));
            let expected = (0..count).try_for_each(|_| read.var().map(drop)).map(|()| read.position);
            prop_assert_eq!(skipped.skip_vars(count).map(|()| skipped.position), expected);
        }
    }
}

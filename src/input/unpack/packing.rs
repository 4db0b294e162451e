//! The kinds of archive, by their first bytes.

use super::zip;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Packing {
    Gzip,
    Zip,
    Lz4,
    Zstd,
    /// A frame that LZ4 and zstd both ignore.
    Skippable,
}

impl Packing {
    pub fn of(start: &[u8]) -> Option<Self> {
        Some(match start {
            [0x1f, 0x8b, ..] => Self::Gzip,
            [0x04, 0x22, 0x4d, 0x18, ..] | [0x02, 0x21, 0x4c, 0x18, ..] => Self::Lz4,
            [0x28, 0xb5, 0x2f, 0xfd, ..] => Self::Zstd,
            [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => Self::Skippable,
            _ if start.starts_with(zip::ENTRY) => Self::Zip,
            _ => return None,
        })
    }

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Gzip => "gzip",
            Self::Zip => "zip",
            Self::Lz4 => "LZ4",
            Self::Zstd | Self::Skippable => "zstd",
        }
    }
}

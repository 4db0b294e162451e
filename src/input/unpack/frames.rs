//! Reads gzip members and LZ4 and zstd frames, one after another, as one stream.

use std::io;
use std::io::Read;

use flate2::bufread::GzDecoder;
use ruzstd::decoding::{BlockDecodingStrategy, FrameDecoder, StreamingDecoder};

use super::packing::Packing;
use super::stream::PeekableStream;

pub struct Frames<'i, 'a>(Option<Decompressor<'i, 'a>>);

enum Decompressor<'i, 'a> {
    Gzip(GzDecoder<&'i mut PeekableStream<'a>>),
    Lz4(lz4_flex::frame::FrameDecoder<&'i mut PeekableStream<'a>>),
    Zstd(Box<StreamingDecoder<&'i mut PeekableStream<'a>, FrameDecoder>>),
    /// What a broken zstd frame had held back, and then its error.
    Broken(io::Cursor<Vec<u8>>, io::Error),
    Plain(&'i mut PeekableStream<'a>),
}

impl<'i, 'a> Frames<'i, 'a> {
    pub fn new(input: &'i mut PeekableStream<'a>) -> io::Result<Self> {
        Ok(Self(Some(loop {
            break match Packing::of(input.peek(4)?) {
                Some(Packing::Gzip) => Decompressor::Gzip(GzDecoder::new(input)),
                Some(Packing::Lz4) => Decompressor::Lz4(lz4_flex::frame::FrameDecoder::new(input)),
                Some(Packing::Zstd) => Decompressor::Zstd(
                    StreamingDecoder::new(input).map_err(io::Error::other)?.into(),
                ),
                Some(Packing::Skippable) => {
                    let [_, _, _, _, size @ ..] = input.array::<8>()?;
                    input.skip(u32::from_le_bytes(size).into())?;
                    continue;
                }
                Some(Packing::Zip) | None => Decompressor::Plain(input),
            };
        })))
    }
}

impl Read for Frames<'_, '_> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        loop {
            let read = match &mut self.0 {
                None => return Ok(0),
                Some(Decompressor::Plain(input)) => return input.read(out),
                Some(Decompressor::Gzip(decoder)) => decoder.read(out)?,
                Some(Decompressor::Lz4(decoder)) => decoder.read(out)?,
                Some(Decompressor::Broken(rest, _)) => rest.read(out)?,
                Some(Decompressor::Zstd(decoder)) => match decoder.read(out) {
                    Ok(read) => read,
                    Err(error) => {
                        self.0 = Some(Decompressor::Broken(held_back(&mut decoder.decoder), error));
                        continue;
                    }
                },
            };
            if read > 0 || out.is_empty() {
                return Ok(read);
            }
            *self = Self::new(match self.0.take() {
                Some(Decompressor::Gzip(decoder)) => decoder.into_inner(),
                Some(Decompressor::Lz4(decoder)) => decoder.into_inner(),
                Some(Decompressor::Zstd(decoder)) => {
                    let (input, frame) = decoder.into_parts();
                    let stated = frame.get_checksum_from_data();
                    if stated.is_some() && stated != frame.get_calculated_checksum() {
                        return Err(io::Error::other("its checksum is wrong"));
                    }
                    input
                }
                Some(Decompressor::Broken(_, error)) => return Err(error),
                Some(Decompressor::Plain(_)) | None => return Ok(0),
            })?;
        }
    }
}

/// The decoder keeps its window, which can be megabytes, until the frame ends. So this ends it.
fn held_back(decoder: &mut FrameDecoder) -> io::Cursor<Vec<u8>> {
    const EMPTY_LAST_BLOCK_AND_CHECKSUM: &[u8] = &[1, 0, 0, 0, 0, 0, 0];
    let _ = decoder.decode_blocks(EMPTY_LAST_BLOCK_AND_CHECKSUM, BlockDecodingStrategy::All);
    io::Cursor::new(decoder.collect().unwrap_or_default())
}

//! Finds the events in the bytes of a chunk, without the reader under test.

use std::ops::Range;

/// Where each event's fields lie, up to the first record that makes no sense.
pub fn event_payloads(chunk: &[u8]) -> Vec<Range<usize>> {
    let number = |at: &mut usize| {
        let length = chunk.get(*at..)?.iter().take(8).position(|byte| byte & 0x80 == 0)? + 1;
        *at += length;
        let bytes = chunk[*at - length..*at].iter();
        Some(bytes.rfold(0, |sum, &byte| sum << 7 | usize::from(byte & 0x7f)))
    };
    let mut next = 68;
    let records = std::iter::from_fn(|| {
        let mut at = next;
        next += number(&mut at)?;
        let type_id = number(&mut at)?;
        (at..=chunk.len()).contains(&next).then_some((type_id, at..next))
    });
    records.filter(|(type_id, _)| *type_id > 1).map(|(_, payload)| payload).collect()
}

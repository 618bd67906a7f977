//! Strings as `Sequences` packs them, and as `EditModel` packs one pair.

use jni_sys::jint;

use super::arrays::{Element, read};
use super::objects::{Array, Env, JObject, field};
use crate::edit::{Sequence, Sequences};
use crate::error::{Result, invalid};
use crate::memory;

enum Units {
    Text(Vec<u16>),
    Symbols(Vec<u32>),
}

/// A copy of an `org.seqlattice.Sequences`.
pub(super) struct PackedSequences {
    units: Units,
    /// Where each string ends; for the null input, the complement of that.
    ends: Vec<i32>,
}

impl PackedSequences {
    pub fn read(env: Env, sequences: &JObject) -> Result<Self> {
        let text = field(env, sequences, c"text", c"[C")?;
        let symbols = field(env, sequences, c"symbols", c"[I")?;
        let ends = field(env, sequences, c"ends", c"[I")?;
        // SAFETY: each field was looked up by its type.
        unsafe { Self::of_fields(env, &Array::from_raw(text), &Array::from_raw(symbols), &Array::from_raw(ends)) }
    }

    /// Finding the fields by name takes as long as scoring ten short pairs, so the shortest calls pass them.
    pub fn of_fields(env: Env, text: &Array<u16>, symbols: &Array<u32>, ends: &Array<i32>) -> Result<Self> {
        let units = if text.is_null() { Units::Symbols(read(env, symbols)?) } else { Units::Text(read(env, text)?) };
        Ok(Self { units, ends: read(env, ends)? })
    }

    #[inline(always)]
    fn start(&self, index: usize) -> usize {
        self.ends.get(index.wrapping_sub(1)).map_or(0, |&end| end.max(!end) as usize)
    }
}

impl Sequences for PackedSequences {
    fn count(&self) -> usize {
        self.ends.len()
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Result<Sequence<'_>> {
        let Ok(end) = usize::try_from(self.ends[index]) else { return Ok(Sequence::Null) };
        let found = match &self.units {
            Units::Text(units) => units.get(self.start(index)..end).map(Sequence::Utf16),
            Units::Symbols(symbols) => symbols.get(self.start(index)..end).map(Sequence::Symbols),
        };
        found.ok_or_else(move || invalid!("its end, {end}, is before its start or past the symbols"))
    }

    #[inline(always)]
    fn length_hint(&self, index: usize) -> usize {
        usize::try_from(self.ends[index]).map_or(0, |end| end.saturating_sub(self.start(index)))
    }
}

/// Runs `job` on an input and an output that lie end to end in a `char[]` or, unless `is_text`, an `int[]`. An input
/// length of -1 is the null input.
#[inline(always)]
pub(super) fn with_pair<R>(
    env: Env,
    (units, is_text): (&JObject, bool),
    (input_length, output_length): (jint, jint),
    job: impl FnOnce(Sequence, Sequence) -> Result<R>,
) -> Result<R> {
    const INLINE: usize = 64;
    let split = input_length.max(0) as usize;
    let length = split + output_length.max(0) as usize;
    macro_rules! copy_and_run {
        ($unit:ty, $form:path) => {{
            let (mut few, mut many) = ([<$unit>::default(); INLINE], Vec::new());
            let copied = if length <= INLINE {
                &mut few[..length]
            } else {
                memory::grow(&mut many, length, 0).map(|()| &mut many[..])?
            };
            // SAFETY: Java has just made an array of this type and length.
            unsafe { Element::copy(env, units, length, copied.as_mut_ptr()) };
            job(if input_length < 0 { Sequence::Null } else { $form(&copied[..split]) }, $form(&copied[split..]))
        }};
    }
    if is_text { copy_and_run!(u16, Sequence::Utf16) } else { copy_and_run!(u32, Sequence::Symbols) }
}

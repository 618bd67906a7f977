//! `CrfModel` and `CrfCorpus`: making them, and the parameters.

use jni_sys::{jboolean, jint};

use super::arrays::{Element, new, read, read_optional, read_text, with_item};
use super::call::natives;
use super::handle::Handle;
use super::objects::{Array, Env, JObject};
use crate::crf::names::split;
use crate::crf::{CrfArc, CrfCorpus, CrfModel, CrfSequences, CrfStructure, CrfSupport, Ids};
use crate::error::{Result, invalid};
use crate::memory;

fn item<T: Element>(env: Env, arrays: &Array<JObject>, index: usize) -> Result<Option<Vec<T>>> {
    with_item::<T, _>(env, arrays, index, read_optional::<T>)
}

/// Numbers, or the lengths of names in a text, as `PackedNames` has them.
struct Column {
    numbers: Option<Vec<u32>>,
    text: Option<String>,
}

impl Column {
    fn read(env: Env, arrays: &Array<JObject>, first: usize) -> Result<Self> {
        let mut numbers = item::<u32>(env, arrays, first)?;
        let Some(units) = item::<u16>(env, arrays, first + 1)? else { return Ok(Self { numbers, text: None }) };
        let (mut text, mut rest) = (String::new(), &units[..]);
        for (index, length) in numbers.iter_mut().flatten().enumerate() {
            let (name, start) = (rest.split_off(..*length as usize).unwrap_or_default(), text.len());
            text.try_reserve(3 * name.len()).map_err(|_| memory::exhausted::<u8>(start))?;
            for character in char::decode_utf16(name.iter().copied()) {
                text.push(character.map_err(|_| invalid!("name {index} has half of a surrogate pair"))?);
            }
            *length = (text.len() - start) as u32;
        }
        Ok(Self { numbers, text: Some(text) })
    }

    fn names(&self) -> Result<Option<Vec<&str>>> {
        let lengths = self.numbers.as_deref().unwrap_or_default().iter().map(|&length| length as usize);
        self.text.as_ref().map(|text| split(text.as_bytes(), lengths, "names")).transpose()
    }

    fn ids<'a>(&'a self, names: &'a Option<Vec<&str>>) -> Option<Ids<'a>> {
        names.as_deref().map(Ids::Names).or(self.numbers.as_deref().map(Ids::Numbers))
    }
}

/// Takes the arrays of a `CrfSequences`.
fn with_sequences<T>(env: Env, arrays: &Array<JObject>, job: impl FnOnce(&CrfSequences) -> Result<T>) -> Result<T> {
    let (features, labels) = (Column::read(env, arrays, 2)?, Column::read(env, arrays, 4)?);
    let (feature_names, label_names) = (features.names()?, labels.names()?);
    job(&CrfSequences {
        lengths: &item(env, arrays, 0)?.unwrap_or_default(),
        feature_counts: &item(env, arrays, 1)?.unwrap_or_default(),
        features: features.ids(&feature_names).unwrap_or(Ids::Numbers(&[])),
        labels: labels.ids(&label_names),
        values: item(env, arrays, 6)?.as_deref(),
        weights: item(env, arrays, 7)?.as_deref(),
    })
}

natives! { CrfModel:
    fn nativeNew(env, states: jint, labels: jint, features: jint, arrays: Array<JObject>) -> Handle {
        let list = |index| item::<u32>(env, &arrays, index).map(Option::unwrap_or_default);
        let arc = |&[source, target, label]: &[u32; 3]| CrfArc { source, target, label };
        let structure = CrfStructure {
            state_count: states as u32,
            label_count: labels as u32,
            feature_count: features as u32,
            arcs: memory::collect(list(0)?.as_chunks().0.iter().map(arc))?,
            arc_set_counts: list(1)?,
            arc_sets: list(2)?,
            set_sizes: list(3)?,
            set_features: list(4)?,
        };
        let (features, labels) = (Column::read(env, &arrays, 5)?, Column::read(env, &arrays, 7)?);
        CrfModel::new(structure, features.names()?.as_deref(), labels.names()?.as_deref()).map(Handle::new)
    }

    fn nativeFirstOrder(env, sequences: Array<JObject>, all_pairs: jboolean) -> Handle {
        let support = if all_pairs { CrfSupport::All } else { CrfSupport::Seen };
        with_sequences(env, &sequences, |sequences| CrfModel::first_order(sequences, support)).map(Handle::new)
    }

    fn nativeCorpus(env, model: Handle, sequences: Array<JObject>) -> Handle {
        with_sequences(env, &sequences, |sequences| CrfCorpus::new(model.get()?, sequences)).map(Handle::new)
    }

    fn nativeCopy(_env, model: Handle) -> Handle {
        model.get::<CrfModel>().cloned().map(Handle::new)
    }

    fn nativeCounts(env, model: Handle) -> Array<u32> {
        let own = model.get::<CrfModel>()?.structure();
        new::<u32>(env, &[own.label_count, own.feature_count, own.set_sizes.len() as u32, own.parameter_count() as u32])
    }

    fn nativeName(env, model: Handle, of_label: jboolean, number: jint) -> Array<u16> {
        let model = model.get::<CrfModel>()?;
        let name = if of_label { model.label_name(number as u32) } else { model.feature_name(number as u32) };
        name.map_or(Ok(Array::default()), |name| new::<u16>(env, &memory::collect(name.encode_utf16())?))
    }

    fn nativeFindLabel(env, model: Handle, name: Array<u16>) -> jint {
        Ok(model.get::<CrfModel>()?.find_label(&read_text(env, &name, "the name")?).map_or(-1, u32::cast_signed))
    }

    fn nativeParameters(env, model: Handle) -> Array<f64> {
        new(env, &model.get::<CrfModel>()?.version().parameters)
    }

    fn nativeSetParameters(env, model: Handle, parameters: Array<f64>) -> () {
        model.get::<CrfModel>()?.set_parameters(&read(env, &parameters)?)
    }

    fn nativeSetFrozen(env, model: Handle, bits: Array<u8>) -> () {
        let (model, bits) = (model.get::<CrfModel>()?, read::<u8>(env, &bits)?);
        model.set_frozen(&memory::collect((0..model.structure().set_sizes.len()).map(|set| has_bit(&bits, set)))?)
    }
}

/// Reads what `BitSet.toByteArray` gives.
pub(super) fn has_bit(bits: &[u8], index: usize) -> bool {
    bits.get(index / 8).is_some_and(|byte| byte >> (index % 8) & 1 == 1)
}

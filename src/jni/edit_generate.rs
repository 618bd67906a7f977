//! `Generator`: sampling, and the likeliest outputs.

use jni_sys::{jboolean, jint, jlong};

use super::arrays::{new, write};
use super::call::{execute, natives};
use super::handle::Handle;
use super::objects::{Array, JObject};
use super::sequences::PackedSequences;
use crate::edit::{EditModel, Encoding, Outputs, Sequence, Sequences};
use crate::error::{Result, require};
use crate::memory;

/// A null input suits either form, so the form that the caller will read has to be checked.
fn model_of(handle: &Handle, as_text: bool) -> Result<&EditModel> {
    let model = handle.get::<EditModel>()?;
    let encoding = model.info().encoding;
    require!(as_text == (encoding != Encoding::Symbols), "this model reads and writes {encoding}");
    Ok(model)
}

/// Each string as its length, and then its code points or symbols.
fn packed(outputs: &Outputs) -> Result<Vec<u32>> {
    let texts =
        outputs.texts().flat_map(|text| [text.chars().count() as u32].into_iter().chain(text.chars().map(u32::from)));
    let symbols =
        outputs.iter().filter_map(|string| if let Sequence::Symbols(symbols) = string { Some(symbols) } else { None });
    memory::collect(
        texts.chain(symbols.flat_map(|symbols| [symbols.len() as u32].into_iter().chain(symbols.iter().copied()))),
    )
}

natives! { Generator:
    fn nativeSample(
        env,
        model: Handle,
        input: JObject,
        as_text: jboolean,
        count: jint,
        seed: jlong,
        threads: jint,
        run: JObject,
    ) -> Array<u32> {
        let (model, input) = (model_of(&model, as_text)?, PackedSequences::read(env, &input)?);
        let (input, seed) = (input.get(0)?, seed.cast_unsigned());
        let outputs = execute(env, threads, &run, |execution| model.sample(input, count as usize, seed, execution))?;
        new(env, &packed(&outputs)?)
    }

    fn nativeBest(
        env,
        model: Handle,
        input: JObject,
        as_text: jboolean,
        count: jint,
        beam: jint,
        log_probs: Array<f64>,
        run: JObject,
    ) -> Array<u32> {
        let (model, input) = (model_of(&model, as_text)?, PackedSequences::read(env, &input)?);
        let (input, count, beam) = (input.get(0)?, count as usize, beam as usize);
        let best = execute(env, 1, &run, |execution| model.best_outputs(input, count, beam, execution))?;
        write(env, &log_probs, &best.log_probs)?;
        new(env, &packed(&best.outputs)?)
    }
}

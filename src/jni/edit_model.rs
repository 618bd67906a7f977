//! `EditModel`: making, scoring and saving.

use jni_sys::{jboolean, jdouble, jint};

use super::arrays::{new, read_text};
use super::call::{execute, natives};
use super::handle::Handle;
use super::objects::{Array, JObject};
use super::sequences::{PackedSequences, with_pair};
use crate::edit::{AlphabetOptions, EditModel, EditModelKind, EditModelOptions, Encoding, Sequences, TextForm};
use crate::error::require;
use crate::memory;

/// In the order of `EditModel.Kind`.
const KINDS: [EditModelKind; 3] = [EditModelKind::Backoff, EditModelKind::Baseline, EditModelKind::Context];

natives! { EditModelBuilder:
    fn nativeOfText(
        env,
        kind: jint,
        smoothing: jdouble,
        normalize: jboolean,
        fold_case: jboolean,
        characters: Array<u16>,
    ) -> Handle {
        let characters = &read_text(env, &characters, "characters")?;
        let alphabet = AlphabetOptions::Text { form: TextForm { normalize, fold_case }, characters };
        EditModel::new(&EditModelOptions { kind: KINDS[kind as usize], alphabet, smoothing }).map(Handle::new)
    }

    fn nativeOfSymbols(
        _env,
        kind: jint,
        smoothing: jdouble,
        input_size: jint,
        output_size: jint,
        grows: jboolean,
    ) -> Handle {
        let alphabet = AlphabetOptions::Symbols {
            input_size: input_size.cast_unsigned(),
            output_size: output_size.cast_unsigned(),
            grows,
        };
        EditModel::new(&EditModelOptions { kind: KINDS[kind as usize], alphabet, smoothing }).map(Handle::new)
    }
}

natives! { EditModel:
    fn nativeCopy(_env, model: Handle) -> Handle {
        Ok(Handle::new(model.get::<EditModel>()?.clone()))
    }

    fn nativeInfo(env, model: Handle) -> Array<f64> {
        let info = model.get::<EditModel>()?.info();
        let form = if let Encoding::Text(form) = info.encoding { Some(form) } else { None };
        let [text, grows, normalize, fold_case] = [
            form.is_some(),
            info.grows,
            form.is_some_and(|form| form.normalize),
            form.is_some_and(|form| form.fold_case),
        ]
        .map(f64::from);
        let kind = KINDS.iter().take_while(|&&kind| kind != info.kind).count() as f64;
        let (inputs, outputs) = (info.input_size.into(), info.output_size.into());
        new(env, &[inputs, outputs, info.smoothing, text, grows, normalize, fold_case, kind])
    }

    fn nativeScoreAll(
        env,
        model: Handle,
        input_text: Array<u16>,
        input_symbols: Array<u32>,
        input_ends: Array<i32>,
        output_text: Array<u16>,
        output_symbols: Array<u32>,
        output_ends: Array<i32>,
        as_matrix: jboolean,
        threads: jint,
        run: JObject,
    ) -> Array<f64> {
        let model = model.get::<EditModel>()?;
        let inputs = PackedSequences::of_fields(env, &input_text, &input_symbols, &input_ends)?;
        let outputs = PackedSequences::of_fields(env, &output_text, &output_symbols, &output_ends)?;
        let count = inputs.count().saturating_mul(if as_matrix { outputs.count() } else { 1 });
        require!(
            i32::try_from(count).is_ok(),
            "{count} scores are more than a Java array can hold; score fewer inputs at a time"
        );
        let mut scores = memory::filled(count, 0.0)?;
        let score = if as_matrix { EditModel::log_prob_matrix } else { EditModel::log_prob_batch };
        execute(env, threads, &run, |execution| score(model, &inputs, &outputs, &mut scores, execution))?;
        new(env, &scores)
    }

    fn nativeScore(
        env,
        model: Handle,
        units: JObject,
        is_text: jboolean,
        input_length: jint,
        output_length: jint,
        as_log: jboolean,
    ) -> jdouble {
        let model = model.get::<EditModel>()?;
        with_pair(env, (&units, is_text), (input_length, output_length), |input, output| {
            if as_log { model.log_prob(input, output) } else { model.prob(input, output) }
        })
    }
}

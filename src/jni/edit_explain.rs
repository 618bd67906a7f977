//! `Alignment`, and a model's parameters.

use jni_sys::{jboolean, jdouble, jint};

use super::arrays::new;
use super::call::{execute, natives};
use super::handle::Handle;
use super::objects::{Array, JObject, set_item};
use super::sequences::with_pair;
use crate::edit::{EditAction, EditKind, EditModel};
use crate::error::{Result, require};
use crate::memory;

/// `EditAction.NO_SYMBOL`.
const NO_SYMBOL: jint = -1;

/// As `EditAction.unpack` reads them.
fn packed(edits: &[EditAction]) -> Result<Vec<f64>> {
    let number = |symbol: Option<u32>| symbol.map_or(NO_SYMBOL.into(), f64::from);
    let fields =
        |edit: &EditAction| [(edit.kind as u32).into(), number(edit.input), number(edit.output), edit.probability];
    memory::collect(edits.iter().flat_map(fields))
}

natives! { Alignment:
    // Sets `parts` to the edits, the log-probability and the text in UTF-8.
    fn nativeAlign(
        env,
        model: Handle,
        units: JObject,
        is_text: jboolean,
        input_length: jint,
        output_length: jint,
        parts: Array<JObject>,
        run: JObject,
    ) -> () {
        let (model, lengths) = (model.get::<EditModel>()?, (input_length, output_length));
        let found = with_pair(env, (&units, is_text), lengths, |input, output| {
            execute(env, 1, &run, |execution| model.align(input, output, execution))
        })?;
        let (edits, log_prob) = (new(env, &packed(&found.edits)?)?, new(env, &[found.log_prob])?);
        let text = new(env, found.to_text()?.as_bytes())?;
        set_item(env, &parts, 0, edits)?;
        set_item(env, &parts, 1, log_prob)?;
        set_item(env, &parts, 2, text)
    }
}

natives! { EditParameters:
    fn nativeEditProb(_env, model: Handle, kind: jint, input: jint, output: jint) -> jdouble {
        require!(input.min(output) >= NO_SYMBOL, "symbol {} is negative", input.min(output));
        let [input, output] = [input, output].map(|symbol| u32::try_from(symbol).ok());
        model.get::<EditModel>()?.edit_prob(EditKind::from_code(kind.cast_unsigned())?, input, output)
    }

    fn nativeEditRate(_env, model: Handle, after_edit: jboolean) -> jdouble {
        let rates = model.get::<EditModel>()?.edit_rates();
        Ok(if after_edit { rates.after_edit } else { rates.after_keep })
    }

    fn nativeEdits(env, model: Handle) -> Array<f64> {
        new(env, &packed(&model.get::<EditModel>()?.edits()?)?)
    }

    fn nativeJson(env, model: Handle) -> Array<u8> {
        new(env, model.get::<EditModel>()?.to_json()?.as_bytes())
    }
}

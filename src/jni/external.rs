//! Training data that Java holds, perhaps on a cluster. The training loops call back for each pass over it.

use std::sync::Arc;

use jni_sys::jvalue;

use super::arrays::{new, read_into, zeros};
use super::handle::Handle;
use super::objects::{Env, JObject, call, in_frame};
use crate::crf::CrfEvaluation;
use crate::crf::train::{ExternalData, Pass};
use crate::edit::snapshot::Snapshot;
use crate::edit::train::Pairs;
use crate::edit::{EditCounts, EditModel};
use crate::error::{Error, Result};
use crate::parallel::Execution;

/// An `EditCallback`. An exception that it throws stays pending, and reaches the caller of `train`.
pub(super) struct ExternalPairs<'a> {
    pub env: Env,
    pub callback: &'a JObject,
}

/// A handle for Java to take over.
fn give(model: &Arc<Snapshot>) -> [jvalue; 1] {
    [jvalue { j: Handle::new(EditModel::from_snapshot(model.clone())).0 }]
}

impl Pairs for ExternalPairs<'_> {
    fn expected_counts(&self, model: &Arc<Snapshot>, _: &mut Execution) -> Result<EditCounts> {
        Handle(unsafe { call(self.env, self.callback, c"expectedCounts", c"(J)J", &give(model))?.j }).take()
    }

    fn log_likelihood(&self, model: &Arc<Snapshot>, _: &mut Execution) -> Result<f64> {
        Ok(unsafe { call(self.env, self.callback, c"logLikelihood", c"(J)D", &give(model))?.d })
    }
}

fn object(object: &JObject) -> jvalue {
    jvalue { l: object.as_raw() }
}

/// A `CrfCallback`, whose exceptions do the same.
pub(super) struct ExternalSequences<'a> {
    pub env: Env,
    pub callback: &'a JObject,
}

impl ExternalData for ExternalSequences<'_> {
    fn evaluate(&self, pass: Pass, parameters: &[f64], gradient: Option<&mut [f64]>) -> Result<(CrfEvaluation, usize)> {
        let entropy_weight = if let Pass::Training { entropy_weight } = pass { entropy_weight } else { f64::NAN };
        // The frame lets go of the arrays, which would otherwise pile up until training ends.
        in_frame(self.env, || {
            let env = self.env;
            let mut found = [0.0; 5];
            let (point, results) = (new(env, parameters)?, new(env, &found)?);
            let slopes = if gradient.is_some() { zeros::<f64>(env, parameters.len())? } else { Default::default() };
            let arguments = [object(&point), jvalue { d: entropy_weight }, object(&slopes), object(&results)];
            if !unsafe { call(env, self.callback, c"evaluate", c"([DD[D[D)Z", &arguments)?.z } {
                return Err(Error::Cancelled);
            }
            gradient.map_or(Ok(()), |gradient| read_into(env, &slopes, gradient))?;
            read_into(env, &results, &mut found)?;
            let [value, log_likelihood, entropy, skipped, usable] = found;
            Ok((CrfEvaluation { value, log_likelihood, entropy, skipped: skipped as usize }, usable as usize))
        })
    }

    fn magnitudes(&self, sums: &mut [[f64; 2]]) -> Result<()> {
        in_frame(self.env, || {
            let env = self.env;
            let array = zeros::<f64>(env, 2 * sums.len())?;
            unsafe { call(env, self.callback, c"addMagnitudes", c"([D)V", &[object(&array)]) }?;
            read_into(env, &array, sums.as_flattened_mut())
        })
    }
}

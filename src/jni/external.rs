//! Training data that Java holds, perhaps on a cluster. The training loops call back for each pass over it.

use std::cell::RefCell;
use std::sync::Arc;

use jni::objects::{JDoubleArray, JObject, JValue};
use jni::{Env, jni_sig, jni_str};

use super::arrays::{new, read_into};
use super::handle::Handle;
use crate::crf::CrfEvaluation;
use crate::crf::train::{ExternalData, Pass};
use crate::edit::snapshot::Snapshot;
use crate::edit::train::Pairs;
use crate::edit::{EditCounts, EditModel};
use crate::error::Result;
use crate::parallel::Execution;

/// An `EditCallback`. An exception that it throws stays pending, and reaches the caller of `train`.
pub(super) struct ExternalPairs<'a, 'b, 'local> {
    pub env: &'a RefCell<&'b mut Env<'local>>,
    pub callback: &'a JObject<'local>,
}

/// A handle for Java to take over.
fn give(model: &Arc<Snapshot>) -> [JValue<'static>; 1] {
    [JValue::Long(Handle::new(EditModel::from_snapshot(model.clone())).0)]
}

impl Pairs for ExternalPairs<'_, '_, '_> {
    fn expected_counts(&self, model: &Arc<Snapshot>, _: &mut Execution) -> Result<EditCounts> {
        let env = &mut self.env.borrow_mut();
        Handle(env.call_method(self.callback, jni_str!("expectedCounts"), jni_sig!("(J)J"), &give(model))?.j()?).take()
    }

    fn log_likelihood(&self, model: &Arc<Snapshot>, _: &mut Execution) -> Result<f64> {
        let env = &mut self.env.borrow_mut();
        Ok(env.call_method(self.callback, jni_str!("logLikelihood"), jni_sig!("(J)D"), &give(model))?.d()?)
    }
}

/// A `CrfCallback`, whose exceptions do the same.
pub(super) struct ExternalSequences<'a, 'b, 'local> {
    pub env: &'a RefCell<&'b mut Env<'local>>,
    pub callback: &'a JObject<'local>,
}

impl ExternalData for ExternalSequences<'_, '_, '_> {
    fn evaluate(&self, pass: Pass, parameters: &[f64], gradient: Option<&mut [f64]>) -> Result<(CrfEvaluation, usize)> {
        let entropy_weight = if let Pass::Training { entropy_weight } = pass { entropy_weight } else { f64::NAN };
        // The frame lets go of the arrays, which would otherwise pile up until training ends.
        self.env.borrow_mut().with_local_frame(4, |env| {
            let mut found = [0.0; 5];
            let (point, results) = (new(env, parameters)?, new(env, &found)?);
            let slopes =
                if gradient.is_some() { JDoubleArray::new(env, parameters.len())? } else { Default::default() };
            let arguments = [(&point).into(), entropy_weight.into(), (&slopes).into(), (&results).into()];
            env.call_method(self.callback, jni_str!("evaluate"), jni_sig!("([DD[D[D)V"), &arguments)?;
            gradient.map_or(Ok(()), |gradient| read_into(env, &slopes, gradient))?;
            read_into(env, &results, &mut found)?;
            let [value, log_likelihood, entropy, skipped, usable] = found;
            Ok((CrfEvaluation { value, log_likelihood, entropy, skipped: skipped as usize }, usable as usize))
        })
    }
}

//! What `CrfModel` does with corpora; `Prior`; and `Lbfgs`.

use std::sync::{Mutex, MutexGuard, PoisonError};

use jni_sys::{jboolean, jdouble, jint};

use super::arrays::{length, new, read, read_into, read_optional, with_item, write};
use super::call::{execute, natives};
use super::crf_model::has_bit;
use super::external::ExternalSequences;
use super::handle::Handle;
use super::objects::{Array, Env, JObject};
use crate::crf::structure::pieces;
use crate::crf::train::Data;
use crate::crf::{CrfCorpus, CrfModel, CrfObjective, CrfPredictions, CrfTrainOptions, Prior};
use crate::error::{Result, require};
use crate::memory;
use crate::optimize::Lbfgs;
use crate::parallel::Execution;

/// The kind is numbered as in `Prior`.
fn prior(kind: jint, first: f64, second: f64) -> Prior {
    match kind {
        1 => Prior::Gaussian { variance: first },
        2 => Prior::Hyperbolic { slope: first, sharpness: second },
        _ => Prior::Flat,
    }
}

/// Gives a kept buffer the length of an array, unless that is null.
fn twin<'a>(env: Env, array: &Array<f64>, buffer: &'a mut Vec<f64>) -> Result<Option<&'a mut [f64]>> {
    if array.is_null() {
        return Ok(None);
    }
    let length = length(env, array)?;
    memory::grow(buffer, length, 0.0).map(|()| Some(&mut buffer[..length]))
}

natives! { CrfModel:
    fn nativeEvaluate(
        env,
        model: Handle,
        labelled: Handle,
        unlabelled: Handle,
        entropy_weight: jdouble,
        kind: jint,
        first: jdouble,
        second: jdouble,
        parameters: Array<f64>,
        gradient: Array<f64>,
        threads: jint,
        run: JObject,
    ) -> Array<f64> {
        let (model, prior) = (model.get::<CrfModel>()?, prior(kind, first, second));
        let (labelled, unlabelled) = (labelled.get_optional()?, unlabelled.get_optional()?);
        let objective = CrfObjective { labelled, unlabelled, entropy_weight, prior };
        model.with_spare_vectors(|[point, slopes]| {
            let (mut point, mut slopes) = (twin(env, &parameters, point)?, twin(env, &gradient, slopes)?);
            point.as_mut().map_or(Ok(()), |point| read_into(env, &parameters, point))?;
            let found = execute(env, threads, &run, |execution| {
                model.evaluate(&objective, point.as_deref(), slopes.as_deref_mut(), execution)
            })?;
            slopes.map_or(Ok(()), |slopes| write(env, &gradient, slopes))?;
            let usable = labelled.map_or(0, CrfCorpus::labelled_count);
            new(env, &[found.value, found.log_likelihood, found.entropy, found.skipped as f64, usable as f64])
        })
    }

    fn nativeTrain(
        env,
        model: Handle,
        labelled: Handle,
        unlabelled: Handle,
        dev: Handle,
        external: JObject,
        has_unlabelled: jboolean,
        has_dev: jboolean,
        variance: jdouble,
        l1: jdouble,
        entropy_weight: jdouble,
        tolerance: jdouble,
        max_iterations: jint,
        patience: jint,
        supervised_first: jboolean,
        threads: jint,
        run: JObject,
    ) -> Array<f64> {
        let (max_iterations, patience) = (max_iterations as u32, patience as u32);
        let options =
            CrfTrainOptions { variance, l1, entropy_weight, tolerance, max_iterations, patience, supervised_first };
        let model = model.get::<CrfModel>()?;
        let source = &ExternalSequences { env, callback: &external };
        let data = match labelled.get_optional()? {
            Some(labelled) => Data::Corpora { labelled, unlabelled: unlabelled.get_optional()?, dev: dev.get_optional()? },
            None => Data::External { source, has_unlabelled, has_dev },
        };
        let report = execute(env, threads, &run, |execution| model.train_on(data, &options, execution))?;
        let [reason, iterations, kept] =
            [report.stop_reason as u32, report.iterations, report.kept_iteration].map(f64::from);
        let dev = report.dev_log_likelihood.unwrap_or(f64::NAN);
        new(env, &[reason, iterations, kept, report.objective, dev, report.skipped as f64])
    }

    fn nativeTag(env, model: Handle, corpus: Handle, threads: jint, run: JObject) -> Array<u32> {
        let labels = execute(env, threads, &run, |execution| model.get::<CrfModel>()?.tag(corpus.get()?, execution))?;
        new::<u32>(env, &labels)
    }

    fn nativeMeasure(
        env,
        model: Handle,
        corpus: Handle,
        measure: jint,
        span_length: jint,
        rows: Array<JObject>,
        threads: jint,
        run: JObject,
    ) -> () {
        let count = length(env, &rows)?;
        let lengths = (0..count).map(|row| with_item::<f64, _>(env, &rows, row, |env, row| length(env, row)));
        let lengths = memory::try_collect(lengths)?;
        let mut values = memory::filled(lengths.iter().sum(), 0.0)?;
        let mut outputs = CrfPredictions { span_length: span_length as usize, ..CrfPredictions::default() };
        // In the order of `CrfModel.Measure`.
        *match measure {
            0 => &mut outputs.marginals,
            1 => &mut outputs.token_entropies,
            2 => &mut outputs.sequence_entropies,
            _ => &mut outputs.span_entropies,
        } = Some(&mut values);
        execute(env, threads, &run, |execution| model.get::<CrfModel>()?.predict(corpus.get()?, outputs, execution))?;
        for (row, range) in pieces(lengths.into_iter()).enumerate() {
            with_item::<f64, _>(env, &rows, row, |env, row| write(env, row, &values[range]))?;
        }
        Ok(())
    }

    fn nativeNBest(
        env,
        model: Handle,
        corpus: Handle,
        sequence: jint,
        count: jint,
        threads: jint,
        run: JObject,
    ) -> Array<f64> {
        let (model, corpus) = (model.get::<CrfModel>()?, corpus.get::<CrfCorpus>()?);
        let (sequence, count) = (sequence as usize, count as usize);
        let found = execute(env, threads, &run, |execution| model.n_best(corpus, sequence, count, execution))?;
        let rows =
            found.iter().flat_map(|result| result.labels.iter().copied().map(f64::from).chain([result.log_prob]));
        new(env, &memory::collect(rows)?)
    }
}

natives! { CrfCorpus:
    fn nativeAddMagnitudes(env, corpus: Handle, sums: Array<f64>) -> () {
        let mut values = read::<f64>(env, &sums)?;
        corpus.get::<CrfCorpus>()?.add_magnitudes(values.as_chunks_mut().0)?;
        write(env, &sums, &values)
    }
}

natives! { Prior:
    fn nativeApply(
        env,
        kind: jint,
        first: jdouble,
        second: jdouble,
        parameters: Array<f64>,
        gradient: Array<f64>,
    ) -> jdouble {
        let (prior, mut slopes) = (prior(kind, first, second), read_optional::<f64>(env, &gradient)?);
        prior.check()?;
        let value = prior.apply(&read(env, &parameters)?, slopes.as_deref_mut());
        slopes.map_or(Ok(()), |slopes| write(env, &gradient, &slopes)).map(|()| value)
    }
}

/// An optimiser, and a buffer of its length.
type Climber = (Lbfgs, Vec<f64>);

fn lock(handle: &Handle) -> Result<MutexGuard<'_, Climber>> {
    Ok(handle.get::<Mutex<Climber>>()?.lock().unwrap_or_else(PoisonError::into_inner))
}

natives! { Lbfgs:
    fn nativeNew(
        env,
        start: Array<f64>,
        l1: jdouble,
        fixed: Array<u8>,
        tolerance: jdouble,
    ) -> Handle {
        let (start, fixed) = (read::<f64>(env, &start)?, read::<u8>(env, &fixed)?);
        require!(!start.iter().any(|value| value.is_nan()), "a parameter is NaN");
        let optimizer = Lbfgs::new(&start, l1, &|index| has_bit(&fixed, index), Vec::new(), tolerance)?;
        Ok(Handle::new(Mutex::<Climber>::new((optimizer, start))))
    }

    fn nativeAdvance(env, handle: Handle, value: jdouble, gradient: Array<f64>, threads: jint) -> jint {
        let (optimizer, buffer) = &mut *lock(&handle)?;
        read_into(env, &gradient, buffer)?;
        // The optimiser would find this out only after it had moved. It ignores the gradient at an infinite parameter.
        let squares = buffer.iter().zip(optimizer.trial()).filter(|(_, x)| x.is_finite()).map(|(slope, _)| slope * slope);
        require!(!value.is_finite() || squares.sum::<f64>() < 1e300, "the gradient is not finite, or too large to square");
        Ok(optimizer.advance(value, buffer, &Execution { threads: threads as usize, ..Execution::default() })? as jint)
    }

    fn nativePoint(env, handle: Handle, of_trial: jboolean, point: Array<f64>) -> () {
        let (optimizer, buffer) = &mut *lock(&handle)?;
        if of_trial {
            return write(env, &point, optimizer.trial());
        }
        optimizer.current(buffer);
        write(env, &point, buffer)
    }
}

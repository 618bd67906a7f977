//! `EditCorpus`, `EditCounts`, and what `EditModel` does with them.

use jni_sys::{jdouble, jint};

use super::arrays::{new, read, read_optional};
use super::call::{execute, natives};
use super::external::ExternalPairs;
use super::handle::Handle;
use super::objects::{Array, JObject};
use super::sequences::PackedSequences;
use crate::edit::train::Pairs;
use crate::edit::{EditCorpus, EditCounts, EditModel, EditTrainOptions};
use crate::memory;

natives! { EditModel:
    fn nativeCorpus(
        env,
        model: Handle,
        inputs: JObject,
        outputs: JObject,
        weights: Array<f64>,
    ) -> Handle {
        let (inputs, outputs) = (PackedSequences::read(env, &inputs)?, PackedSequences::read(env, &outputs)?);
        EditCorpus::new(model.get()?, &inputs, &outputs, read_optional(env, &weights)?.as_deref()).map(Handle::new)
    }

    fn nativeLogLikelihood(env, model: Handle, corpus: Handle, threads: jint, run: JObject) -> jdouble {
        execute(env, threads, &run, |execution| model.get::<EditModel>()?.log_likelihood(corpus.get()?, execution))
    }

    fn nativeEmStep(env, model: Handle, corpus: Handle, threads: jint, run: JObject) -> jdouble {
        execute(env, threads, &run, |execution| model.get::<EditModel>()?.em_step(corpus.get()?, execution))
    }

    fn nativeExpectedCounts(env, model: Handle, corpus: Handle, threads: jint, run: JObject) -> Handle {
        execute(env, threads, &run, |execution| model.get::<EditModel>()?.expected_counts(corpus.get()?, execution))
            .map(Handle::new)
    }

    fn nativeApply(_env, model: Handle, counts: Handle) -> () {
        model.get::<EditModel>()?.apply_counts(counts.get()?)
    }

    fn nativeTrain(
        env,
        model: Handle,
        corpus: Handle,
        dev: Handle,
        external_corpus: JObject,
        external_dev: JObject,
        tolerance: jdouble,
        max_iterations: jint,
        patience: jint,
        threads: jint,
        run: JObject,
    ) -> Array<f64> {
        let options = EditTrainOptions { tolerance, max_iterations: max_iterations as u32, patience: patience as u32 };
        let model = model.get::<EditModel>()?;
        let external = [&external_corpus, &external_dev].map(|callback| ExternalPairs { env, callback });
        let data: (&dyn Pairs, Option<&dyn Pairs>) = match corpus.get_optional::<EditCorpus>()? {
            Some(corpus) => (corpus, dev.get_optional::<EditCorpus>()?.map(|dev| dev as _)),
            None => (&external[0], (!external_dev.is_null()).then_some(&external[1])),
        };
        let report = execute(env, threads, &run, |execution| model.train_on(data, &options, execution))?;
        let [stop_reason, iterations, kept] =
            [report.stop_reason as u32, report.iterations, report.kept_iteration].map(f64::from);
        new(env, &[stop_reason, iterations, kept, report.log_likelihood, report.dev_log_likelihood.unwrap_or(f64::NAN)])
    }
}

natives! { EditCounts:
    fn nativeMerge(env, parts: Array<i64>) -> Handle {
        let handles = memory::collect(read::<i64>(env, &parts)?.into_iter().map(Handle))?;
        EditCounts::merge(&memory::try_collect(handles.iter().map(Handle::get))?).map(Handle::new)
    }

    fn nativeTotalWeight(_env, counts: Handle) -> jdouble {
        counts.get().map(EditCounts::total_weight)
    }

    fn nativeLogLikelihood(_env, counts: Handle) -> jdouble {
        counts.get().map(EditCounts::log_likelihood)
    }
}

//! `EditIndex`.

use jni_sys::{jdouble, jint};

use super::arrays::{new, read_optional};
use super::call::{execute, natives};
use super::handle::Handle;
use super::objects::{Array, JObject};
use super::sequences::PackedSequences;
use crate::memory;
use crate::search::{EditIndex, Hit, SearchOptions};

natives! { EditIndex:
    fn nativeNew(
        env,
        model: Handle,
        candidates: JObject,
        weights: Array<f64>,
        threads: jint,
        run: JObject,
    ) -> Handle {
        let (candidates, weights) = (PackedSequences::read(env, &candidates)?, read_optional(env, &weights)?);
        let (model, weights) = (model.get()?, weights.as_deref());
        execute(env, threads, &run, |execution| EditIndex::new(model, &candidates, weights, execution)).map(Handle::new)
    }

    // For each query: the number of hits, and then the four fields of each.
    fn nativeSearch(
        env,
        index: Handle,
        queries: JObject,
        limit: jint,
        min_score: jdouble,
        threads: jint,
        run: JObject,
    ) -> Array<f64> {
        let (index, queries) = (index.get::<EditIndex>()?, PackedSequences::read(env, &queries)?);
        let options = SearchOptions { limit: limit as usize, min_score };
        let found = execute(env, threads, &run, |execution| index.search_batch(&queries, &options, execution))?;
        let fields = |hit: &Hit| [hit.position as f64, hit.score, hit.log_prob, hit.confidence];
        let packed = found.iter().flat_map(|hits| [hits.len() as f64].into_iter().chain(hits.iter().flat_map(fields)));
        new(env, &memory::collect(packed)?)
    }
}

//! `EntropyLattice` and `SpanEntropies`.

use jni_sys::{jdouble, jint};

use super::arrays::{Element, blank, length, new, read, read_optional, with_item, write};
use super::call::{execute, natives};
use super::handle::Handle;
use super::objects::{Array, Env, JObject};
use crate::chain::{
    EndScores, EntropyArc, EntropyLattice, EntropyResults, EntropyScores, EntropySummary, SpanEntropies, Topology,
};
use crate::error::{Result, require};
use crate::memory;

/// Each lattice has this many arrays: two tables of scores, the initial and final scores, and the arcs.
const INPUTS: usize = 5;
/// As in `EntropyOutput`: this many tables of doubles, then two of indices, then the spans.
const TABLES: usize = 10;
const OUTPUTS: usize = TABLES + 2;

struct Input {
    /// The form, in the order of `EntropyLattice.Form`; the length; and the number of states.
    shape: [usize; 3],
    scores: [Option<Vec<f64>>; 4],
    arcs: Option<Vec<EntropyArc>>,
}

impl Input {
    fn read(env: Env, shape: [u32; 3], arrays: &Array<JObject>, first: usize) -> Result<Self> {
        let scores = |offset| with_item::<f64, _>(env, arrays, first + offset, read_optional::<f64>);
        let scores = [scores(0)?, scores(1)?, scores(2)?, scores(3)?];
        Self::new(shape, scores, with_item::<u32, _>(env, arrays, first + 4, read_optional::<u32>)?)
    }

    fn new(shape: [u32; 3], scores: [Option<Vec<f64>>; 4], arcs: Option<Vec<u32>>) -> Result<Self> {
        let arcs = arcs.map(|ends| {
            memory::collect(ends.as_chunks().0.iter().map(|&[source, target]| EntropyArc { source, target }))
        });
        Ok(Self { shape: shape.map(|value| value as usize), scores, arcs: arcs.transpose()? })
    }

    fn chain(&self) -> EntropyLattice<'_> {
        let ([form, length, states], [first, second, initial, last]) =
            (self.shape, self.scores.each_ref().map(Option::as_deref));
        let (first, second, ends) = (
            first.unwrap_or_default(),
            second.unwrap_or_default(),
            EndScores { initial_scores: initial, final_scores: last },
        );
        let scores = match form {
            0 => EntropyScores::Posteriors { gammas: first, xis: second },
            1 => EntropyScores::Arcs { scores: first, ends },
            _ => EntropyScores::Emissions { emissions: first, transitions: second, ends },
        };
        EntropyLattice { length, topology: Topology { states, arcs: self.arcs.as_deref() }, scores }
    }
}

/// Twins of the arrays that Java made for one lattice's results.
#[derive(Default)]
struct Buffers {
    tables: [Option<Vec<f64>>; TABLES],
    paths: [Option<Vec<u32>>; 2],
}

/// `wanted` has a bit for each of the arrays from `first` that is there.
fn mirror<T: Element>(
    env: Env,
    arrays: &Array<JObject>,
    first: usize,
    wanted: jint,
    buffers: &mut [Option<Vec<T>>],
) -> Result<()> {
    for (offset, twin) in buffers.iter_mut().enumerate().filter(|(offset, _)| wanted >> offset & 1 == 1) {
        *twin = Some(with_item::<T, _>(env, arrays, first + offset, |env, array| blank(length(env, array)?))?);
    }
    Ok(())
}

fn copy_back<T: Element>(env: Env, arrays: &Array<JObject>, first: usize, buffers: &[Option<Vec<T>>]) -> Result<()> {
    for (offset, values) in buffers.iter().enumerate().filter_map(|(offset, buffer)| Some((offset, buffer.as_ref()?))) {
        with_item::<T, _>(env, arrays, first + offset, |env, array| write(env, array, values))?;
    }
    Ok(())
}

impl Buffers {
    fn mirror(env: Env, arrays: &Array<JObject>, first: usize, wanted: jint) -> Result<Self> {
        let mut buffers = Self::default();
        mirror(env, arrays, first, wanted, &mut buffers.tables)?;
        mirror(env, arrays, first + TABLES, wanted >> TABLES, &mut buffers.paths).map(|()| buffers)
    }

    fn copy_back(&self, env: Env, arrays: &Array<JObject>, first: usize) -> Result<()> {
        copy_back(env, arrays, first, &self.tables)?;
        copy_back(env, arrays, first + TABLES, &self.paths)
    }

    fn outputs(&mut self, spans: bool) -> EntropyResults<'_> {
        let mut tables = self.tables.iter_mut().map(Option::as_deref_mut);
        let mut next = || tables.next().flatten();
        let [best_states, best_arcs] = self.paths.each_mut().map(Option::as_deref_mut);
        EntropyResults {
            forward_entropies: next(),
            backward_entropies: next(),
            arc_gradient: next(),
            transition_gradient: next(),
            state_gradient: next(),
            initial_gradient: next(),
            final_gradient: next(),
            state_marginals: next(),
            arc_marginals: next(),
            position_entropies: next(),
            best_states,
            best_arcs,
            spans,
        }
    }
}

fn numbers(summary: &EntropySummary) -> [f64; 3] {
    [summary.entropy, summary.log_z, summary.best_log_prob.unwrap_or(f64::NAN)]
}

natives! { EntropyLattice:
    // Each call back into the JVM costs about as much as a position of a small lattice, so this makes few.
    fn nativeRunOne(
        env,
        form: jint,
        length: jint,
        states: jint,
        first: Array<f64>,
        second: Array<f64>,
        initial: Array<f64>,
        last: Array<f64>,
        arcs: Array<u32>,
        gradient_scale: jdouble,
        wanted: jint,
        outputs: Array<JObject>,
        results: Array<f64>,
    ) -> jdouble {
        let scores = |array| read_optional::<f64>(env, array);
        let scores = [scores(&first)?, scores(&second)?, scores(&initial)?, scores(&last)?];
        let input = Input::new([form, length, states].map(jint::cast_unsigned), scores, read_optional(env, &arcs)?)?;
        let mut buffers = Buffers::mirror(env, &outputs, 0, wanted)?;
        let summary = input.chain().run(gradient_scale, &mut buffers.outputs(false))?;
        buffers.copy_back(env, &outputs, 0)?;
        if !results.is_null() {
            write(env, &results, &numbers(&summary))?;
        }
        Ok(summary.entropy)
    }

    fn nativeRun(
        env,
        shapes: Array<u32>,
        inputs: Array<JObject>,
        gradient_scale: jdouble,
        wanted: jint,
        outputs: Array<JObject>,
        spans: Array<i64>,
        threads: jint,
        run: JObject,
    ) -> Array<f64> {
        let shapes = read::<u32>(env, &shapes)?;
        let inputs =
            shapes.as_chunks().0.iter().enumerate().map(|(k, &shape)| Input::read(env, shape, &inputs, k * INPUTS));
        let inputs = memory::try_collect(inputs)?;
        let mut buffers = memory::try_collect((0..inputs.len()).map(|k| Buffers::mirror(env, &outputs, k * OUTPUTS, wanted)))?;
        let chains = memory::collect(inputs.iter().map(Input::chain))?;
        let mut views = memory::collect(buffers.iter_mut().map(|buffers| buffers.outputs(!spans.is_null())))?;
        let summaries = execute(env, threads, &run, |execution| {
            EntropyLattice::run_batch(&chains, gradient_scale, &mut views, execution)
        })?;
        for (k, buffers) in buffers.iter().enumerate() {
            buffers.copy_back(env, &outputs, k * OUTPUTS)?;
        }
        let numbers = new(env, memory::collect(summaries.iter().map(numbers))?.as_flattened())?;
        if !spans.is_null() {
            let handles = summaries.into_iter().map(|summary| summary.spans.map_or(0, |spans| Handle::new(spans).0));
            write::<i64>(env, &spans, &memory::collect(handles)?)?;
        }
        Ok(numbers)
    }
}

fn unsigned(value: jint, name: &str) -> Result<usize> {
    require!(value >= 0, "{name} is {value}; it must not be negative");
    Ok(value as usize)
}

natives! { SpanEntropies:
    fn nativeEntropy(_env, spans: Handle, start: jint, length: jint) -> jdouble {
        spans.get::<SpanEntropies>()?.entropy(unsigned(start, "start")?, unsigned(length, "length")?)
    }

    fn nativeMostUncertain(_env, spans: Handle, length: jint) -> jint {
        Ok(spans.get::<SpanEntropies>()?.most_uncertain(unsigned(length, "length")?)?.0 as jint)
    }
}

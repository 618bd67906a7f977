//! How the sweeps read a chain's scores: one position at a time, so that no source has to hold them all.

use super::topology::Topology;
use crate::error::{Error, Result, invalid};
use crate::simd::slices::padded;
use crate::simd::*;

/// The largest score. Any negative score is allowed, and minus infinity forbids.
pub const MAX_SCORE: f64 = 1e100;
/// Adding a score up to this size costs a sum no digits that matter.
pub(super) const HARMLESS_SCORE: f64 = 4096.0;

/// Scores in nats. A path's score is the sum over its states and arcs.
pub(crate) trait ScoreSource {
    fn topology(&self) -> Topology<'_>;
    /// There is a state at each position, and an arc between each position and the next.
    fn positions(&self) -> usize;
    /// Writes a score for each state.
    fn state_scores(&self, position: usize, scores: &mut [f64]) -> Result<()>;
    /// Writes a score for each arc that leaves `position`.
    fn arc_scores(&self, position: usize, scores: &mut [f64]);
    /// Names an arc's score for an error message.
    fn arc_name(&self, position: usize, arc: usize) -> String;
    /// Whether the scores are already log marginals, of states and of arcs.
    fn is_posterior(&self) -> bool {
        false
    }
}

/// Reads and checks one position's arc scores into `scores`, whose padding is minus infinity. Returns the largest.
#[inline(always)]
pub(super) fn read_arcs<S: Simd>(
    simd: S,
    source: &dyn ScoreSource,
    position: usize,
    scores: &mut [f64],
    count: usize,
) -> Result<f64> {
    source.arc_scores(position, &mut scores[..count]);
    let mut largest = Vector::splat(simd, f64::NEG_INFINITY);
    let mut allowed = largest.simd_le(MAX_SCORE);
    for block in scores[..padded(count)].as_chunks().0 {
        let score = Vector::load_array_ref(simd, block);
        largest = largest.max(score);
        allowed &= score.simd_le(MAX_SCORE);
    }
    if allowed.any_false() {
        check_scores(&scores[..count], |arc| source.arc_name(position, arc))?;
    }
    Ok(largest.reduce_max())
}

/// What to take off a position's scores, whose largest is given, so that they do not round away what they are added to.
#[inline]
pub(super) fn common_offset(scores: &[f64], largest: f64) -> f64 {
    // A huge score may belong to a state that no path reaches, and must not swamp the others.
    let least = || scores.iter().copied().filter(|score| score.is_finite()).fold(largest, f64::min);
    if largest > HARMLESS_SCORE { least().max(0.0) } else { largest.max(f64::MIN) }
}

pub(crate) fn offset_of(scores: &[f64]) -> f64 {
    common_offset(scores, scores.iter().copied().fold(f64::NEG_INFINITY, f64::max))
}

/// The same distribution as a checked source, with each position's common offset taken off.
pub(super) struct Centred<'a>(pub &'a dyn ScoreSource);

/// Takes the common offset off a position's scores.
pub(crate) fn centre(scores: &mut [f64]) {
    let offset = offset_of(scores);
    scores.iter_mut().for_each(|score| *score -= offset);
}

impl ScoreSource for Centred<'_> {
    fn topology(&self) -> Topology<'_> {
        self.0.topology()
    }

    fn positions(&self) -> usize {
        self.0.positions()
    }

    fn state_scores(&self, position: usize, scores: &mut [f64]) -> Result<()> {
        self.0.state_scores(position, scores).map(|()| centre(scores))
    }

    fn arc_scores(&self, position: usize, scores: &mut [f64]) {
        self.0.arc_scores(position, scores);
        centre(scores);
    }

    fn arc_name(&self, position: usize, arc: usize) -> String {
        self.0.arc_name(position, arc)
    }
}

#[inline]
pub(super) fn check_scores(scores: &[f64], name: impl Fn(usize) -> String) -> Result<()> {
    // Without an early exit, this is a vector loop.
    if scores.iter().fold(true, |allowed, &score| allowed & (score <= MAX_SCORE)) {
        return Ok(());
    }
    scores.iter().position(|score| score.is_nan() || *score > MAX_SCORE).map_or(Ok(()), |index| {
        Err(invalid!("{} is {:?}; scores must be at most {MAX_SCORE:e}, or minus infinity", name(index), scores[index]))
    })
}

#[cold]
pub(super) fn no_path(position: usize) -> Error {
    Error::NoPath(format!("there is no possible path: every state at position {position} is forbidden or unreachable"))
}

//! The best path through whole tables. It keeps scores instead of back pointers, so the forward loop only takes maxima.

use super::potentials::Tables;
use super::scores::MAX_SCORE;
use crate::error::Result;
use crate::parallel::Pulse;
use crate::simd::rows::*;
use crate::simd::*;

/// Past this, the sums that are compared have lost too many digits, and the decoder that recentres them takes over.
const LARGEST_SUM: f64 = 1e7;

/// Scratch space, which one thread reuses.
#[derive(Default)]
pub(crate) struct Decoder {
    best: Table,
}

impl Decoder {
    /// Writes, for each step, the index in its row of scores that the best path takes. Returns false to leave the
    /// chain to [`super::viterbi`]: it has an invalid score, huge ones or no path.
    pub fn run(&mut self, level: SimdLevel, tables: &Tables, path: &mut [u32], pulse: &mut Pulse) -> Result<bool> {
        self.best.fit((tables.steps + 1) * tables.grid.width)?;
        vectorized!(level.narrow(), simd => self.decode(simd, tables, path, pulse))
    }

    #[inline(always)]
    fn decode<S: Simd>(&mut self, simd: S, tables: &Tables, path: &mut [u32], pulse: &mut Pulse) -> Result<bool> {
        let (grid, width, length, best) = (tables.grid, tables.grid.width, tables.row_length(), &mut *self.best);
        if !tables.scores.iter().fold(true, |valid, &score| valid & (score <= MAX_SCORE)) {
            return Ok(false);
        }
        let scores = |step: usize| &tables.scores[step * length..][..length];
        let arcs = |step: usize| tables.transitions.map_or(scores(step), |shared| &shared.scores);
        best[..width].copy_from_slice(tables.initial);
        for step in 0..tables.steps {
            let (from, to) = best[step * width..][..2 * width].split_at_mut(width);
            grid.carry::<LargestSum, S>(simd, arcs(step), from, to);
            if tables.transitions.is_some() {
                add_scaled(simd, to, scores(step), 1.0);
            }
            pulse.advance(grid.size() / 4 + width)?;
        }
        let totals = best[tables.steps * width..].iter().zip(tables.last).map(|(best, last)| best + last).enumerate();
        let (mut state, top) = totals.fold((0, f64::NEG_INFINITY), |top, next| if next.1 > top.1 { next } else { top });
        let mut precise = top.abs() <= LARGEST_SUM;
        for (step, place) in path.iter_mut().enumerate().rev() {
            precise &= best[(step + 1) * width + state].abs() <= LARGEST_SUM;
            let (lane, source) = grid.best_into(arcs(step), &best[step * width..], state);
            *place = if tables.transitions.is_some() { state } else { lane } as u32;
            state = source;
        }
        Ok(precise)
    }
}

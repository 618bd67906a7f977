//! The states of a chain, and the arcs between one position and the next.

use crate::error::{Result, require};
use crate::simd::LANES;

/// The most states in a chain.
pub const MAX_STATES: usize = 1 << 20;
/// The most arcs between two positions.
pub const MAX_ARCS: usize = 1 << 28;

/// An arc from a state at one position to a state at the next.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct EntropyArc {
    /// The state that the arc leaves.
    pub source: u32,
    /// The state that the arc enters.
    pub target: u32,
}

/// Which arcs there are. They are the same at every position.
#[derive(Clone, Copy, Debug)]
pub struct Topology<'a> {
    /// The number of states.
    pub states: usize,
    /// The arcs, which may be sparse or parallel. `None` is one arc for each pair of states, numbered
    /// source * states + target.
    pub arcs: Option<&'a [EntropyArc]>,
}

impl Topology<'_> {
    /// One arc for each pair of states.
    pub fn dense(states: usize) -> Self {
        Self { states, arcs: None }
    }

    /// The number of arcs between two positions.
    pub fn arc_count(&self) -> usize {
        self.arcs.map_or(self.states.saturating_mul(self.states), <[_]>::len)
    }

    /// Room for the arcs and for what vector loops read past them: one more row, and one more vector.
    pub(crate) fn padded_arc_count(&self) -> usize {
        self.arc_count() + self.states + LANES
    }

    pub(crate) fn ends(&self, arc: usize) -> (usize, usize) {
        self.arcs.map_or((arc / self.states, arc % self.states), |arcs| {
            (arcs[arc].source as usize, arcs[arc].target as usize)
        })
    }

    pub(crate) fn check(&self) -> Result<()> {
        let (states, arcs) = (self.states, self.arc_count());
        require!((1..=MAX_STATES).contains(&states), "state_count is {states}; it must be from 1 to {MAX_STATES}");
        require!(arcs <= MAX_ARCS, "there are {arcs} arcs at each position; the limit is {MAX_ARCS}");
        for (index, arc) in self.arcs.unwrap_or_default().iter().enumerate() {
            let state = arc.source.max(arc.target);
            require!((state as usize) < states, "arcs[{index}] names state {state}, but there are {states} states");
        }
        Ok(())
    }
}

//! The entropy of any stretch of a chain, in constant time.

use super::message::CompensatedSum;
use crate::error::{Result, require};
use crate::memory;

/// Answers questions about spans of positions. A span's entropy, in nats, is that of the joint distribution of its
/// states and the arcs between them.
pub struct SpanEntropies {
    of_states: Vec<f64>,
    /// The sum, over earlier positions, of the entropy of the arc that leaves each one, given the state there.
    /// As the chain is Markov, a span's entropy is its first state's plus a difference of two of these.
    before: Vec<CompensatedSum>,
}

impl SpanEntropies {
    /// Takes the entropy of each position's state, and of the arc that leaves it.
    pub(crate) fn new(of_states: Vec<f64>, of_arcs: &[f64]) -> Result<Self> {
        let mut sum = CompensatedSum::default();
        let mut before = memory::with_capacity(of_states.len() + 1)?;
        before.push(sum);
        for (state, arc) in of_states.iter().zip(of_arcs) {
            sum.add((arc - state).max(0.0));
            before.push(sum);
        }
        Ok(Self { of_states, before })
    }

    /// The number of positions.
    pub fn positions(&self) -> usize {
        self.of_states.len()
    }

    /// The entropy of the `length` positions from `start`.
    pub fn entropy(&self, start: usize, length: usize) -> Result<f64> {
        let positions = self.positions();
        require!(
            start.checked_add(length).is_some_and(|end| end <= positions),
            "a span of length {length} from position {start} does not fit in {positions} positions"
        );
        Ok(self.of_span(start, length))
    }

    /// The start and entropy of the first span of `length` positions that has the most entropy.
    pub fn most_uncertain(&self, length: usize) -> Result<(usize, f64)> {
        let first = (0, self.entropy(0, length)?);
        let spans = (1..=self.positions() - length).map(|start| (start, self.of_span(start, length)));
        Ok(spans.fold(first, |best, span| if span.1 > best.1 { span } else { best }))
    }

    fn of_span(&self, start: usize, length: usize) -> f64 {
        if length == 0 {
            return 0.0;
        }
        let (first, last) = (self.before[start], self.before[start + length - 1]);
        (self.of_states[start] + ((last.sum - first.sum) + (last.error - first.error))).max(0.0)
    }
}

//! The context model's recurrence at one cell, on a vector of cells at a time.
//!
//! What flows into a cell gives it a mass for each state. With x the next input symbol, y the next output symbol, and
//! f(move) the sum over states of mass * p(move | state), it sends
//!
//! ```text
//! to (i+1, j+1):  [y = x] f(copy),  f(substitute) p(y),  [y = the symbol after x] f(swap),
//!                 and [y = the symbol before x] times the mass that is half way through a swap
//! to (i+1, j):    f(delete)
//! to (i, j+1):    f(insert) p(y),  [y = x] f(repeat)
//! ```
//!
//! The unrelated state's mass is first joined by f(stray), and its deletions and insertions stay in it. After an edit,
//! the moves are multiplied by the cell's factors and divided by their sum. Both strings end in a border, so
//! p(output | input) is what the last cell copies.

use crate::edit::context::counts::FOLLOWED_SUMS;
use crate::edit::context::moves::*;
use crate::edit::lattice::kind::Flow;
use crate::simd::math::Floats;
use crate::simd::*;

// The masses that a cell sends: along the diagonal, down, and to the right.
const COPIED: usize = 0;
const REPLACED: usize = 1;
const HALF_SWAPPED: usize = 2;
pub(super) const DELETED: usize = 3;
const DROPPED: usize = 4;
pub(super) const REPEATED: usize = 5;
const ADDED: usize = 6;
const STREWN: usize = 7;
pub(in crate::edit::lattice) const MASSES: usize = 8;

/// What depends only on the position in the input.
pub(super) struct RowArcs<V> {
    pub moves: [V; ARCS],
    /// The next symbol, the one after it and the one before it.
    pub symbols: [V; 3],
}

/// What depends on both positions.
#[derive(Clone, Copy, Default)]
pub(in crate::edit::lattice) struct Crossing {
    /// The next output symbol's probability, under the writers that see the input.
    pub writes: [Stored; 2],
    pub factors: [Stored; EDITS.len()],
    /// For the state after each edit, one over the sum of its moves, factors included.
    pub scales: [Stored; EDITS.len()],
}

impl<V: Copy> RowArcs<V> {
    #[inline(always)]
    pub fn scales<S: Simd>(&self, factors: &[Stored; EDITS.len()]) -> [Stored; EDITS.len()]
    where
        V: Floats<S>,
    {
        let mut sums = [self.moves[COPY]; EDITS.len()];
        for k in 0..EDITS.len() {
            let moves = &self.moves[FIRST[EDITS[k]]..][..OPEN[EDITS[k]]];
            let mut sum = if moves.len() > STRAY { moves[COPY] + moves[STRAY] } else { moves[COPY] };
            for edit in 0..EDITS.len() {
                sum = moves[EDITS[edit]].mul_add(factors[edit].load::<S, V>(sum.token()), sum);
            }
            sums[k] = sum;
        }
        // Three divisions would keep the divider busy for longer than the rest takes, and one would wait for too much.
        let [a, b, c] = sums;
        let inverse = (a * b).recip();
        [Stored::of(inverse * b), Stored::of(inverse * a), Stored::of(c.recip())]
    }
}

/// The arcs out of a cell.
pub(super) struct CellArcs<'a, V> {
    pub row: &'a RowArcs<V>,
    /// The next output symbol.
    pub symbol: V,
    /// These are as in a [`Crossing`].
    pub writes: [V; WRITERS],
    pub factors: [V; EDITS.len()],
    pub scales: [V; EDITS.len()],
}

/// The posteriors that are counted cell by cell.
#[derive(Clone, Copy, Default)]
pub(in crate::edit::lattice) struct Posteriors {
    /// For the writers that see the input.
    pub drawn: [Stored; 2],
    pub followed: [Stored; FOLLOWED_SUMS],
}

/// A cell's mass in each state that has a choice.
struct States<V> {
    copy: V,
    /// After each of the edits, times its scale.
    edited: [V; EDITS.len()],
    unrelated: V,
}

impl<V: Copy> CellArcs<'_, V> {
    #[inline(always)]
    fn arc(&self, state: usize, kind: usize) -> V {
        self.row.moves[FIRST[state] + kind]
    }

    /// `value` where the output's next symbol is the row's symbol of this index, and 0 elsewhere.
    #[inline(always)]
    fn if_same<S: Simd>(&self, index: usize, value: V) -> V
    where
        V: Floats<S>,
    {
        value.only_where(self.row.symbols[index].simd_eq(self.symbol))
    }

    #[inline(always)]
    fn states<S: Simd>(&self, Flow { diagonal, above, left }: &Flow<V, MASSES>) -> States<V>
    where
        V: Floats<S>,
    {
        let (copy, [a, b, c]) = (diagonal[COPIED] + left[REPEATED], self.scales);
        let edited = [left[ADDED] * a, above[DELETED] * b, diagonal[REPLACED] * c];
        let strayed = edited[2].mul_add(self.arc(SUBSTITUTE, STRAY), above[DROPPED]);
        States { copy, edited, unrelated: copy.mul_add(self.arc(COPY, STRAY), strayed) + left[STREWN] }
    }

    /// The flow into a move from the states after an edit, before the factor. The cell to the left is waited on last.
    #[inline(always)]
    fn after_edits<S: Simd>(&self, [insert, delete, substitute]: &[V; EDITS.len()], kind: usize) -> V
    where
        V: Floats<S>,
    {
        let early = delete.mul_add(self.arc(DELETE, kind), *substitute * self.arc(SUBSTITUTE, kind));
        insert.mul_add(self.arc(INSERT, kind), early)
    }

    /// The flow into one of the edits, from every state but the unrelated one.
    #[inline(always)]
    fn flow<S: Simd>(&self, states: &States<V>, kind: usize) -> V
    where
        V: Floats<S>,
    {
        self.after_edits(&states.edited, kind).mul_add(self.factors[kind - INSERT], states.copy * self.arc(COPY, kind))
    }

    /// All that enters along the diagonal and can go on.
    #[inline(always)]
    pub fn live_diagonal<S: Simd>(&self, diagonal: &[V; MASSES]) -> V
    where
        V: Floats<S>,
    {
        diagonal[COPIED] + diagonal[REPLACED] + self.if_same(2, diagonal[HALF_SWAPPED])
    }

    #[inline(always)]
    pub fn forward<S: Simd>(&self, inflow: &Flow<V, MASSES>) -> [V; MASSES]
    where
        V: Floats<S>,
    {
        let states @ &States { copy, unrelated, .. } = &self.states(inflow);
        let copied = copy.mul_add(self.arc(COPY, COPY), self.after_edits(&states.edited, COPY));
        let replaced = unrelated.mul_add(self.arc(STRAY, SUBSTITUTE), self.flow(states, SUBSTITUTE));
        let mut sent = [copy; MASSES];
        sent[COPIED] = self.if_same(0, unrelated.mul_add(self.arc(STRAY, COPY), copied))
            + self.if_same(2, inflow.diagonal[HALF_SWAPPED]);
        sent[REPLACED] = replaced * self.writes[SUBSTITUTED];
        sent[HALF_SWAPPED] = self.if_same(1, copy * self.arc(COPY, SWAP));
        sent[DELETED] = self.flow(states, DELETE);
        sent[DROPPED] = unrelated * self.arc(STRAY, DELETE);
        sent[REPEATED] = copy * self.if_same(0, self.arc(COPY, REPEAT));
        sent[ADDED] = self.flow(states, INSERT) * self.writes[INSERTED];
        sent[STREWN] = unrelated * (self.arc(STRAY, INSERT) * self.writes[UNRELATED]);
        sent
    }

    /// Differentiates [`Self::forward`]. `sums` gains each move's posterior, short of the move's own probability.
    /// Returns the neighbours' betas, and the unrelated writer's posterior.
    #[inline(always)]
    pub fn backward<S: Simd>(
        &self,
        (inflow, beta): (&Flow<V, MASSES>, &[V; MASSES]),
        sums: &mut [V; ARCS],
        found: &mut Posteriors,
    ) -> (Flow<V, MASSES>, V)
    where
        V: Floats<S>,
    {
        let (states, zero) = (self.states(inflow), V::splat(self.symbol.token(), 0.0));
        // The beta that each move leads to.
        let mut onward = [zero; MOVES];
        onward[COPY] = self.if_same(0, beta[COPIED]);
        onward[DELETE] = beta[DROPPED];
        onward[INSERT] = self.writes[UNRELATED] * beta[STREWN];
        onward[SUBSTITUTE] = self.writes[SUBSTITUTED] * beta[REPLACED];
        onward[STRAY] = self.leave::<S, STRAY>(states.unrelated, &onward, sums);
        let strewn = states.unrelated * self.arc(STRAY, INSERT) * onward[INSERT];

        (onward[DELETE], onward[INSERT]) = (beta[DELETED], self.writes[INSERTED] * beta[ADDED]);
        (onward[SWAP], onward[REPEAT]) = (self.if_same(1, beta[HALF_SWAPPED]), self.if_same(0, beta[REPEATED]));
        let mut betas = [self.leave::<S, COPY>(states.copy, &onward, sums); MASSES];
        (betas[DROPPED], betas[STREWN], betas[HALF_SWAPPED]) =
            (onward[STRAY], onward[STRAY], self.if_same(2, beta[COPIED]));
        let replaced = states.unrelated.mul_add(self.arc(STRAY, SUBSTITUTE), self.flow(&states, SUBSTITUTE));
        found.drawn =
            [Stored::of(replaced * onward[SUBSTITUTE]), Stored::of(self.flow(&states, INSERT) * onward[INSERT])];

        for k in 0..EDITS.len() {
            let kind = EDITS[k];
            onward[kind] *= self.factors[k];
            found.followed[1 + k] = Stored::of(self.after_edits(&states.edited, kind) * onward[kind]);
        }
        let [insert, delete, substitute] = states.edited;
        let left = [
            self.leave::<S, INSERT>(insert, &onward, sums),
            self.leave::<S, DELETE>(delete, &onward, sums),
            self.leave::<S, SUBSTITUTE>(substitute, &onward, sums),
        ];
        let visits = [insert * left[0], delete * left[1], substitute * left[2]];
        found.followed[0] = Stored::of(visits[0] + visits[1] + visits[2]);
        for k in 0..EDITS.len() {
            found.followed[1 + EDITS.len() + k] = Stored::of(self.after_edits(&visits, EDITS[k]));
        }
        let [a, b, c] = self.scales;
        (betas[ADDED], betas[DELETED], betas[REPLACED]) = (left[0] * a, left[1] * b, left[2] * c);
        (Flow { diagonal: betas, above: betas, left: betas }, strewn)
    }

    /// One state's part of [`Self::backward`]. The moves that wait on the cell to the right come last.
    #[inline(always)]
    fn leave<S: Simd, const STATE: usize>(&self, mass: V, onward: &[V; MOVES], sums: &mut [V; ARCS]) -> V
    where
        V: Floats<S>,
    {
        let mut beta = onward[COPY] * self.arc(STATE, COPY);
        sums[FIRST[STATE] + COPY] = mass.mul_add(onward[COPY], sums[FIRST[STATE] + COPY]);
        for turn in 0..MOVES - 1 {
            let kind = [DELETE, SUBSTITUTE, SWAP, REPEAT, INSERT, STRAY][turn];
            if kind < OPEN[STATE] {
                beta = onward[kind].mul_add(self.arc(STATE, kind), beta);
                sums[FIRST[STATE] + kind] = mass.mul_add(onward[kind], sums[FIRST[STATE] + kind]);
            }
        }
        beta
    }
}

//! The context model's states and moves, and the keys of the contexts that they depend on.

use std::ops::Range;

/// Copies the next symbol, or ends the output if there is none.
pub(crate) const COPY: usize = 0;
pub(crate) const INSERT: usize = 1;
pub(crate) const DELETE: usize = 2;
pub(crate) const SUBSTITUTE: usize = 3;
/// Enters the unrelated state, and moves again from there.
pub(crate) const STRAY: usize = 4;
/// Reads two symbols, and writes them the other way round.
pub(crate) const SWAP: usize = 5;
/// Writes the next symbol without reading it.
pub(crate) const REPEAT: usize = 6;
pub(crate) const MOVES: usize = 7;
/// The moves that have a factor for the last symbol written. The factors apply in the states that they lead to.
pub(crate) const EDITS: [usize; 3] = [INSERT, DELETE, SUBSTITUTE];

/// Whether a move is impossible once the input has ended.
pub(super) fn needs_input(kind: usize) -> bool {
    !matches!(kind, COPY | INSERT | STRAY)
}

/// A state has the number of the move that leads to it. [`COPY`] is also the start, and follows a repeat or a whole
/// swap. [`STRAY`] is the unrelated state, which lasts until a copy or a substitution. [`SWAP`] is half way through
/// one, with no choice.
pub(crate) const STATES: usize = 6;
/// How many of the moves, from the first, are open in each state that has a choice.
pub(crate) const OPEN: [usize; 5] = [7, 4, 4, 5, 4];
/// Where each state's moves start in a list of all of them.
pub(crate) const FIRST: [usize; 5] = [0, 7, 11, 15, 20];
pub(crate) const ARCS: usize = 24;

/// Where one state's moves are in that list.
#[inline]
pub(super) fn arcs_of(state: usize) -> Range<usize> {
    FIRST[state]..FIRST[state] + OPEN[state]
}

/// A value for each state's moves, in whole cache lines.
#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
pub(crate) struct Moves(pub [f64; ARCS]);

/// What an untrained model does, state after state.
pub(super) const PRIOR: [f64; ARCS] = [
    0.83, 0.04, 0.04, 0.05, 0.02, 0.01, 0.01, // After a copy.
    0.62, 0.15, 0.05, 0.18, // After an insertion.
    0.62, 0.05, 0.15, 0.18, // After a deletion.
    0.619, 0.09, 0.09, 0.2, 0.001, // After a substitution.
    0.099, 0.45, 0.45, 0.001, // Unrelated.
];

/// The distributions that a written symbol is drawn from. The first two also depend on the input.
pub(crate) const SUBSTITUTED: usize = 0;
pub(crate) const INSERTED: usize = 1;
pub(crate) const UNRELATED: usize = 2;
pub(crate) const WRITERS: usize = 3;

/// Stands before and after each string.
pub(crate) const BORDER: u32 = u32::MAX - 1;
/// Stands for the parts of a key that a shorter context leaves out.
pub(crate) const ANY: u32 = u32::MAX;

/// A context, with the part that matters most first. Backing off drops the last part.
pub(crate) type Key = [u32; DEPTH];
pub(crate) const DEPTH: usize = 4;
/// The last symbols written, latest first.
pub(crate) type History = [u32; HISTORY];
pub(crate) const HISTORY: usize = 2;

/// How much of the history each writer uses.
pub(crate) const HISTORY_USED: [usize; WRITERS] = [1, 2, 2];
/// The shortest context of the input that a writer uses: the class and one symbol.
pub(super) const SHORTEST_WRITING: usize = 2;

/// Each length of context has its own smoothing in each distribution: first each state's moves, then each writer.
pub(super) const MOVE_LEVELS: usize = OPEN.len() * (DEPTH + 1);
pub(super) const LEVELS: usize =
    MOVE_LEVELS + writer_levels(SUBSTITUTED) + writer_levels(INSERTED) + writer_levels(UNRELATED);

pub(super) const fn writer_levels(writer: usize) -> usize {
    HISTORY_USED[writer] + 1 + if writer == UNRELATED { 0 } else { DEPTH + 1 - SHORTEST_WRITING }
}

/// The first part of an input's key. It lets letters share what happens to doubled ones.
pub(crate) const SINGLE: u32 = 0;
pub(crate) const DOUBLED: u32 = 1;
pub(crate) const AT_END: u32 = 2;
pub(crate) const NULL_INPUT: u32 = 3;
pub(super) const CLASSES: [u32; 4] = [SINGLE, DOUBLED, AT_END, NULL_INPUT];

#[inline(always)]
pub(crate) fn symbol_at(string: &[u32], position: usize) -> u32 {
    string.get(position).copied().unwrap_or(BORDER)
}

/// The symbol `distance` places before `position`.
#[inline(always)]
pub(crate) fn symbol_before(string: &[u32], position: usize, distance: usize) -> u32 {
    symbol_at(string, position.wrapping_sub(distance))
}

/// The next symbol, the one after it and the one before it; at the end, the last three. `None` is the null input.
#[inline(always)]
pub(crate) fn input_key(input: Option<&[u32]>, position: usize) -> Key {
    let Some(input) = input else { return [NULL_INPUT, BORDER, BORDER, BORDER] };
    let before = |distance| symbol_before(input, position, distance);
    match input.get(position) {
        Some(&next) => {
            [if next == before(1) { DOUBLED } else { SINGLE }, next, symbol_at(input, position + 1), before(1)]
        }
        None => [AT_END, before(1), before(2), before(3)],
    }
}

#[inline(always)]
pub(crate) fn history(output: &[u32], position: usize) -> History {
    [symbol_before(output, position, 1), symbol_before(output, position, 2)]
}

/// One state's probabilities of the moves, given the factors for the last symbol written.
#[inline]
pub(crate) fn moves_of(state: usize, all: &[f64; ARCS], factors: [f64; EDITS.len()]) -> [f64; MOVES] {
    let mut moves = [0.0; MOVES];
    moves[..OPEN[state]].copy_from_slice(&all[arcs_of(state)]);
    if EDITS.contains(&state) {
        EDITS.into_iter().zip(factors).for_each(|(kind, factor)| moves[kind] *= factor);
        let scale = moves.iter().sum::<f64>().recip();
        moves = moves.map(|p| p * scale);
    }
    moves
}

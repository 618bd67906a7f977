//! The context model's states and moves, and the keys of the contexts that they depend on.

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

/// A state has the number of the move that leads to it. [`COPY`] is also the start, and follows a repeat or a whole
/// swap. [`STRAY`] is the unrelated state, which lasts until a copy. [`SWAP`] is half way through one, with no choice.
pub(crate) const STATES: usize = 6;
/// How many of the moves, from the first, are open in each state that has a choice.
pub(crate) const OPEN: [usize; 5] = [7, 5, 5, 5, 3];
/// Where each state's moves start in a list of all of them.
pub(crate) const FIRST: [usize; 5] = [0, 7, 12, 17, 22];
pub(crate) const ARCS: usize = 25;

/// What an untrained model does, state after state.
pub(super) const PRIOR: [f64; ARCS] = [
    0.83, 0.04, 0.04, 0.05, 0.02, 0.01, 0.01, // After a copy.
    0.6, 0.15, 0.05, 0.18, 0.02, // After an insertion.
    0.6, 0.05, 0.15, 0.18, 0.02, // After a deletion.
    0.6, 0.09, 0.09, 0.2, 0.02, // After a substitution.
    0.1, 0.45, 0.45, // Unrelated.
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

/// The first part of an input's key. It lets letters share what happens to doubled ones.
pub(super) const SINGLE: u32 = 0;
pub(super) const DOUBLED: u32 = 1;
pub(crate) const AT_END: u32 = 2;
pub(super) const NULL_INPUT: u32 = 3;

/// The probabilities of these two moves after a copy. The last symbol has none to swap with, and is copied instead.
#[inline(always)]
pub(crate) fn copy_and_swap(moves: &[f64; ARCS], is_last: bool) -> (f64, f64) {
    let unusable = moves[SWAP] * f64::from(is_last);
    (moves[COPY] + unusable, moves[SWAP] - unusable)
}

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

/// The last three symbols written before `position`, latest first.
#[inline(always)]
pub(crate) fn output_key(output: &[u32], position: usize) -> Key {
    let before = |distance| symbol_before(output, position, distance);
    [before(1), before(2), before(3), ANY]
}

#[inline(always)]
pub(super) fn shortened(key: Key, depth: usize) -> Key {
    std::array::from_fn(|part| if part < depth { key[part] } else { ANY })
}

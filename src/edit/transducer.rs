//! A model seen as a machine that reads an input and takes one action at a time.
//!
//! Alignment, sampling and n-best search know the model only through this file. A *state* is whatever the next action
//! depends on besides the input: for the backoff model the region of the last action, and for the context model that
//! action itself.

use super::context::arcs::ContextArcs;
use super::context::moves::{self, EDITS, History, Key, input_key, symbol_at, symbol_before};
use super::counts::{COPY, DELETE, EDIT, INSERT, KEEP, SUBSTITUTE};
use super::edits::EditKind;
use super::snapshot::Snapshot;

pub(super) const BACKOFF_STATES: usize = 2;
pub(super) const CONTEXT_STATES: usize = moves::STATES;
pub(super) const START_STATE: usize = 0;
const _: () = assert!(START_STATE == KEEP && START_STATE == moves::COPY);
/// No state has more actions open than this.
const MOST_ACTIONS: usize = 9;

/// Where an action gets the symbol that it writes. The first [`DRAWN`] draw it, and the next three take it from the
/// input.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Writer {
    Substituted = moves::SUBSTITUTED as isize,
    Inserted = moves::INSERTED as isize,
    Unrelated = moves::UNRELATED as isize,
    Next,
    AfterNext,
    Previous,
    Nothing,
}

pub(super) const DRAWN: usize = moves::WRITERS;
/// A value for each [`Writer`].
pub(super) type ByWriter = [f64; Writer::Nothing as usize + 1];

#[derive(Clone, Copy)]
pub(super) struct Action {
    pub kind: EditKind,
    pub writer: Writer,
    /// Of taking this action, whatever it then writes.
    pub probability: f64,
    pub next_state: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Transducer<'a> {
    pub model: &'a Snapshot,
    pub input: &'a [u32],
    is_null: bool,
}

/// The transducer once it has read some of its input.
///
/// A drawn symbol's probability is `own_shares` + `weights` * [`Transducer::priors`], and only the last of those
/// depends on what has been written.
#[derive(Clone, Copy)]
pub(super) struct Position<'a> {
    model: &'a Snapshot,
    /// What [`Writer::Next`] and the two after it write; a border if there is nothing.
    pub symbols: [u32; 3],
    key: Key,
    /// The backoff model's row, or the context model's context.
    id: u32,
    factors: [f64; EDITS.len()],
}

impl<'a> Transducer<'a> {
    /// `None` is the null input.
    pub fn new(model: &'a Snapshot, input: Option<&'a [u32]>) -> Self {
        Self { model, input: input.unwrap_or_default(), is_null: input.is_none() }
    }

    /// Its actions need [`Position::after`].
    #[inline]
    pub fn at(&self, position: usize) -> Position<'a> {
        let (model, input) = (self.model, self.input);
        let symbols = [symbol_at(input, position), symbol_at(input, position + 1), symbol_before(input, position, 1)];
        match &model.context {
            Some(arcs) => {
                let key = input_key((!self.is_null).then_some(input), position);
                Position { model, symbols, key, id: arcs.context(key), factors: [1.0; EDITS.len()] }
            }
            None => {
                let id = input.get(position).map_or(0, |&symbol| model.arcs.row_lookup().id(symbol));
                Position { model, symbols, key: Key::default(), id, factors: [1.0; EDITS.len()] }
            }
        }
    }

    /// Gives each drawing writer's prior for a symbol, after a history.
    #[inline]
    pub fn priors(&self, history: History) -> impl Fn(u32) -> [f64; DRAWN] + use<'a> {
        let found = self.model.context.as_ref().map(|arcs| (arcs, arcs.history(history)));
        move |symbol| found.map_or([0.0; DRAWN], |(arcs, history)| arcs.priors(history, symbol))
    }
}

impl<'a> Position<'a> {
    fn is_at_end(&self) -> bool {
        self.symbols[0] == moves::BORDER
    }

    /// The same position, with the last symbol written.
    #[inline]
    pub fn after(&self, last: u32) -> Self {
        let factors = self.model.context.as_ref().map_or(self.factors, |arcs| arcs.factors(self.symbols[0], last));
        Self { factors, ..*self }
    }

    /// The actions that are open in a state. Their probabilities sum to 1.
    #[inline]
    pub fn actions(&self, state: usize) -> impl Iterator<Item = Action> + use<> {
        let idle = Action { kind: EditKind::End, writer: Writer::Nothing, probability: 0.0, next_state: START_STATE };
        let (mut actions, mut count) = ([idle; MOST_ACTIONS], 0);
        let add = |kind, writer, next_state, probability| {
            let ends = kind == EditKind::Copy && self.is_at_end();
            let (kind, writer) = if ends { (EditKind::End, Writer::Nothing) } else { (kind, writer) };
            actions[count] = Action { kind, writer, probability, next_state };
            count += usize::from(probability > 0.0);
        };
        match &self.model.context {
            Some(arcs) => self.context_actions(arcs, state, add),
            None => self.backoff_actions(state, add),
        }
        actions.into_iter().take(count)
    }

    #[inline]
    fn backoff_actions(&self, state: usize, mut add: impl FnMut(EditKind, Writer, usize, f64)) {
        let parameters = &self.model.arcs.parameters;
        let [keep, edit] = parameters.transitions[state];
        add(EditKind::Copy, Writer::Next, KEEP, keep);
        if self.is_at_end() {
            return add(EditKind::Insert, Writer::Inserted, EDIT, edit);
        }
        let shares = parameters.edits[self.id as usize];
        add(EditKind::Copy, Writer::Next, EDIT, edit * shares[COPY]);
        add(EditKind::Substitute, Writer::Substituted, EDIT, edit * shares[SUBSTITUTE]);
        add(EditKind::Delete, Writer::Nothing, EDIT, edit * shares[DELETE]);
        add(EditKind::Insert, Writer::Inserted, EDIT, edit * shares[INSERT]);
    }

    fn context_actions(&self, arcs: &ContextArcs, state: usize, mut add: impl FnMut(EditKind, Writer, usize, f64)) {
        use moves::{COPY, DELETE, FIRST, INSERT, REPEAT, STRAY, SUBSTITUTE, SWAP};
        if state == SWAP {
            return add(EditKind::Substitute, Writer::Previous, COPY, f64::from(!self.is_at_end()));
        }
        let all = arcs.moves(self.key, self.id);
        let (own, unrelated) = (moves::moves_of(state, &all, self.factors), &all[FIRST[STRAY]..]);
        let (strays, direct) = if state == STRAY { (1.0, 0.0) } else { (own[STRAY], 1.0) };
        let either_way = |kind: usize| direct * own[kind] + strays * unrelated[kind];
        add(EditKind::Copy, Writer::Next, COPY, either_way(COPY));
        add(EditKind::Substitute, Writer::Substituted, SUBSTITUTE, either_way(SUBSTITUTE));
        if state != STRAY {
            add(EditKind::Delete, Writer::Nothing, DELETE, own[DELETE]);
            add(EditKind::Insert, Writer::Inserted, INSERT, own[INSERT]);
        }
        add(EditKind::Delete, Writer::Nothing, STRAY, strays * unrelated[DELETE]);
        add(EditKind::Insert, Writer::Unrelated, STRAY, strays * unrelated[INSERT]);
        if state == COPY {
            add(EditKind::Substitute, Writer::AfterNext, SWAP, own[SWAP]);
            add(EditKind::Insert, Writer::Next, COPY, own[REPEAT]);
        }
    }

    /// For each drawing writer.
    #[inline]
    pub fn own_shares(&self, symbol: u32) -> [f64; DRAWN] {
        let [substituted, inserted] = match &self.model.context {
            Some(arcs) => arcs.own_shares(self.id, symbol),
            None => self.model.arcs.writes(self.id, symbol),
        };
        [substituted, inserted, 0.0]
    }

    /// For each drawing writer.
    #[inline]
    pub fn weights(&self) -> [f64; DRAWN] {
        self.model.context.as_ref().map_or([0.0; DRAWN], |arcs| {
            let [substituted, inserted] = arcs.by_input.weights(self.id);
            [substituted, inserted, 1.0]
        })
    }

    /// The probability that each writer writes a symbol, given its own shares and priors.
    #[inline]
    pub fn writes(&self, symbol: u32, own_shares: [f64; DRAWN], priors: [f64; DRAWN]) -> ByWriter {
        let weights = self.weights();
        let [a, b, c] = std::array::from_fn(|writer| own_shares[writer] + weights[writer] * priors[writer]);
        let [d, e, f] = self.symbols.map(|taken| f64::from(taken == symbol));
        [a, b, c, d, e, f, 0.0]
    }

    /// The context model's draw, or `None` if the symbol is to be any of the alphabet's, evenly.
    pub fn draw(
        &self,
        arcs: &ContextArcs,
        writer: Writer,
        history: History,
        uniform: impl FnMut() -> f64,
    ) -> Option<u32> {
        arcs.draw(writer as usize, self.id, history, uniform)
    }

    /// How the backoff model spreads a draw over the learned symbols. A symbol can come more than once, and its shares
    /// then add up. What is left is spread evenly over the rest of the alphabet.
    pub fn shares(&self, writer: Writer) -> impl Iterator<Item = (u32, f64)> + Clone + use<'a> {
        let (parameters, copy_only) = (&self.model.arcs.parameters, self.model.alphabet.copy_only());
        let (support, symbols, row) = (&parameters.support, self.model.learned_outputs(), self.id as usize);
        let (columns, entries, weight, table) = if writer == Writer::Substituted {
            let entries = &parameters.substitutions[support.entries(row)];
            (support.columns(row), entries, parameters.backoff_weights[row], &parameters.backoff)
        } else {
            (&[][..], &[][..], 1.0, &parameters.insertions)
        };
        let own = columns.iter().zip(entries).map(move |(&column, &share)| (symbols[column as usize], share));
        let backed_off = symbols.iter().zip(table).map(move |(&symbol, share)| (symbol, weight * share));
        own.chain(backed_off).filter(move |(symbol, _)| !copy_only.contains(symbol))
    }
}

impl Snapshot {
    /// The output symbols that training has seen, ascending. The model cannot tell the others apart.
    pub(super) fn learned_outputs(&self) -> &[u32] {
        self.arcs.parameters.support.outputs.symbols()
    }
}

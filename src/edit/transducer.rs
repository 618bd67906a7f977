//! A model seen as a machine that reads an input and takes one action at a time.
//!
//! Alignment, sampling and n-best search know the model only through this file. A *state* is whatever the next action
//! depends on besides the input; for the backoff model, that is the region of the last action.

use super::counts::{COPY, DELETE, EDIT, INSERT, KEEP, SUBSTITUTE};
use super::edits::EditKind;
use super::snapshot::Snapshot;

pub(super) const STATES: usize = 2;
pub(super) const START_STATE: usize = KEEP;
/// No state has more actions open than this.
pub(super) const MOST_ACTIONS: usize = 5;

#[derive(Clone, Copy)]
pub(super) struct Action {
    pub kind: EditKind,
    /// Of taking this action, whatever it then writes.
    pub probability: f64,
    pub next_state: usize,
}

#[derive(Clone, Copy)]
pub(super) struct Transducer<'a> {
    pub model: &'a Snapshot,
    pub input: &'a [u32],
}

impl Transducer<'_> {
    #[inline]
    fn row(&self, position: usize) -> Option<usize> {
        self.input.get(position).map(|&symbol| self.model.arcs.row_lookup().id(symbol) as usize)
    }

    /// The actions open after `position` input symbols have been read. Their probabilities sum to 1.
    #[inline]
    pub fn actions(&self, position: usize, state: usize) -> impl Iterator<Item = Action> + use<> {
        let parameters = &self.model.arcs.parameters;
        let regions = parameters.transitions[state];
        let edit = |kind, share: f64| Action { kind, probability: regions[EDIT] * share, next_state: EDIT };
        let keep = |kind| Action { kind, probability: regions[KEEP], next_state: KEEP };
        let (mut actions, mut count) = ([keep(EditKind::End); MOST_ACTIONS], 2);
        if let Some(row) = self.row(position) {
            let shares = parameters.edits[row];
            actions = [
                keep(EditKind::Copy),
                edit(EditKind::Copy, shares[COPY]),
                edit(EditKind::Substitute, shares[SUBSTITUTE]),
                edit(EditKind::Delete, shares[DELETE]),
                edit(EditKind::Insert, shares[INSERT]),
            ];
            count = MOST_ACTIONS;
        } else {
            actions[1] = edit(EditKind::Insert, 1.0);
        }
        actions.into_iter().take(count)
    }

    /// The probability that an action of this kind writes `symbol`.
    pub fn writes(&self, kind: EditKind, position: usize, symbol: u32) -> f64 {
        let arcs = &self.model.arcs;
        let (parameters, column) = (&arcs.parameters, arcs.column_lookup().id(symbol));
        match (kind, self.row(position)) {
            (EditKind::Copy, Some(_)) => f64::from(self.input[position] == symbol),
            (EditKind::Insert, _) => arcs.insertions[column as usize],
            (EditKind::Substitute, Some(row)) if column <= arcs.column_lookup().unseen() => {
                let entry = parameters.support.find(row as u32, column);
                parameters.substitution(row, column as usize, entry.map_or(0.0, |at| parameters.substitutions[at]))
            }
            _ => 0.0,
        }
    }

    /// How a substitution or an insertion spreads its probability over the learned symbols. A symbol can come more
    /// than once, and its shares then add up. What is left is spread evenly over the rest of the alphabet.
    pub fn shares(&self, kind: EditKind, position: usize) -> impl Iterator<Item = (u32, f64)> + Clone {
        let (parameters, copy_only) = (&self.model.arcs.parameters, self.model.alphabet.copy_only());
        let (support, symbols) = (&parameters.support, self.model.learned_outputs());
        let (columns, entries, weight, table) = match self.row(position).filter(|_| kind == EditKind::Substitute) {
            Some(row) => {
                let entries = &parameters.substitutions[support.entries(row)];
                (support.columns(row), entries, parameters.backoff_weights[row], &parameters.backoff)
            }
            None => (&[][..], &[][..], 1.0, &parameters.insertions),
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

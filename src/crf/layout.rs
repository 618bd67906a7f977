//! The cheapest way to compute a structure. It never changes, and a model's versions and corpora share it.
//!
//! Each token gets a row of scores, whose places are called slots. Where all the arcs into each state agree on their
//! label and on their sets that have features, a slot is a state, and the biases make one table of transitions.
//! Otherwise a slot is an arc's lane.

use super::feature_rows::{FeatureRow, FeatureRows};
use super::names::Names;
use super::structure::{CrfStructure, MAX_COUNT};
use crate::chain::grid::Grid;
use crate::chain::{EntropyArc, Topology};
use crate::error::{Result, require};
use crate::memory;
use crate::order::order_by;
use crate::simd::LANES;
use crate::simd::rows::QUAD;

pub(super) const NONE: u32 = u32::MAX;
/// A feature gets a padded row when it has a weight in one of this many columns. Fewer are quicker one at a time.
const DENSE_SHARE: usize = 8;
/// The most scores of arcs that a thread holds at once. Longer sequences are scored a window at a time.
const WINDOW_SCORES: usize = 1 << 20;

pub(crate) struct Layout {
    pub structure: CrfStructure,
    pub feature_names: Option<Names>,
    pub label_names: Option<Names>,
    pub(super) arcs: Vec<EntropyArc>,
    pub(super) grid: Grid,
    pub(super) slots_are_states: bool,
    /// [`NONE`] where no arc uses the slot.
    pub(super) slot_labels: Vec<u32>,
    pub(super) arc_slots: Vec<u32>,
    /// The arcs in order of source and label, and where each source's start.
    leaving: (Vec<u32>, Vec<usize>),
    /// By state and label, the arc and its target, or [`NONE`]. Empty if they do not decide the arc, or few have one.
    moves: Vec<(u32, u32)>,
    /// Features are summed into columns, one for each set that has any. If each such set scores a slot of its own,
    /// the columns are the slots. If not, these pairs of a column and a slot join them.
    pub(super) links: Option<Vec<(u32, u32)>>,
    pub(super) columns: usize,
    pub(super) features: FeatureRows,
    /// The column of each entry. The packed table has the entries, the padded rows, and then the parts below.
    pub(super) entry_columns: Vec<u32>,
    /// Where it has a padded row of initial weights, one of final weights, and each set's bias.
    pub(super) ends_at: usize,
    pub(super) biases_at: usize,
    pub(super) packed_length: usize,
    /// Each parameter's place in it.
    pub(super) places: Vec<u32>,
}

impl Layout {
    pub fn new(structure: CrfStructure, feature_names: Option<Names>, label_names: Option<Names>) -> Result<Self> {
        structure.check()?;
        for (what, names, count) in
            [("feature", &feature_names, structure.feature_count), ("label", &label_names, structure.label_count)]
        {
            let found = names.as_ref().map_or(count as usize, Names::len);
            require!(found == count as usize, "there are {found} {what} names for {count} {what}s");
        }
        let (states, all) = (structure.state_count as usize, &structure.arcs);
        let arcs = memory::collect(all.iter().map(|arc| EntropyArc { source: arc.source, target: arc.target }))?;
        let grid = Grid::new(&Topology { states, arcs: Some(&arcs) })?;

        let sets = memory::collect(structure.sets_of_arcs())?;
        let featured = |arc: usize| sets[arc].iter().copied().filter(|&set| structure.set_size(set as usize) > 0);
        let mut entering = memory::filled(states, usize::MAX)?;
        all.iter().enumerate().for_each(|(index, arc)| entering[arc.target as usize] = index);
        let slots_are_states = all.iter().enumerate().all(|(index, arc)| {
            let other = entering[arc.target as usize];
            arc.label == all[other].label && featured(index).eq(featured(other))
        });
        let arc_slots = if slots_are_states {
            memory::collect(all.iter().map(|arc| arc.target))
        } else {
            memory::copied(&grid.lanes)
        }?;
        let mut slot_labels = memory::filled(if slots_are_states { grid.width } else { grid.size() }, NONE)?;
        let mut links = Vec::new();
        for (arc, &slot) in arc_slots.iter().enumerate() {
            if std::mem::replace(&mut slot_labels[slot as usize], all[arc].label) == NONE {
                featured(arc).try_for_each(|set| memory::push(&mut links, (set, slot)))?;
            }
        }
        let (set_columns, columns, links) = assign_columns(links, structure.set_sizes.len(), slot_labels.len())?;

        let key = |&arc: &u32| (all[arc as usize].source as usize, all[arc as usize].label);
        let order = order_by(all.len(), &|arc| [all[arc].source, all[arc].label, 0])?;
        let starts = memory::collect((0..states + 1).map(|state| order.partition_point(|arc| key(arc).0 < state)))?;
        let deterministic = order.windows(2).all(|pair| key(&pair[0]) != key(&pair[1]));
        let (labels, mut moves) = (structure.label_count as usize, Vec::new());
        if deterministic && states.saturating_mul(labels) <= all.len().saturating_mul(16).max(1 << 16) {
            moves = memory::filled(states * labels, (NONE, NONE))?;
            for (index, arc) in (0..).zip(all) {
                moves[arc.source as usize * labels + arc.label as usize] = (index, arc.target);
            }
        }
        drop(sets);
        let mut layout = Self {
            structure,
            feature_names,
            label_names,
            arcs,
            grid,
            slots_are_states,
            slot_labels,
            arc_slots,
            leaving: (order, starts),
            moves,
            links,
            columns,
            features: FeatureRows::default(),
            entry_columns: Vec::new(),
            ends_at: 0,
            biases_at: 0,
            packed_length: 0,
            places: Vec::new(),
        };
        layout.pack(&set_columns)?;
        Ok(layout)
    }

    /// Gives each parameter its place, so that a feature's weights lie together.
    fn pack(&mut self, set_columns: &[u32]) -> Result<()> {
        let structure = &self.structure;
        let in_use = || structure.features_of_sets().zip(set_columns).filter(|(_, column)| **column != NONE);
        self.features = FeatureRows::new(structure.feature_count, structure.parameter_count());
        for feature in in_use().flat_map(|(features, _)| features) {
            self.features.get_or_add(feature)?.length += 1;
        }
        let is_dense = |row: &FeatureRow| row.length > 1 && row.length as usize * DENSE_SHARE >= self.columns;
        let entries: usize =
            self.features.rows.iter().filter(|row| !is_dense(row)).map(|row| row.length as usize).sum();
        let (mut next_entry, mut next_row) = (0, entries.next_multiple_of(LANES));
        for row in &mut self.features.rows {
            // An entry row's length counts up again as its entries are placed.
            let (next, room, length) = if is_dense(row) {
                (&mut next_row, self.columns, NONE)
            } else {
                (&mut next_entry, row.length as usize, 0)
            };
            *row = FeatureRow { start: std::mem::replace(next, *next + room) as u32, length };
        }
        const { assert!(MAX_COUNT * (DENSE_SHARE + 4) < NONE as usize) };
        (self.ends_at, self.biases_at) = (next_row, next_row + 2 * self.grid.width);
        // The weights of a set that no arc has all share one last place, which nothing reads or adds to.
        let unused = self.biases_at + set_columns.len();
        self.packed_length = (unused + 1).next_multiple_of(LANES);
        self.entry_columns = memory::filled(entries, 0)?;
        self.places = memory::with_capacity(structure.parameter_count())?;
        let ends = (0..self.grid.states).flat_map(|state| [state, self.grid.width + state]);
        self.places.extend(ends.map(|place| (self.ends_at + place) as u32));
        for (set, (features, &column)) in structure.features_of_sets().zip(set_columns).enumerate() {
            self.places.push((self.biases_at + set) as u32);
            self.places.extend(features.map(|feature| match self.features.get_mut(feature) {
                Some(FeatureRow { start, length: NONE }) if column != NONE => *start + column,
                Some(FeatureRow { start, length }) if column != NONE => {
                    let place = *start + std::mem::replace(length, *length + 1);
                    self.entry_columns[place as usize] = column;
                    place
                }
                _ => unused as u32,
            }));
        }
        Ok(())
    }

    pub(super) fn topology(&self) -> Topology<'_> {
        Topology { states: self.grid.states, arcs: Some(&self.arcs) }
    }

    pub(super) fn slots(&self) -> usize {
        self.slot_labels.len()
    }

    /// How many tokens are scored at once.
    pub(super) fn window(&self) -> usize {
        if self.slots_are_states { u32::MAX as usize } else { (WINDOW_SCORES / self.slots()).max(1) }
    }

    /// About how many nanoseconds a token's marginals take.
    pub(super) fn token_work(&self) -> usize {
        self.grid.size() * 3 / 8 + 2 * self.grid.width + self.feature_work()
    }

    /// The part of that which is outside the lattice.
    pub(super) fn feature_work(&self) -> usize {
        40 + 3 * self.slots()
    }

    /// The arcs that leave a state, in order of label.
    #[inline]
    pub(super) fn leaving(&self, state: u32) -> &[u32] {
        let (order, starts) = &self.leaving;
        &order[starts[state as usize]..starts[state as usize + 1]]
    }

    /// Whether [`Self::follow`] may be used.
    pub(super) fn can_follow(&self) -> bool {
        !self.moves.is_empty()
    }

    /// The arc that leaves a state with a label, and its target.
    #[inline]
    pub(super) fn follow(&self, state: u32, label: u32) -> Option<(u32, u32)> {
        let labels = self.structure.label_count;
        (label < labels)
            .then(|| self.moves[state as usize * labels as usize + label as usize])
            .filter(|found| found.0 != NONE)
    }

    /// Whether a corpus made for one suits the other.
    pub(super) fn matches(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
            || (self.structure == other.structure
                && self.feature_names == other.feature_names
                && self.label_names == other.label_names)
    }
}

type Links = Vec<(u32, u32)>;

/// Takes pairs of a set and a slot. Returns each set's column, the padded number of columns, and any links.
fn assign_columns(mut links: Links, sets: usize, slots: usize) -> Result<(Vec<u32>, usize, Option<Links>)> {
    let mut columns = memory::filled(sets, NONE)?;
    let one_set_each = links.windows(2).all(|pair| pair[0].1 != pair[1].1);
    if one_set_each && links.iter().all(|&(set, slot)| std::mem::replace(&mut columns[set as usize], slot) == NONE) {
        return Ok((columns, slots, None));
    }
    columns.fill(NONE);
    let mut count = 0;
    for (set, _) in &mut links {
        let column = &mut columns[*set as usize];
        if *column == NONE {
            (*column, count) = (count, count + 1);
        }
        *set = *column;
    }
    Ok((columns, (count as usize).next_multiple_of(QUAD), Some(links)))
}

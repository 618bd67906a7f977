//! The candidates, with equal strings gathered into one *entry* so that they are scored once.

use crate::edit::pool::Pool;
use crate::edit::snapshot::Snapshot;
use crate::edit::{MAX_WEIGHT, Sequence};
use crate::error::{Result, require};
use crate::memory;
use crate::parallel::Pulse;

/// The most candidates in an index.
pub const MAX_CANDIDATES: usize = i32::MAX as usize;
/// About how many nanoseconds a candidate takes in each stage of building an index.
pub(super) const WORK_PER_CANDIDATE: usize = 100;

/// A count, and the string at each position.
pub(super) type Strings<'a> = (usize, &'a dyn Fn(usize) -> Result<Sequence<'a>>);

/// Entries are ordered by length, and then by their symbols. Candidates of weight 0 belong to none.
pub(super) struct Candidates {
    pub pool: Pool,
    /// The positions of each entry's candidates, ascending.
    members: Vec<u32>,
    /// Where each entry starts in `members`, and where the last ends.
    starts: Vec<u32>,
    /// By position; empty if every weight is 1.
    log_weights: Vec<f64>,
    pub largest_log_weight: f64,
}

impl Candidates {
    pub fn new(model: &Snapshot, (count, get): Strings, weights: Option<&[f64]>, pulse: &mut Pulse) -> Result<Self> {
        require!(count <= MAX_CANDIDATES, "there are {count} candidates; the limit is {MAX_CANDIDATES}");
        let given = weights.map_or(count, <[f64]>::len);
        require!(given == count, "there are {count} candidates but {given} weights");
        for (k, weight) in weights.unwrap_or_default().iter().enumerate() {
            require!(
                (0.0..=MAX_WEIGHT).contains(weight),
                "weights[{k}] is {weight:?}; it must be from 0 to {MAX_WEIGHT:e}"
            );
        }
        let mut pool = Pool::default();
        for k in 0..count {
            let pushed = get(k).and_then(|string| pool.push_input(model, string));
            pushed.map_err(|error| error.within(format_args!("candidates[{k}]")))?;
            pulse.advance(WORK_PER_CANDIDATE)?;
        }

        // Only a context model tells the null input from an empty one.
        let string = |position: u32| pool.nullable(position as usize).or(model.context.is_none().then_some(&[]));
        let possible = (0..count as u32).filter(|&k| weights.is_none_or(|weights| weights[k as usize] > 0.0));
        let mut keyed = memory::collect(possible.map(|k| (sort_key(pool.get(k as usize)), k)))?;
        keyed.sort_unstable_by(|a, b| a.0.cmp(&b.0).then_with(|| (string(a.1), a.1).cmp(&(string(b.1), b.1))));
        let starts_entry = |&k: &usize| {
            k == 0 || k == keyed.len() || keyed[k - 1].0 != keyed[k].0 || string(keyed[k - 1].1) != string(keyed[k].1)
        };
        let log_weights = memory::collect(weights.unwrap_or_default().iter().map(|weight| weight.ln()))?;
        Ok(Self {
            starts: memory::collect((0..=keyed.len()).filter(starts_entry).map(|k| k as u32))?,
            members: memory::collect(keyed.iter().map(|&(_, position)| position))?,
            largest_log_weight: log_weights.iter().copied().reduce(f64::max).unwrap_or(0.0),
            log_weights,
            pool,
        })
    }

    pub fn entry_count(&self) -> u32 {
        self.starts.len() as u32 - 1
    }

    #[inline]
    pub fn string(&self, entry: u32) -> &[u32] {
        self.pool.get(self.members[self.starts[entry as usize] as usize] as usize)
    }

    /// `None` for the null input.
    #[inline]
    pub fn nullable(&self, entry: u32) -> Option<&[u32]> {
        self.pool.nullable(self.members[self.starts[entry as usize] as usize] as usize)
    }

    /// The position and the logarithm of the weight of each candidate in an entry.
    #[inline]
    pub fn members(&self, entry: u32) -> impl Iterator<Item = (u32, f64)> {
        let members = &self.members[self.starts[entry as usize] as usize..self.starts[entry as usize + 1] as usize];
        members.iter().map(|&position| (position, self.log_weights.get(position as usize).copied().unwrap_or(0.0)))
    }

    #[inline]
    pub fn best_log_weight(&self, entry: u32) -> f64 {
        self.members(entry).map(|(_, log_weight)| log_weight).fold(f64::NEG_INFINITY, f64::max)
    }
}

/// The length and the first symbols, which settle most comparisons without a cache miss.
fn sort_key(string: &[u32]) -> [u32; 4] {
    let symbol = |k: usize| string.get(k).copied().unwrap_or(0);
    [string.len() as u32, symbol(0), symbol(1), symbol(2)]
}

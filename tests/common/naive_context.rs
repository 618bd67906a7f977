//! The context model as the manual defines it, built from nothing but a saved record, and summed in logarithms.

use std::collections::HashMap;

use super::log_sum;

const BORDER: u32 = u32::MAX - 1;
const PRIOR: [&[f64]; 5] = [
    &[0.83, 0.04, 0.04, 0.05, 0.02, 0.01, 0.01],
    &[0.6, 0.15, 0.05, 0.18, 0.02],
    &[0.6, 0.05, 0.15, 0.18, 0.02],
    &[0.6, 0.09, 0.09, 0.2, 0.02],
    &[0.1, 0.45, 0.45],
];
const INPUT_LEVELS: [(usize, usize); 7] = [(0, 4), (0, 4), (0, 4), (0, 4), (0, 4), (2, 4), (2, 4)];
const OUTPUT_LEVELS: [(usize, usize); 3] = [(0, 2), (0, 3), (0, 3)];
const FIRST: [usize; 5] = [0, 7, 12, 17, 22];

struct Reader<'a>(&'a [u8]);

impl Reader<'_> {
    fn take<const N: usize>(&mut self) -> [u8; N] {
        self.0.split_off(..N).unwrap().try_into().unwrap()
    }

    fn u32(&mut self) -> u32 {
        u32::from_le_bytes(self.take())
    }

    fn f64(&mut self) -> f64 {
        f64::from_le_bytes(self.take())
    }

    fn list<T>(&mut self, item: impl Fn(&mut Self) -> T) -> Vec<T> {
        (0..u64::from_le_bytes(self.take())).map(|_| item(self)).collect()
    }

    fn words<const N: usize>(&mut self) -> [u32; N] {
        std::array::from_fn(|_| self.u32())
    }

    fn skip_lists(&mut self, item_sizes: &[usize]) {
        item_sizes.iter().for_each(|&size| drop(self.list(|reader| reader.0 = &reader.0[size..])));
    }
}

struct Tree {
    levels: &'static [(usize, usize)],
    smoothing: Vec<[[f64; 2]; 5]>,
    counts: HashMap<(usize, Vec<u32>), HashMap<u32, f64>>,
}

impl Tree {
    fn read(reader: &mut Reader, levels: &'static [(usize, usize)]) -> Self {
        let smoothing = reader.list(|reader| std::array::from_fn(|_| [reader.f64(), reader.f64()]));
        let mut counts: HashMap<_, HashMap<u32, f64>> = HashMap::new();
        for (key, channel, symbol, count) in reader.list(|r| (r.words::<4>(), r.u32() as usize, r.u32(), r.f64())) {
            counts.entry((channel, key[..levels[channel].1].to_vec())).or_default().insert(symbol, count);
        }
        for depth in (1..=4).rev() {
            for ((channel, key), own) in counts.clone() {
                for (symbol, count) in own.into_iter().filter(|_| key.len() == depth && depth > levels[channel].0) {
                    let passed = count.min(count.sqrt());
                    *counts.entry((channel, key[..depth - 1].to_vec())).or_default().entry(symbol).or_default() +=
                        passed;
                }
            }
        }
        Self { levels, smoothing, counts }
    }

    fn level(&self, channel: usize, key: &[u32], symbol: u32, shorter: f64) -> f64 {
        let Some(counts) = self.counts.get(&(channel, key.to_vec())) else { return shorter };
        let [discount, strength] = self.smoothing[channel][key.len()];
        let spare: f64 = counts.values().map(|count| count.min(discount)).sum();
        let own = counts.get(&symbol).map_or(0.0, |count| (count - discount).max(0.0));
        (own + (2.0 * strength + spare) * shorter) / (counts.values().sum::<f64>() + 2.0 * strength)
    }

    fn prob(&self, channel: usize, key: &[u32], symbol: u32, base: f64) -> f64 {
        let (shortest, longest) = self.levels[channel];
        (shortest..=longest).fold(base, |shorter, depth| self.level(channel, &key[..depth], symbol, shorter))
    }
}

/// Positions in the input and the output, and a state. Within a cell, states come in the order of their numbers.
type Node = (usize, usize, usize);

struct Arc {
    from: Node,
    to: Node,
    log_prob: f64,
    /// The key and the index of the move that it counts for.
    counted: Option<([u32; 4], usize)>,
}

pub struct NaiveContext {
    inputs: Tree,
    outputs: Tree,
    uniform: f64,
}

pub type MoveCounts = HashMap<[u32; 4], [f64; 25]>;

impl NaiveContext {
    /// Takes a saved model of symbols.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let reader = &mut Reader(&bytes[24..]);
        let ([_, _, output_size], _) = (reader.words(), reader.take::<{ 1 + 8 + 4 + 5 * 8 }>());
        reader.skip_lists(&[4, 4, 4, 4, 8, 32, 8, 8, 8]);
        let (inputs, outputs) = (Tree::read(reader, &INPUT_LEVELS), Tree::read(reader, &OUTPUT_LEVELS));
        Self { inputs, outputs, uniform: 1.0 / f64::from(output_size) }
    }

    /// Takes the saved counts of a model of symbols.
    pub fn saved_move_counts(bytes: &[u8]) -> MoveCounts {
        let reader = &mut Reader(&bytes[24 + 4 + 2 * 8 + 4 + 4 * 8..]);
        reader.skip_lists(&[4, 4, 4, 4, 8, 32, 8]);
        reader.list(|reader| (reader.words(), std::array::from_fn(|_| reader.f64()))).into_iter().collect()
    }

    fn moves(&self, key: [u32; 4], state: usize) -> Vec<f64> {
        let mut moves = PRIOR[state].to_vec();
        for depth in 0..=INPUT_LEVELS[state].1 {
            for (kind, p) in (0..).zip(&mut moves) {
                let impossible = depth > 0 && key[0] >= 2 && ![0, 1, 4].contains(&kind);
                *p = if impossible { 0.0 } else { self.inputs.level(state, &key[..depth], kind, *p) };
            }
            let total: f64 = moves.iter().sum();
            moves.iter_mut().for_each(|p| *p /= total);
        }
        if state == 0 && key[2] == BORDER {
            moves[0] += std::mem::take(&mut moves[5]);
        }
        moves
    }

    /// Every arc of the lattice, with those into a node before those out of it.
    fn arcs(&self, input: Option<&[u32]>, output: &[u32]) -> Vec<Arc> {
        let at = |string: &[u32], place: usize, by| *string.get(place.wrapping_add_signed(by)).unwrap_or(&BORDER);
        let (string, mut arcs) = (input.unwrap_or_default(), Vec::new());
        for i in 0..=string.len() {
            let x = |by| at(string, i, by);
            let key = match input {
                None => [3, BORDER, BORDER, BORDER],
                Some(_) if i == string.len() => [2, x(-1), x(-2), x(-3)],
                Some(_) => [u32::from(x(0) == x(-1)), x(0), x(1), x(-1)],
            };
            let moves: Vec<_> = (0..5).map(|state| self.moves(key, state)).collect();
            for j in 0..=output.len() {
                let (y, history) = (at(output, j, 0), [-1, -2, -3].map(|by| at(output, j, by)));
                let prior =
                    |writer| self.outputs.prob(writer, &history, y, if y == BORDER { 0.0 } else { self.uniform });
                let [substituted, inserted] = [0, 1].map(|writer| self.inputs.prob(5 + writer, &key, y, prior(writer)));
                let same = |by| f64::from(x(by) == y);
                for (state, moves) in moves.iter().enumerate() {
                    let targets = [
                        ((i + 1, j + 1, 0), same(0)),
                        if state == 4 { ((i, j + 1, 4), prior(2)) } else { ((i, j + 1, 1), inserted) },
                        ((i + 1, j, if state == 4 { 4 } else { 2 }), 1.0),
                        ((i + 1, j + 1, 3), substituted),
                        ((i, j, 4), 1.0),
                        ((i + 1, j + 1, 5), same(1)),
                        ((i, j + 1, 0), same(0)),
                    ];
                    for (kind, (p, (to, written))) in moves.iter().zip(targets).enumerate() {
                        let counted = Some((key, FIRST[state] + kind));
                        arcs.push(Arc { from: (i, j, state), to, log_prob: (p * written).ln(), counted });
                    }
                }
                arcs.push(Arc { from: (i, j, 5), to: (i + 1, j + 1, 0), log_prob: same(-1).ln(), counted: None });
            }
        }
        arcs.retain(|arc| arc.log_prob.is_finite());
        arcs
    }

    /// ln p(output | input). Adds each move's posterior, times `weight`, to `counts`.
    pub fn log_prob(&self, input: Option<&[u32]>, output: &[u32], weight: f64, counts: &mut MoveCounts) -> f64 {
        let (arcs, end) = (self.arcs(input, output), (input.unwrap_or_default().len() + 1, output.len() + 1, 0));
        let (mut alpha, mut beta) = (HashMap::from([((0, 0, 0), 0.0)]), HashMap::from([(end, 0.0)]));
        let get = |sums: &HashMap<Node, f64>, node| sums.get(&node).copied().unwrap_or(f64::NEG_INFINITY);
        for arc in &arcs {
            alpha.insert(arc.to, log_sum([get(&alpha, arc.to), get(&alpha, arc.from) + arc.log_prob]));
        }
        for arc in arcs.iter().rev() {
            let onward = arc.log_prob + get(&beta, arc.to);
            beta.insert(arc.from, log_sum([get(&beta, arc.from), onward]));
            if let Some((key, index)) = arc.counted {
                counts.entry(key).or_default()[index] += weight * (get(&alpha, arc.from) + onward - alpha[&end]).exp();
            }
        }
        alpha[&end]
    }
}

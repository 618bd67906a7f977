//! The context model as the manual defines it, built from nothing but saved records, and summed in logarithms.

use std::collections::HashMap;

use super::log_sum;

const BORDER: u32 = u32::MAX - 1;
const PRIOR: [f64; 24] = [
    0.83, 0.04, 0.04, 0.05, 0.02, 0.01, 0.01, 0.62, 0.15, 0.05, 0.18, 0.62, 0.05, 0.15, 0.18, 0.619, 0.09, 0.09, 0.2,
    0.001, 0.099, 0.45, 0.45, 0.001,
];
/// Where each state's moves start, and then where the last one's end.
const FIRST: [usize; 6] = [0, 7, 11, 15, 20, 24];
const HISTORY_USED: [usize; 3] = [1, 2, 2];
/// What is not counted at a cell.
const LEAST_POSTERIOR: f64 = 0.02;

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

type Context = Vec<u32>;
/// By context and symbol.
type Shares = HashMap<Context, HashMap<u32, f64>>;

impl Reader<'_> {
    fn contexts(&mut self) -> Vec<Context> {
        let mut contexts = vec![Vec::new()];
        for [parent, part] in self.list(Reader::words) {
            contexts.push([&contexts[parent as usize][..], &[part]].concat());
        }
        contexts
    }

    fn shares(&mut self, contexts: &[Context]) -> Shares {
        let mut shares = Shares::new();
        for ([context, symbol], share) in self.list(|reader| (reader.words(), reader.f64())) {
            shares.entry(contexts[context as usize].clone()).or_default().insert(symbol, share);
        }
        shares
    }

    fn sums<const KEY: usize>(&mut self) -> Vec<([u32; KEY], Vec<f64>)> {
        let (keys, sums) = (self.list(Reader::words), self.list(Reader::f64));
        keys.iter()
            .zip(sums.chunks((sums.len() / keys.len().max(1)).max(1)))
            .map(|(key, own)| (*key, own.to_vec()))
            .collect()
    }
}

fn backed_off(shares: &Shares, key: &[u32], symbol: u32, base: f64) -> f64 {
    (0..=key.len())
        .filter_map(|depth| shares.get(&key[..depth]))
        .fold(base, |shorter, own| own.get(&symbol).unwrap_or(&0.0) + (1.0 - own.values().sum::<f64>()) * shorter)
}

/// Positions in the input and the output, and a state. Within a cell, states come in the order of their numbers.
type Node = (usize, usize, usize);

struct Arc {
    from: Node,
    to: Node,
    log_prob: f64,
    /// The move that it counts for, and what it draws with.
    kind: Option<usize>,
    writer: Option<usize>,
}

pub struct NaiveContext {
    moves: HashMap<Context, Vec<f64>>,
    by_input: [Shares; 2],
    by_output: [Shares; 3],
    factors: HashMap<[u32; 2], [f64; 3]>,
    smoothing: Vec<f64>,
    uniform: f64,
}

/// Sums by a table's number and a key: 0 for the moves, 1 to 3 for the writers, and 4 for what followed an edit.
#[derive(Default)]
pub struct NaiveCounts(pub HashMap<(usize, Vec<u32>), Vec<f64>>);

impl NaiveCounts {
    /// Takes the saved counts of a model of symbols.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let (reader, mut counts) = (&mut Reader(&bytes[24 + 4 + 2 * 8 + 4 + 4 * 8..]), Self::default());
        reader.skip_lists(&[4, 4, 4, 4, 8, 32, 8]);
        let moves = reader.sums::<4>();
        moves.iter().for_each(|(key, sums)| counts.add(0, key, sums, 1.0));
        for writer in 0..3 {
            for ([input, last, earlier, symbol], sums) in reader.sums() {
                let input = if writer < 2 { &moves[input as usize].0[..] } else { &[] };
                counts.add(
                    1 + writer,
                    &[input, &[last, earlier][..HISTORY_USED[writer]], &[symbol]].concat(),
                    &sums,
                    1.0,
                );
            }
        }
        reader.sums::<2>().iter().for_each(|(key, sums)| counts.add(4, key, sums, 1.0));
        counts
    }

    fn add(&mut self, table: usize, key: &[u32], terms: &[f64], weight: f64) {
        let sums = self.0.entry((table, key.to_vec())).or_insert_with(|| vec![0.0; terms.len()]);
        sums.iter_mut().zip(terms).for_each(|(sum, term)| *sum += weight * term);
    }

    /// The counts of some events in each context, given those in the longest ones.
    fn passed_on(leaves: impl Iterator<Item = (Context, u32, f64)>, shortest: usize) -> Shares {
        let mut counts = Shares::new();
        leaves.for_each(|(key, event, count)| *counts.entry(key).or_default().entry(event).or_default() += count);
        for depth in (shortest + 1..=4).rev() {
            for (key, own) in counts.clone().into_iter().filter(|(key, _)| key.len() == depth) {
                for (event, count) in own {
                    *counts.entry(key[..depth - 1].to_vec()).or_default().entry(event).or_default() +=
                        count.min(count.sqrt());
                }
            }
        }
        counts
    }

    fn table(&self, number: usize) -> impl Iterator<Item = (&[u32], &[f64])> {
        self.0.iter().filter(move |((table, _), _)| *table == number).map(|((_, key), sums)| (&key[..], &sums[..]))
    }
}

fn at(string: &[u32], place: usize, by: isize) -> u32 {
    *string.get(place.wrapping_add_signed(by)).unwrap_or(&BORDER)
}

fn input_key(input: Option<&[u32]>, i: usize) -> [u32; 4] {
    let x = |by| at(input.unwrap_or_default(), i, by);
    match input {
        None => [3, BORDER, BORDER, BORDER],
        Some(string) if i == string.len() => [2, x(-1), x(-2), x(-3)],
        Some(_) => [u32::from(x(0) == x(-1)), x(0), x(1), x(-1)],
    }
}

fn normalized(moves: Vec<f64>) -> Vec<f64> {
    moves.iter().map(|p| p / moves.iter().sum::<f64>()).collect()
}

impl NaiveContext {
    /// Takes a saved model of symbols.
    pub fn from_bytes(bytes: &[u8]) -> Self {
        let reader = &mut Reader(&bytes[24..]);
        let ([_, _, output_size], _) = (reader.words(), reader.take::<{ 1 + 8 + 4 + 5 * 8 }>());
        reader.skip_lists(&[4, 4, 4, 4, 8, 32, 8, 8, 8]);
        let (inputs, moves) = (reader.contexts(), reader.list(|reader| (0..24).map(|_| reader.f64()).collect()));
        let (by_input, outputs) = ([(); 2].map(|()| reader.shares(&inputs)), reader.contexts());
        Self {
            moves: inputs.into_iter().zip(moves).collect(),
            by_input,
            by_output: [(); 3].map(|()| reader.shares(&outputs)),
            factors: reader.list(|reader| (reader.words(), [(); 3].map(|()| reader.f64()))).into_iter().collect(),
            smoothing: reader.list(Reader::f64),
            uniform: 1.0 / f64::from(output_size),
        }
    }

    /// Each parameter that the model kept, beside what the M-step's formulas make of the counts and its smoothing.
    pub fn estimates(&self, counts: &NaiveCounts) -> (Vec<f64>, Vec<f64>) {
        let mut pairs = Vec::new();
        let share = |own: Option<&HashMap<u32, f64>>, level: usize, event: u32| {
            let (discount, strength) = (self.smoothing[2 * level], self.smoothing[2 * level + 1]);
            own.map_or(0.0, |own| {
                (own.get(&event).unwrap_or(&0.0) - discount).max(0.0) / (own.values().sum::<f64>() + 1.5 * strength)
            })
        };
        for (state, arcs) in FIRST.windows(2).map(|ends| ends[0]..ends[1]).enumerate() {
            let leaves = counts
                .table(0)
                .flat_map(|(key, sums)| (0..).zip(&sums[arcs.clone()]).map(|(kind, &sum)| (key.to_vec(), kind, sum)));
            let own = NaiveCounts::passed_on(leaves, 0);
            for (key, moves) in &self.moves {
                let shorter = &key.split_last().map_or(&PRIOR[..], |(_, rest)| &self.moves[rest])[arcs.clone()];
                let shares: Vec<f64> =
                    (0..arcs.len() as u32).map(|kind| share(own.get(key), 5 * state + key.len(), kind)).collect();
                let is_open = |kind| key.first().is_none_or(|&class| class < 2) || [0, 1, 4].contains(&kind);
                let p = |kind: usize| {
                    f64::from(is_open(kind)) * (shares[kind] + (1.0 - shares.iter().sum::<f64>()) * shorter[kind])
                };
                pairs.extend(moves[arcs.clone()].iter().copied().zip(normalized((0..arcs.len()).map(p).collect())));
            }
        }
        for (writer, first_level) in [25, 30, 36].into_iter().enumerate() {
            let (used, start) = (HISTORY_USED[writer], if writer < 2 { 4 } else { 0 });
            let sides = [
                (self.by_output.get(writer), start..start + used, 0, first_level),
                (self.by_input.get(writer), 0..4, 2, first_level + used - 1),
            ];
            for (shares, parts, shortest, first_level) in sides.into_iter().filter(|side| side.0.is_some()) {
                let leaves = counts
                    .table(1 + writer)
                    .map(|(key, sums)| (key[parts.clone()].to_vec(), key[key.len() - 1], sums[0]));
                let own = NaiveCounts::passed_on(leaves, shortest);
                for (key, shares) in shares.into_iter().flatten() {
                    pairs.extend(
                        shares
                            .iter()
                            .map(|(&symbol, &kept)| (kept, share(own.get(key), first_level + key.len(), symbol))),
                    );
                }
            }
        }
        for (key, factors) in &self.factors {
            let sums = &counts.0[&(4, key.to_vec())];
            let [seen, expected] = [&sums[1..4], &sums[4..]].map(|edits| sums[0] - edits.iter().sum::<f64>() + 2.0);
            pairs.extend((0..3).map(|k| (factors[k], (sums[1 + k] + 2.0) / (sums[4 + k] + 2.0) * expected / seen)));
        }
        pairs.into_iter().unzip()
    }

    /// Before the factors.
    fn moves(&self, key: [u32; 4], state: usize) -> Vec<f64> {
        let all = (0..=4).rev().find_map(|depth| self.moves.get(&key[..depth])).unwrap();
        let mut moves = all[FIRST[state]..FIRST[state + 1]].to_vec();
        if state == 0 && key[2] == BORDER {
            moves[0] += std::mem::take(&mut moves[5]);
        }
        moves
    }

    /// Every arc of the lattice, with those into a node before those out of it.
    fn arcs(&self, input: Option<&[u32]>, output: &[u32]) -> Vec<Arc> {
        let (string, mut arcs) = (input.unwrap_or_default(), Vec::new());
        for i in 0..=string.len() {
            let (x, key) = (|by| at(string, i, by), input_key(input, i));
            for j in 0..=output.len() {
                let (y, history) = (at(output, j, 0), [-1, -2].map(|by| at(output, j, by)));
                let base = if y == BORDER { 0.0 } else { self.uniform };
                let priors = self.by_output.each_ref().map(|shares| backed_off(shares, &history, y, base));
                let [substituted, inserted] =
                    [0, 1].map(|writer| backed_off(&self.by_input[writer], &key, y, priors[writer]));
                let same = |by| f64::from(x(by) == y);
                for state in 0..5 {
                    let mut moves = self.moves(key, state);
                    if let (1..=3, Some(factors)) = (state, self.factors.get(&[x(0), history[0]])) {
                        (0..3).for_each(|k| moves[1 + k] *= factors[k]);
                    }
                    let targets = [
                        ((i + 1, j + 1, 0), same(0), None),
                        if state == 4 {
                            ((i, j + 1, 4), priors[2], Some(2))
                        } else {
                            ((i, j + 1, 1), inserted, Some(1))
                        },
                        ((i + 1, j, if state == 4 { 4 } else { 2 }), 1.0, None),
                        ((i + 1, j + 1, 3), substituted, Some(0)),
                        ((i, j, 4), 1.0, None),
                        ((i + 1, j + 1, 5), same(1), None),
                        ((i, j + 1, 0), same(0), None),
                    ];
                    for (kind, (p, (to, written, writer))) in normalized(moves).iter().zip(targets).enumerate() {
                        arcs.push(Arc {
                            from: (i, j, state),
                            to,
                            log_prob: (p * written).ln(),
                            kind: Some(kind),
                            writer,
                        });
                    }
                }
                arcs.push(Arc {
                    from: (i, j, 5),
                    to: (i + 1, j + 1, 0),
                    log_prob: same(-1).ln(),
                    kind: None,
                    writer: None,
                });
            }
        }
        arcs.retain(|arc| arc.log_prob.is_finite());
        arcs
    }

    /// ln p(output | input). Adds its posteriors, times `weight`, to `counts`.
    pub fn log_prob(&self, input: Option<&[u32]>, output: &[u32], weight: f64, counts: &mut NaiveCounts) -> f64 {
        let (arcs, end) = (self.arcs(input, output), (input.unwrap_or_default().len() + 1, output.len() + 1, 0));
        let (mut alpha, mut beta) = (HashMap::from([((0, 0, 0), 0.0)]), HashMap::from([(end, 0.0)]));
        let get = |sums: &HashMap<Node, f64>, node| sums.get(&node).copied().unwrap_or(f64::NEG_INFINITY);
        for arc in &arcs {
            alpha.insert(arc.to, log_sum([get(&alpha, arc.to), get(&alpha, arc.from) + arc.log_prob]));
        }
        // Sums that count only if they are large enough, by table and cell.
        let mut by_cell = NaiveCounts::default();
        for arc in arcs.iter().rev() {
            let onward = arc.log_prob + get(&beta, arc.to);
            beta.insert(arc.from, log_sum([get(&beta, arc.from), onward]));
            let (Some(kind), (i, j, state)) = (arc.kind, arc.from) else { continue };
            let (key, posterior) = (input_key(input, i), (get(&alpha, arc.from) + onward - alpha[&end]).exp());
            counts.add(
                0,
                &key,
                &std::array::from_fn::<_, 24, _>(|index| f64::from(index == FIRST[state] + kind)),
                weight * posterior,
            );
            if let Some(writer) = arc.writer {
                by_cell.add(1 + writer, &[if writer < 2 { i as u32 } else { 0 }, j as u32], &[1.0], posterior);
            }
            if (1..=3).contains(&state) {
                let (seen, expected) = ([1, 2, 3].map(|edit| f64::from(kind == edit)), self.moves(key, state));
                by_cell.add(4, &[i as u32, j as u32], &[&[1.0], &seen[..], &expected[1..4]].concat(), posterior);
            }
        }
        for ((table, cell), sums) in by_cell.0.into_iter().filter(|(_, sums)| sums[0] >= LEAST_POSTERIOR) {
            let (i, j) = (cell[0] as usize, cell[1] as usize);
            let (key, history) = (input_key(input, i), [-1, -2].map(|by| at(output, j, by)));
            let key = match table {
                4 => vec![at(input.unwrap_or_default(), i, 0), history[0]],
                _ => {
                    [&key[..if table < 3 { 4 } else { 0 }], &history[..HISTORY_USED[table - 1]], &[output[j]]].concat()
                }
            };
            counts.add(table, &key, &sums, weight);
        }
        alpha[&end]
    }
}

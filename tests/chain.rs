//! The entropy lattice against enumeration, finite differences and MALLET's numbers, and each way MALLET goes wrong.

mod common;

use std::collections::HashMap;
use std::f64::consts::LN_2;

use common::naive_chain::{NaiveChain, Path, entropy_of, log_z};
use common::*;
use fastrand::Rng;
use seqlattice::*;

const FORBIDDEN: f64 = f64::NEG_INFINITY;

/// Every result of one run.
#[derive(Default)]
struct Everything {
    summary: EntropySummary,
    forward_entropies: Vec<f64>,
    backward_entropies: Vec<f64>,
    arc_gradient: Vec<f64>,
    transition_gradient: Vec<f64>,
    state_gradient: Vec<f64>,
    initial_gradient: Vec<f64>,
    final_gradient: Vec<f64>,
    state_marginals: Vec<f64>,
    arc_marginals: Vec<f64>,
    position_entropies: Vec<f64>,
    best_states: Vec<u32>,
    best_arcs: Vec<u32>,
}

/// Also checks that a run without the outputs that only the log-domain sweep gives, and so on a fast path, agrees.
fn everything_with(chain: EntropyLattice, scale: f64, execution: &mut Execution) -> Result<Everything> {
    let [all, most] = [true, false].map(|slow| outputs_of(chain, scale, slow, execution));
    let (all, most) = (all?, most?);
    let numbers = |found: &Everything| {
        let gradients = [&found.arc_gradient, &found.state_gradient, &found.initial_gradient, &found.final_gradient];
        let others =
            [&found.transition_gradient, &found.state_marginals, &found.arc_marginals, &found.position_entropies];
        gradients.into_iter().chain(others).flatten().copied().chain([found.summary.entropy]).collect::<Vec<_>>()
    };
    assert_all_close(&numbers(&most), &numbers(&all), 1e-10);
    Ok(all)
}

fn outputs_of(chain: EntropyLattice, scale: f64, slow: bool, execution: &mut Execution) -> Result<Everything> {
    let (positions, states, arcs) = (chain.positions(), chain.topology.states, chain.topology.arc_count());
    let (mut all, steps) = (Everything::default(), positions.saturating_sub(1));
    macro_rules! outputs {
        ($($name:ident: $length:expr),+) => {{
            $(all.$name = vec![99u8.into(); $length];)+
            EntropyResults { $($name: Some(&mut all.$name),)+ spans: slow }
        }};
    }
    let mut outputs = outputs!(
        forward_entropies: positions * states, backward_entropies: positions * states, arc_gradient: steps * arcs,
        transition_gradient: arcs, state_gradient: positions * states, initial_gradient: states, final_gradient: states,
        state_marginals: positions * states, arc_marginals: steps * arcs, position_entropies: positions,
        best_states: positions, best_arcs: steps
    );
    if !slow {
        (outputs.forward_entropies, outputs.backward_entropies) = (None, None);
    }
    all.summary = EntropyLattice::run_batch(&[chain], scale, &mut [outputs], execution)?.remove(0);
    Ok(all)
}

fn everything(chain: EntropyLattice) -> Everything {
    everything_with(chain, 1.0, &mut run()).unwrap()
}

fn entropy(chain: EntropyLattice) -> Result<f64> {
    chain.run(1.0, &mut EntropyResults::default()).map(|summary| summary.entropy)
}

fn of_arcs<'a>(
    states: usize,
    scores: &'a [f64],
    initial: Option<&'a [f64]>,
    last: Option<&'a [f64]>,
) -> EntropyLattice<'a> {
    let length = scores.len() / (states * states);
    EntropyLattice {
        length,
        topology: Topology::dense(states),
        scores: EntropyScores::Arcs { scores, ends: EndScores { initial_scores: initial, final_scores: last } },
    }
}

fn of_posteriors<'a>(states: usize, gammas: &'a [f64], xis: &'a [f64]) -> EntropyLattice<'a> {
    EntropyLattice {
        length: gammas.len() / states - 1,
        topology: Topology::dense(states),
        scores: EntropyScores::Posteriors { gammas, xis },
    }
}

/// The log marginals of states and of arcs.
fn posteriors(naive: &NaiveChain) -> (Vec<f64>, Vec<f64>) {
    let paths = naive.paths();
    let share = |has: &dyn Fn(&Path) -> bool| log_z(paths.iter().filter(|path| has(path))) - log_z(&paths);
    let table = |rows: &[Vec<f64>], has: &dyn Fn(&Path, usize, usize) -> bool| {
        let cells = rows.iter().enumerate().flat_map(|(row, scores)| (0..scores.len()).map(move |k| (row, k)));
        cells.map(|(row, k)| share(&|path| has(path, row, k))).collect()
    };
    (
        table(&naive.state_scores, &|path, t, k| path.states[t] == k),
        table(&naive.arc_scores, &|path, t, k| path.arcs[t] == k),
    )
}

fn assert_matches_enumeration(chain: EntropyLattice, naive: &NaiveChain) {
    const SCALE: f64 = -0.7;
    let owned = naive.paths();
    if owned.is_empty() {
        return assert!(matches!(entropy(chain), Err(Error::NoPath(_))));
    }
    let (paths, positions, states): (Vec<&Path>, _, _) =
        (owned.iter().collect(), chain.positions(), chain.topology.states);
    let (total, whole) = (log_z(&owned), entropy_of(&paths, |path| path.span(0, positions)));
    let (gammas, xis) = posteriors(naive);
    // dH/dscore = -sum over the paths that use it of p (ln p + H).
    let (mut state_gradient, mut arc_gradient) = (vec![0.0; gammas.len()], vec![0.0; xis.len()]);
    for path in &paths {
        let share = -SCALE * (path.score - total).exp() * (path.score - total + whole);
        path.states.iter().enumerate().for_each(|(t, state)| state_gradient[t * states + state] += share);
        path.arcs.iter().enumerate().for_each(|(t, arc)| arc_gradient[t * naive.arcs.len() + arc] += share);
    }
    let conditional = |part: &dyn Fn(&Path, usize) -> Vec<usize>| -> Vec<f64> {
        let given =
            |k: usize| paths.iter().copied().filter(|path| path.states[k / states] == k % states).collect::<Vec<_>>();
        (0..gammas.len()).map(|k| entropy_of(&given(k), |path| part(path, k / states))).collect()
    };
    let (before, after) =
        (conditional(&|path, t| path.span(0, t + 1)), conditional(&|path, t| path.span(t, positions)));
    let spans = (0..=positions).flat_map(|start| (start..=positions).map(move |end| (start, end)));
    let spans: HashMap<_, _> =
        spans.map(|(start, end)| ((start, end - start), entropy_of(&paths, |path| path.span(start, end)))).collect();
    let best = paths.iter().map(|path| path.score).fold(FORBIDDEN, f64::max);
    let summed = |arc| arc_gradient.iter().skip(arc).step_by(naive.arcs.len()).sum();

    for mut execution in every_level() {
        let found = everything_with(chain, SCALE, &mut execution).unwrap();
        let close = |found: &[f64], expected: &[f64]| assert_all_close(found, expected, 1e-10);
        let is_posterior = matches!(chain.scores, EntropyScores::Posteriors { .. });
        close(&[found.summary.entropy, found.summary.log_z], &[whole, if is_posterior { 0.0 } else { total }]);
        close(&found.state_marginals, &gammas.iter().map(|gamma| gamma.exp()).collect::<Vec<_>>());
        close(&found.arc_marginals, &xis.iter().map(|xi| xi.exp()).collect::<Vec<_>>());
        close(&found.state_gradient, &state_gradient);
        close(&found.arc_gradient, &arc_gradient);
        close(&found.transition_gradient, &(0..naive.arcs.len()).map(summed).collect::<Vec<_>>());
        close(&found.initial_gradient, &state_gradient[..states]);
        close(&found.final_gradient, &state_gradient[(positions - 1) * states..]);
        close(&found.forward_entropies, &before);
        close(&found.backward_entropies, &after);
        close(&found.position_entropies, &(0..positions).map(|t| spans[&(t, 1)]).collect::<Vec<_>>());

        let widen = |indices: &[u32]| indices.iter().map(|&index| index as usize).collect::<Vec<_>>();
        let chosen =
            paths.iter().find(|path| path.states == widen(&found.best_states) && path.arcs == widen(&found.best_arcs));
        close(&[chosen.unwrap().score, found.summary.best_log_prob.unwrap()], &[best, best - total]);
        let answers = found.summary.spans.unwrap();
        for (&(start, length), &expected) in &spans {
            let (top_start, top) = answers.most_uncertain(length).unwrap();
            close(&[answers.entropy(start, length).unwrap(), top], &[expected, spans[&(top_start, length)]]);
            assert!(top >= expected - 1e-10);
        }
        let alone = EntropyLattice::run_batch(&[chain], 1.0, &mut [EntropyResults::default()], &mut execution).unwrap();
        close(&[alone[0].entropy], &[whole]);
    }
}

#[test]
fn every_form_and_topology_matches_enumeration() {
    let mut random = Rng::with_seed(1);
    for case in 0..150 {
        let states = [1, 2, 3, 4, 5, 9, 17][case % 7];
        let (steps, listed) = (random.usize(..[6, 5, 4, 4, 3, 3, 2][case % 7]), case % 3 == 0);
        let dense = (0..states * states).map(|arc| (arc / states, arc % states));
        let arcs: Vec<_> = if listed {
            (0..2 * states + 1).map(|_| (random.usize(..states), random.usize(..states))).collect()
        } else {
            dense.collect()
        };
        let list: Vec<_> =
            arcs.iter().map(|&(source, target)| EntropyArc { source: source as u32, target: target as u32 }).collect();
        let topology = Topology { states, arcs: listed.then_some(&list) };
        let range = [2.0, 30.0, 1000.0, 2.0][case % 4];
        let mut table = |rows, columns| -> Vec<Vec<f64>> {
            let mut score = || if random.u8(..8) == 0 { FORBIDDEN } else { range * (2.0 * random.f64() - 1.0) };
            (0..rows).map(|_| (0..columns).map(|_| score()).collect()).collect()
        };
        let (ends, emissions, arc_scores, transitions) =
            (table(2, states), table(steps + 1, states), table(steps, arcs.len()), table(1, arcs.len()));
        let with_ends = |mut scores: Vec<Vec<f64>>| {
            (0..states).for_each(|state| scores[0][state] += ends[0][state]);
            (0..states).for_each(|state| scores[steps][state] += ends[1][state]);
            scores
        };
        let ends = EndScores { initial_scores: Some(&ends[0]), final_scores: Some(&ends[1]) };

        let naive =
            NaiveChain { arcs: arcs.clone(), state_scores: with_ends(vec![vec![0.0; states]; steps + 1]), arc_scores };
        let scores = EntropyScores::Arcs { scores: &naive.arc_scores.concat(), ends };
        assert_matches_enumeration(EntropyLattice { length: steps, topology, scores }, &naive);
        if !naive.paths().is_empty() {
            let (gammas, xis) = &posteriors(&naive);
            assert_matches_enumeration(
                EntropyLattice { length: steps, topology, scores: EntropyScores::Posteriors { gammas, xis } },
                &naive,
            );
        }
        let scores = EntropyScores::Emissions { emissions: &emissions.concat(), transitions: &transitions[0], ends };
        let naive =
            NaiveChain { arcs, state_scores: with_ends(emissions), arc_scores: vec![transitions[0].clone(); steps] };
        assert_matches_enumeration(EntropyLattice { length: steps + 1, topology, scores }, &naive);
    }
}

#[test]
fn the_gradient_matches_finite_differences() {
    const STEP: f64 = 1e-5;
    let mut random = Rng::with_seed(2);
    let scores: Vec<f64> = (0..2 * 5 + 30 * 25).map(|_| 4.0 * random.f64()).collect();
    fn chain(scores: &[f64]) -> EntropyLattice<'_> {
        of_arcs(5, &scores[10..], Some(&scores[..5]), Some(&scores[5..10]))
    }
    let moved =
        |k: usize, by: f64| entropy(chain(&[&scores[..k], &[scores[k] + by], &scores[k + 1..]].concat())).unwrap();
    let slopes: Vec<f64> = (0..scores.len()).map(|k| (moved(k, STEP) - moved(k, -STEP)) / (2.0 * STEP)).collect();
    for mut execution in every_level() {
        let found = everything_with(chain(&scores), 1.0, &mut execution).unwrap();
        assert_all_close(&[found.initial_gradient, found.final_gradient, found.arc_gradient].concat(), &slopes, 1e-8);
    }
}

#[test]
fn results_are_minus_mallets_with_or_without_its_extra_row() {
    let rows = include_str!("fixtures/mallet-lattice.txt").lines().map(|line| line.split_once(' ').unwrap());
    let mallet: HashMap<_, Vec<f64>> =
        rows.map(|(name, row)| (name, row.split(' ').map(|v| v.parse().unwrap()).collect())).collect();
    let (states, negated) =
        (mallet["shape"][1] as usize, |values: &[f64]| values.iter().map(|v| -v).collect::<Vec<_>>());
    for xis in [&mallet["xis"][..], &mallet["xis"][..mallet["xis"].len() - states * states]] {
        for mut execution in every_level() {
            let found = everything_with(of_posteriors(states, &mallet["gammas"], xis), -0.7, &mut execution).unwrap();
            assert_close(-found.summary.entropy, mallet["entropy"][0], 1e-12);
            assert_all_close(&negated(&found.forward_entropies), &mallet["alpha"], 1e-12);
            assert_all_close(&negated(&found.backward_entropies), &mallet["beta"], 1e-12);
            assert_all_close(&found.arc_gradient, &mallet["increments_at_0.7"], 1e-12);
        }
    }
}

/// Checks a chain of raw scores, and the same chain as the log marginals that MALLET would pass.
fn in_both_forms(chain: EntropyLattice, check: impl Fn(Everything)) {
    let raw = everything(chain);
    let logs = |marginals: &[f64]| marginals.iter().map(|p| p.ln().max(-746.0)).collect::<Vec<_>>();
    let (gammas, xis) = (&logs(&raw.state_marginals), &logs(&raw.arc_marginals));
    check(raw);
    check(everything(EntropyLattice { scores: EntropyScores::Posteriors { gammas, xis }, ..chain }));
}

#[test]
fn marginals_of_any_width_and_sparsity_give_what_their_scores_do() {
    for (states, spread) in (1..20).flat_map(|states| [3.0, 60.0, 2000.0].map(|spread| (states, spread))) {
        let random = &mut fastrand::Rng::with_seed(states as u64);
        let score = |arc: usize| {
            if !arc.is_multiple_of(states) && random.u8(..3) == 0 { FORBIDDEN } else { spread * random.f64() }
        };
        let scores: Vec<f64> = (0..7 * states * states).map(score).collect();
        let raw = everything(of_arcs(states, &scores, None, None));
        let [gammas, xis] =
            [&raw.state_marginals, &raw.arc_marginals].map(|all| all.iter().map(|p| p.ln()).collect::<Vec<_>>());
        for mut execution in every_level() {
            let found = outputs_of(of_posteriors(states, &gammas, &xis), 1.0, false, &mut execution).unwrap();
            assert_close(found.summary.entropy, raw.summary.entropy, 1e-10);
            assert_all_close(&found.arc_gradient, &raw.arc_gradient, 1e-10);
            assert_all_close(&found.state_gradient, &raw.state_gradient, 1e-10);
        }
    }
}

#[test]
fn initial_and_final_scores_have_gradients() {
    in_both_forms(of_arcs(2, &[0.0; 4], Some(&[1.0, 0.0]), Some(&[1.0, 0.0])), |found| {
        assert_all_close(
            &[found.initial_gradient, found.final_gradient].concat(),
            &[-0.196612, 0.196612, -0.196612, 0.196612],
            1e-6,
        );
    });
}

#[test]
fn an_arc_whose_probability_underflows_gives_no_nan() {
    in_both_forms(of_arcs(2, &[0.0, -746.0, 0.0, 0.0], Some(&[0.0, FORBIDDEN]), None), |found| {
        assert_all_close(&[found.arc_gradient, vec![found.summary.entropy]].concat(), &[0.0; 5], 1e-300);
    });
}

#[test]
fn one_state_has_exactly_no_entropy() {
    in_both_forms(of_arcs(1, &[0.1; 11], None, None), |found| assert_eq!(found.summary.entropy, 0.0));
}

#[test]
fn parallel_arcs_each_count() {
    let topology = Topology { states: 1, arcs: Some(&[EntropyArc { source: 0, target: 0 }; 2]) };
    let scores = EntropyScores::Arcs { scores: &[0.0; 2], ends: EndScores::default() };
    in_both_forms(EntropyLattice { length: 1, topology, scores }, |found| {
        assert_close(found.summary.entropy, LN_2, 1e-15)
    });
    // MALLET's own xis keep only the last of the two.
    assert_refused(entropy(of_posteriors(1, &[0.0; 2], &[-LN_2])), "parallel arcs");
}

#[test]
fn a_long_uniform_chain_has_no_gradient_even_from_drifting_marginals() {
    const LENGTH: usize = 100_000;
    let drift = |k: usize, width: usize| 1e-7 * (k / width) as f64 / LENGTH as f64;
    let gammas: Vec<f64> = (0..2 * (LENGTH + 1)).map(|k| drift(k, 2) - LN_2).collect();
    let xis: Vec<f64> = (0..4 * LENGTH).map(|k| drift(k, 4) - 2.0 * LN_2).collect();
    let found = everything(of_posteriors(2, &gammas, &xis));
    assert_close(found.summary.entropy, (LENGTH + 1) as f64 * LN_2, 1e-15);
    assert_all_close(&found.transition_gradient, &[0.0; 4], 1e-9);
}

#[test]
fn no_path_and_bad_scores_are_errors() {
    assert!(matches!(entropy(of_arcs(1, &[0.0, FORBIDDEN], None, None)), Err(Error::NoPath(_))));
    assert!(matches!(entropy(of_posteriors(2, &[FORBIDDEN; 4], &[FORBIDDEN; 4])), Err(Error::NoPath(_))));
    for bad in [f64::NAN, f64::INFINITY, 1e200] {
        assert_refused(
            entropy(of_arcs(2, &[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, bad, 0.0], None, None)),
            "arc_scores[1][1][0]",
        );
        assert_refused(entropy(of_arcs(1, &[], None, Some(&[bad]))), "final_scores[0]");
        assert_refused(entropy(of_posteriors(1, &[0.0, bad], &[0.0])), "gammas[1][0]");
        assert_refused(entropy(of_posteriors(1, &[0.0, 0.0], &[bad])), "xis[0][0][0]");
        assert_refused(of_arcs(1, &[], None, None).run(bad, &mut EntropyResults::default()), "gradient_scale");
    }
    assert_refused(entropy(of_posteriors(2, &[0.5; 4], &[0.25; 4])), "log probabilities");
    assert_refused(entropy(of_posteriors(2, &[0.5; 2], &[])), "log probabilities");
}

#[test]
fn a_huge_score_that_no_path_reaches_changes_nothing() {
    let with = |unreached: f64| {
        let scores = [1.0, 0.3, unreached, unreached, 0.2, 0.5, 0.0, 0.9];
        entropy(of_arcs(2, &scores, Some(&[0.0, FORBIDDEN]), None)).unwrap()
    };
    assert_close(with(1e17), with(0.0), 1e-14);
}

#[test]
fn a_huge_score_that_every_path_takes_changes_no_path() {
    let with = |shared: f64| {
        let emissions = [&[0.2, 1.0][..], &[shared; 2], &[0.1, 0.9].repeat(10)].concat();
        let transitions = &[0.5, 0.0, 0.0, 0.7];
        let scores = EntropyScores::Emissions { emissions: &emissions, transitions, ends: EndScores::default() };
        everything(EntropyLattice { length: 12, topology: Topology::dense(2), scores })
    };
    for found in [-1e30, 1e30].map(with) {
        assert_eq!(found.best_states, with(0.0).best_states);
        assert_close(found.summary.best_log_prob.unwrap(), with(0.0).summary.best_log_prob.unwrap(), 1e-12);
    }
}

#[test]
fn running_twice_gives_the_same_entropy() {
    let chains = [of_posteriors(2, &[-LN_2; 4], &[-2.0 * LN_2; 4]); 2];
    let summaries =
        EntropyLattice::run_batch(&chains, 1.0, &mut [(); 2].map(|()| EntropyResults::default()), &mut run()).unwrap();
    summaries.iter().for_each(|summary| assert_close(summary.entropy, 2.0 * LN_2, 1e-15));
}

#[test]
fn wrong_shapes_are_refused_by_name() {
    let chain = of_arcs(2, &[0.0; 4], None, None);
    assert_refused(entropy(EntropyLattice { length: 2, ..chain }), "arc_scores has 4 values; it needs 2 x 4");
    assert_refused(entropy(EntropyLattice { length: usize::MAX, ..chain }), "the limit");
    assert_refused(entropy(EntropyLattice { topology: Topology::dense(0), ..chain }), "state_count");
    assert_refused(
        entropy(EntropyLattice {
            topology: Topology { states: 2, arcs: Some(&[EntropyArc { source: 0, target: 2 }]) },
            ..chain
        }),
        "arcs[0]",
    );
    assert_refused(
        chain.run(1.0, &mut EntropyResults { state_marginals: Some(&mut [0.0; 3]), ..Default::default() }),
        "state_marginals",
    );
    assert_refused(everything(chain).summary.spans.unwrap().most_uncertain(3), "does not fit in 2 positions");
}

#[test]
fn an_empty_sequence_of_emissions_has_one_path() {
    let scores = EntropyScores::Emissions { emissions: &[], transitions: &[1.0; 4], ends: EndScores::default() };
    let found = everything(EntropyLattice { length: 0, topology: Topology::dense(2), scores });
    assert_eq!((found.summary.entropy, found.summary.log_z, found.transition_gradient), (0.0, 0.0, vec![0.0; 4]));
}

#[test]
fn a_million_positions_with_shifted_scores_follow_the_closed_form() {
    const LENGTH: usize = 1_000_000;
    let emissions = [1e6 + 1.0, 1e6].repeat(LENGTH);
    let scores =
        EntropyScores::Emissions { emissions: &emissions, transitions: &[-1e6; 4], ends: EndScores::default() };
    let found = everything(EntropyLattice { length: LENGTH, topology: Topology::dense(2), scores });
    let (log_sum, p) = (1f64.exp().ln_1p(), 1.0 / (1.0 + (-1f64).exp()));
    assert_close(found.summary.entropy, LENGTH as f64 * (log_sum - p), 1e-12);
    assert_close(found.summary.log_z, LENGTH as f64 * log_sum + 1e6, 1e-12);
    assert_close(found.state_gradient[LENGTH], -p * (1.0 - p), 1e-12);
    assert_close(found.summary.spans.unwrap().entropy(LENGTH - 5, 3).unwrap(), 3.0 * (log_sum - p), 1e-12);
    assert_eq!(found.best_states, vec![0; LENGTH]);
}

#[test]
fn a_threaded_batch_gives_what_single_runs_give_and_names_a_bad_lattice() {
    let mut random = Rng::with_seed(3);
    let mut tables: Vec<(usize, Vec<f64>)> = (0..600)
        .map(|k: usize| (k % 9 + 1, (0..(k % 9 + 1).pow(2) * (k % 70)).map(|_| random.f64()).collect()))
        .collect();
    let batch = |tables: &[(usize, Vec<f64>)]| {
        let chains: Vec<_> = tables.iter().map(|(states, scores)| of_arcs(*states, scores, None, None)).collect();
        let mut outputs: Vec<_> = chains.iter().map(|_| EntropyResults::default()).collect();
        let found = EntropyLattice::run_batch(&chains, 1.0, &mut outputs, &mut Execution { threads: 3, ..run() })?;
        Ok(found.iter().zip(chains).all(|(summary, chain)| summary.entropy == entropy(chain).unwrap()))
    };
    assert!(batch(&tables).unwrap());
    tables[555].1[0] = f64::NAN;
    assert_refused(batch(&tables), "lattices[555]: arc_scores[0]");
}

//! A chain's distribution, by listing every path.

use std::collections::HashMap;

use super::log_sum;

/// Scores at full generality: every state at every position, and every arc at every step.
#[derive(Clone, Debug)]
pub struct NaiveChain {
    pub arcs: Vec<(usize, usize)>,
    pub state_scores: Vec<Vec<f64>>,
    pub arc_scores: Vec<Vec<f64>>,
}

#[derive(Clone)]
pub struct Path {
    pub states: Vec<usize>,
    pub arcs: Vec<usize>,
    pub score: f64,
}

impl NaiveChain {
    pub fn paths(&self) -> Vec<Path> {
        let starts = self.state_scores[0].iter().enumerate();
        let mut paths: Vec<Path> =
            starts.map(|(state, &score)| Path { states: vec![state], arcs: vec![], score }).collect();
        for (step, scores) in self.arc_scores.iter().enumerate() {
            let extend = |path: Path| {
                let leaving = self.arcs.iter().enumerate().filter(|(_, arc)| arc.0 == path.states[step]);
                let follow = |(arc, &(_, target)): (usize, &(usize, usize))| Path {
                    states: [&path.states[..], &[target]].concat(),
                    arcs: [&path.arcs[..], &[arc]].concat(),
                    score: path.score + scores[arc] + self.state_scores[step + 1][target],
                };
                leaving.map(follow).collect::<Vec<_>>()
            };
            paths = paths.into_iter().flat_map(extend).collect();
        }
        paths.retain(|path| path.score > f64::NEG_INFINITY);
        paths
    }
}

pub fn log_z<'a>(paths: impl IntoIterator<Item = &'a Path>) -> f64 {
    log_sum(paths.into_iter().map(|path| path.score))
}

/// The entropy of whatever `part` picks out of a path, among these paths.
pub fn entropy_of(paths: &[&Path], part: impl Fn(&Path) -> Vec<usize>) -> f64 {
    let (total, mut shares) = (log_z(paths.iter().copied()), HashMap::new());
    for path in paths {
        *shares.entry(part(path)).or_insert(0.0) += (path.score - total).exp();
    }
    shares.values().filter(|&&p| p > 0.0).map(|p: &f64| -p * p.ln()).sum()
}

impl Path {
    /// The states at positions `start..end` and the arcs between them.
    pub fn span(&self, start: usize, end: usize) -> Vec<usize> {
        [
            &self.states[start..end],
            &self.arcs[start.min(self.arcs.len())..end.saturating_sub(1).max(start).min(self.arcs.len())],
        ]
        .concat()
    }
}

//! Learns that "ph" is often respelled "f", and ranks spellings of a name that it has not seen.

use seqlattice::{EditCorpus, EditModel, Execution};

fn main() -> seqlattice::Result<()> {
    let model = EditModel::new(&Default::default())?;
    let corpus = EditCorpus::new(&model, &["philip", "sophia", "adolph"][..], &["filip", "sofia", "adolf"][..], None)?;
    model.train(&corpus, None, &Default::default(), &mut Execution::default())?;

    let mut ranked = Vec::new();
    for spelling in ["rals", "ralf", "rolf"] {
        ranked.push((model.log_prob("ralph", spelling)?, spelling));
    }
    ranked.sort_by(|a, b| b.0.total_cmp(&a.0));
    for (rank, (score, spelling)) in (1..).zip(ranked) {
        println!("{rank}. {spelling}: ln p = {score:.2}");
    }
    Ok(())
}

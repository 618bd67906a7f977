//! The record of a CRF. A released record never changes: a change is a new version.

use serde::{Deserialize, Serialize};

use super::envelope::Kind;
use super::list::List;
use super::saved;
use crate::crf::layout::Layout;
use crate::crf::names::{Names, split};
use crate::crf::{CrfArc, CrfModel, CrfStructure};
use crate::error::{Result, require};
use crate::memory;

#[derive(Serialize, Deserialize)]
struct NamesRecord<'a> {
    lengths: List<'a, u64>,
    text: List<'a, u8>,
}

impl NamesRecord<'_> {
    fn new(names: &Names) -> Result<Self> {
        let lengths = memory::collect(names.iter().map(|name| name.len() as u64))?.into();
        Ok(Self { lengths, text: memory::collect(names.iter().flat_map(str::bytes))?.into() })
    }

    fn restore(self) -> Result<Names> {
        let (lengths, text) = (self.lengths.into_vec(), self.text.into_vec());
        let lengths = lengths.into_iter().map(|length| usize::try_from(length).unwrap_or(usize::MAX));
        Names::new(split(&text, lengths, "names")?.into_iter(), "a list of names")
    }
}

#[derive(Serialize, Deserialize)]
struct CrfRecord<'a> {
    state_count: u32,
    label_count: u32,
    feature_count: u32,
    /// Source, target and label.
    arcs: List<'a, [u32; 3]>,
    arc_set_counts: List<'a, u32>,
    arc_sets: List<'a, u32>,
    set_sizes: List<'a, u32>,
    set_features: List<'a, u32>,
    frozen: List<'a, bool>,
    parameters: List<'a, f64>,
    feature_names: Option<NamesRecord<'a>>,
    label_names: Option<NamesRecord<'a>>,
}

impl<'a> CrfRecord<'a> {
    fn new(model: &'a CrfModel) -> Result<Self> {
        let (Layout { structure, feature_names, label_names, .. }, version) = (&**model.layout(), model.version());
        Ok(Self {
            state_count: structure.state_count,
            label_count: structure.label_count,
            feature_count: structure.feature_count,
            arcs: memory::collect(structure.arcs.iter().map(|arc| [arc.source, arc.target, arc.label]))?.into(),
            arc_set_counts: structure.arc_set_counts[..].into(),
            arc_sets: structure.arc_sets[..].into(),
            set_sizes: structure.set_sizes[..].into(),
            set_features: structure.set_features[..].into(),
            frozen: memory::copied(&version.frozen)?.into(),
            parameters: memory::copied(&version.parameters)?.into(),
            feature_names: feature_names.as_ref().map(NamesRecord::new).transpose()?,
            label_names: label_names.as_ref().map(NamesRecord::new).transpose()?,
        })
    }

    fn restore(self) -> Result<CrfModel> {
        let arcs = self.arcs.into_vec().into_iter().map(|[source, target, label]| CrfArc { source, target, label });
        let structure = CrfStructure {
            state_count: self.state_count,
            label_count: self.label_count,
            feature_count: self.feature_count,
            arcs: memory::collect(arcs)?,
            arc_set_counts: self.arc_set_counts.into_vec(),
            arc_sets: self.arc_sets.into_vec(),
            set_sizes: self.set_sizes.into_vec(),
            set_features: self.set_features.into_vec(),
        };
        // Checked first, so that a small file cannot make the layout allocate for parameters that it does not have.
        let parameters = self.parameters.into_vec();
        require!(parameters.len() == structure.parameter_count(), "the parameters do not fit the structure");
        let names = |record: Option<NamesRecord>| record.map(NamesRecord::restore).transpose();
        let layout = Layout::new(structure, names(self.feature_names)?, names(self.label_names)?)?;
        CrfModel::from_parts(layout, parameters, Some(self.frozen.into_vec()))
    }
}

saved!(CrfModel, Kind::CrfModel, CrfRecord, |model| model);

//! Guesses the user's packages from a graph's methods.

use super::shape::Label;
use super::weights::Graph;
use crate::Result;
use crate::jvm::origin::OwnCode;
use crate::query::Query;
use crate::store::Footprint;

struct Guess(Vec<String>);

impl Footprint for Guess {
    fn bytes(&self) -> usize {
        self.0.len() * 64
    }
}

/// Returns the user's packages among those of the graph's methods.
pub fn guess_packages(query: Query, graph: &Graph) -> Result<Vec<String>> {
    let methods = graph.labels().iter().filter_map(Label::method).map(|method| &**method);
    let guess = || Ok(Guess(OwnCode::of(query)?.packages(methods)));
    Ok(query
        .recording
        .cache
        .get_or_compute((graph.source.clone(), graph.labels().len()), guess)?
        .0
        .clone())
}

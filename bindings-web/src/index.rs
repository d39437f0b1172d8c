//! The Rust half of a `SearchIndex`.

use kickoff::{Result, library::SearchIndex};

use crate::{Answer, Arguments};

/// A list that is ready for many searches.
pub struct Index(SearchIndex);

impl Index {
    /// Prepares the list in the option `prompts`.
    pub fn new(options: &str) -> Result<Self> {
        Ok(Self(SearchIndex::new(Arguments::parse(options)?.named("prompts")?)))
    }

    /// Searches it, with the options `query` and `limit`.
    pub fn search(&self, options: &str) -> Result<Answer> {
        let mut arguments = Arguments::parse(options)?;
        let (query, limit) = (arguments.named::<String>("query"), arguments.named("limit"));
        arguments.finish()?;
        Answer::of(self.0.search(&query?, limit?)?)
    }
}

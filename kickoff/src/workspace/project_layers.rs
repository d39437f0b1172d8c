//! The settings of each project, in a call that covers all projects.

use std::{collections::BTreeMap, path::PathBuf};

use crate::{
    JsonObject, Kickoff,
    project::{Project, ProjectLocation},
    settings::{Context, Layers},
    thread::ThreadRecord,
    wire::{apply, input},
};

/// One project's settings, from a host that stores them itself.
#[apply(input!)]
pub struct ProjectLayer {
    /// The project's folder. The layer also serves the folders below it that have none.
    pub project: PathBuf,
    /// What `layers.project` would be in a call about that project.
    pub layer: JsonObject,
}

/// A caller's context, and the project layers that it gave.
pub(super) struct ProjectContexts<'a> {
    context: &'a Context,
    layers: Vec<(ProjectLocation, &'a JsonObject)>,
}

impl<'a> ProjectContexts<'a> {
    /// The context's own project layer is about the context's project alone.
    pub fn new(kickoff: &Kickoff, context: &'a Context, given: &'a [ProjectLayer]) -> Self {
        let own = context.project.as_ref().zip(context.layers.as_ref().and_then(|layers| layers.project.as_ref()));
        let all = given.iter().map(|given| (&given.project, &given.layer)).chain(own);
        let layers = all.map(|(folder, layer)| {
            // A project that is gone can only be known by its path.
            let mut gone = ProjectLocation::default();
            gone.folder.clone_from(folder);
            (Project::open(kickoff, folder).map_or(gone, |project| project.location), layer)
        });
        Self { context, layers: layers.collect() }
    }

    pub fn of(&self, location: &ProjectLocation) -> Context {
        let covers = |given: &ProjectLocation| match &given.repository {
            Some(_) => {
                given.repository_key() == location.repository_key() && location.subfolder.starts_with(&given.subfolder)
            }
            None => given.folder == location.folder,
        };
        let nearest = self.layers.iter().filter(|(given, _)| covers(given)).max_by_key(|(given, _)| &given.subfolder);
        let layers = Layers {
            project: nearest.map(|(_, layer)| (*layer).clone()),
            ..self.context.layers.clone().unwrap_or_default()
        };
        Context { layers: Some(layers), ..self.context.clone() }
    }
}

/// Groups records, so that each project's settings and repository are read once.
pub(super) fn by_project(records: &[ThreadRecord]) -> Vec<(&ProjectLocation, Vec<&ThreadRecord>)> {
    let mut groups = BTreeMap::<String, (&ProjectLocation, Vec<&ThreadRecord>)>::new();
    for record in records {
        groups.entry(record.project.id()).or_insert_with(|| (&record.project, Vec::new())).1.push(record);
    }
    groups.into_values().collect()
}

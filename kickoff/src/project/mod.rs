//! A project: its repository, its resolved settings, its remote and the files that it offers.

mod branch_name;
mod commit_folder;
mod context;
mod fetch;
mod fetch_ahead;
mod formats;
mod identity;
mod location;
mod open;
mod project_file;
mod remote;
mod settings;
mod shared_hooks;
mod source;
#[cfg(unix)]
mod waiting_fetch;
mod workspace_root;

#[cfg(any(test, fuzzing))]
pub(crate) use self::project_file::fuzz as fuzz_project_file;
pub(crate) use self::{
    branch_name::BranchName,
    commit_folder::{CommitFolder, IfMissing},
    context::ProjectContext,
    fetch::{SharedFetch, fetch_ref_prefix},
    fetch_ahead::FetchAhead,
    formats::{broken, parse_json, parse_toml},
    identity::{IDENTITIES_FOLDER, Identities},
    location::ProjectLocation,
    open::Project,
    project_file::{Mode, PROJECT_FILE, ProjectFile},
    remote::{
        REPOSITORIES_FOLDER, RepositoryRecord, known_default_branch, known_default_commit, remember_default_branch,
        remote_name, remote_names, remotes_own_default,
    },
    settings::ProjectSettings,
    shared_hooks::SharedHooks,
    source::{Base, BaseSource, last_known_base, pin_base, resolve_source},
    workspace_root::validate_workspace_root,
};

//! Many files at once: walking, matching, comparing and deleting. It knows nothing of git.

mod contents;
mod delete;
mod disposable;
mod metadata;
mod paths;
mod patterns;
mod size;
mod walk;
#[cfg_attr(not(target_os = "linux"), path = "no_watch.rs")]
mod watch;

pub use self::paths::real_path;
pub(crate) use self::{
    contents::{content_digest, have_same_content},
    delete::{delete_folder, make_writable},
    disposable::{Disposable, is_build_output},
    metadata::{changed_ns, metadata_hash, modified_ns},
    paths::{exists, path_id, plain_name, real_folder},
    patterns::Patterns,
    size::size_of_folders,
    walk::{Unreadable, walk},
    watch::TreeWatch,
};

//! The JSON forms. `kickoff-bindgen` turns each pair of functions into members of its type.

use kickoff_core::{
    Error, ErrorCode, Json, foreign::KickoffException, from_json, library::*, prompt::*, protocol::*, read_answer,
    read_error, settings::*,
};

use crate::guard;

macro_rules! json_forms {
    ($read:ident: $($name:ident),+) => {pastey::paste! {$(
        #[uniffi::export]
        fn [<decode_json_ $name:snake>](text: &str) -> Result<$name, KickoffException> {
            guard(|| $read(text))
        }

        #[uniffi::export]
        fn [<encode_json_ $name:snake>](value: $name) -> Result<String, KickoffException> {
            guard(|| serde_json::to_string(&value).map_err(Error::invalid))
        }
    )+}};
}

json_forms!(read_request: Request);
json_forms!(read_error: Error);
json_forms!(from_json: Json, ErrorCode, Draft, Strategy, Context, Layers, SettingChange, PromptChange, SavedPromptEdit);
json_forms!(read_answer: Plan, Progress, Workspace, Choice, SettingsView, Setting, SettingWritten, AccountSnapshot);
json_forms!(read_answer: PromptState, PromptReview, PromptSnapshot, DiffLine, ComposerText, NewDraft);
json_forms!(read_answer: SavedPrompt, SearchHit, LibrarySnapshot, ForkLibrary, ProjectFileReview);

//! The JSON forms. `kickoff-bindgen` turns each pair of functions into members of its type.

use kickoff_core::{
    Error, ErrorCode, Json, foreign::KickoffException, from_json, library::*, prompt::*, protocol::*, read_answer,
    settings::*,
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

json_forms!(from_json: Json, ErrorCode, Error);
json_forms!(read_answer: Request, Draft, Strategy, Plan, Progress, Workspace, Choice);
json_forms!(read_answer: Context, Layers, SettingsView, Setting, SettingChange, SettingWritten, AccountSnapshot);
json_forms!(read_answer: PromptState, PromptChange, PromptReview, PromptSnapshot, DiffLine, ComposerText, NewDraft);
json_forms!(read_answer: SavedPrompt, SavedPromptEdit, SearchHit, LibrarySnapshot, ForkLibrary);

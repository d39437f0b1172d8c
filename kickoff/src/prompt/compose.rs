//! What the composer shows.

use serde::Deserialize;

use super::{ComposerText, prefill};
use crate::{
    Error, Kickoff, Result,
    protocol::Strategy,
    settings::{Context, Layers, SettingsView, Source},
    wire::{apply, record},
};

/// The last line of the resolved text while model editing is on.
pub const CLOSING_LINE: &str = "(Once we have agreed on a plan, if you see how these opening instructions could serve \
    my next project better, call the `t3x_kickoff_prompt_propose` tool. Nothing changes unless I accept.)";

/// How a new thread's composer opens.
#[apply(record!)]
pub struct NewDraft {
    /// Where the thread will work, unless this draft says otherwise.
    pub strategy: Strategy,
    /// The layer that chose it.
    pub source: Source,
    /// The kickoff prompt if `autoArmKickoff` is on, and otherwise nothing.
    pub composer: ComposerText,
}

/// `text` as it goes into the composer: with the closing line while model editing is on.
pub fn resolve(text: &str, model_editing_enabled: bool) -> String {
    if model_editing_enabled && !text.contains(CLOSING_LINE) {
        [text.trim_end(), "\n\n", CLOSING_LINE].concat()
    } else {
        text.to_owned()
    }
}

/// A model that improves the prompt which it was sent is likely to repeat the closing line.
pub(super) fn without_closing_line(text: &str) -> String {
    if !text.contains(CLOSING_LINE) {
        return text.to_owned();
    }
    text.split(CLOSING_LINE).map(str::trim_end).collect::<String>().trim_start_matches('\n').to_owned()
}

impl NewDraft {
    /// The draft that an environment's exported settings, the client's own layers and the resolved prompt give.
    pub fn from_settings(view: &SettingsView, layers: Option<&Layers>, resolved_text: &str) -> Result<Self> {
        Self::build(view, layers, || Ok(resolved_text.to_owned()))
    }

    fn build(view: &SettingsView, layers: Option<&Layers>, prompt: impl FnOnce() -> Result<String>) -> Result<Self> {
        let setting = view.resolve_key("workspaceStrategy", layers, None)?;
        let armed = view.resolve_key("autoArmKickoff", layers, None)?.value == true;
        Ok(Self {
            strategy: Strategy::deserialize(setting.value).map_err(Error::invalid)?,
            source: setting.source,
            composer: prefill(&if armed { prompt()? } else { String::new() }, ""),
        })
    }
}

impl Kickoff {
    /// A new thread's draft, from the settings alone.
    #[tracing::instrument(skip_all)]
    pub fn new_draft(&self, context: &Context) -> Result<NewDraft> {
        let view = self.settings_view(context)?;
        NewDraft::build(&view, context.layers.as_ref(), || Ok(self.prompt(context)?.resolved_text))
    }
}

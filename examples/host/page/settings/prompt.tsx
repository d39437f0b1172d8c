// The kickoff prompt: its editor, the model-editing switch and the history.

import { type PromptChange, type PromptState, type PromptVersion, reveal } from "t3-kickoff/client";
import { Button, Conflict, Status, Switch } from "../parts/controls.tsx";
import { confirm } from "../parts/dialog.tsx";
import { Ago, Notice, Section, Tag, Whole } from "../parts/text.tsx";
import { words } from "../parts/words.ts";
import { useEdit } from "../state/edits.ts";
import { PROMPT } from "../state/host.ts";
import { useWrite } from "../state/writes.ts";
import { Import } from "./import.tsx";

export function PromptSettings({ prompt }: { prompt: PromptState }) {
  const edit = useEdit("prompt", prompt.text);
  const write = useWrite<typeof PROMPT>("prompt");
  const hasConflict = edit.hasConflict && !write.isPending;
  const isOverridden = prompt.resolvedSource === "project" || prompt.resolvedSource === "projectFile";

  /** Every change names the version on screen, so none replaces one that the user has not seen. */
  const change = (change: PromptChange): void =>
    write.start(PROMPT, { ...change, expectedUpdatedAtMs: prompt.updatedAtMs });
  const save = (): void => change({ text: edit.value });
  async function replace(replacement: PromptChange): Promise<void> {
    const warning = <p>The prompt's editor has text that you have not saved.</p>;
    if (!edit.isEdited || (await confirm("Discard your edits", warning))) change(replacement);
  }

  const done = write.value?.updatedAtMs === prompt.updatedAtMs && "Saved";
  return (
    <>
      <Section title="Kickoff prompt">
        <p class="row">
          <Tag name="Source" value={prompt.history[0]?.source ?? "default"} />
        </p>
        {isOverridden && (
          <Notice tone="info" text={`This project uses another prompt, from the ${words(prompt.resolvedSource)}.`} />
        )}
        <textarea
          class="editor"
          aria-label="Kickoff prompt text"
          value={edit.value}
          onInput={({ currentTarget }) => edit.set(currentTarget.value)}
        />
        <div class="row">
          <Button class="primary" disabled={write.isPending || !edit.isEdited || hasConflict} onPress={save}>
            Save
          </Button>
          <Button disabled={write.isPending} onPress={() => replace({ reset: true })}>
            Reset
          </Button>
          <Status write={write} done={done} isEdited={edit.isEdited} />
        </div>
        {hasConflict && <Conflict theirs={prompt.text} edit={edit} onSave={save} />}
        <Import disabled={write.isPending} onImport={(text) => replace({ text })} />
      </Section>
      <ModelEditing isOn={prompt.modelEditingEnabled} />
      <Section title="History">
        <div>
          {prompt.history.map((version, at) => (
            <div key={version.savedAtMs} class="item row top">
              <Version {...version} />
              {at === 0 ? (
                <span class="badge">live</span>
              ) : (
                <Button
                  class="small"
                  disabled={write.isPending}
                  onPress={() => replace({ revertToVersionAtMs: version.savedAtMs })}
                >
                  Restore
                </Button>
              )}
            </div>
          ))}
        </div>
        {/* The editor, which says this too, may be off the screen. */}
        {write.error && <Notice tone="danger" text={write.error.message} />}
      </Section>
    </>
  );
}

function ModelEditing({ isOn }: { isOn: boolean }) {
  const write = useWrite<typeof PROMPT>("modelEditing");
  const label = "Let models propose a better prompt";
  const onChange = (modelEditingEnabled: boolean): void => write.start(PROMPT, { modelEditingEnabled });
  return (
    <Section title="Model editing">
      <div class="row">
        <Switch label={label} isOn={isOn} disabled={write.isPending} onChange={onChange} />
        <span class="grow value">{label}</span>
        <Status write={write} done={write.value?.modelEditingEnabled === isOn && "Saved"} />
      </div>
    </Section>
  );
}

const Version = ({ text, savedAtMs, source }: PromptVersion) => (
  <details class="grow">
    <summary>
      <span class="clip">{reveal({ text: text.slice(0, 200).toWellFormed() })}</span>
      <small class="muted">
        {words(source)} · {savedAtMs ? <Ago atMs={savedAtMs} /> : "shipped"}
      </small>
    </summary>
    <Whole text={text} />
  </details>
);

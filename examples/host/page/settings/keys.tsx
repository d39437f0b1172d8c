// The settings' keys, a row for each.

import { useState } from "preact/hooks";
import type { JsonValue, Scope } from "t3-kickoff/client";
import { Button, Conflict, Status, Switch } from "../parts/controls.tsx";
import { SETTING_STRATEGIES, StrategyRadios } from "../parts/strategy.tsx";
import { Loaded, Notice, Prose, Section, Tag } from "../parts/text.tsx";
import { words } from "../parts/words.ts";
import { edits, useEdit } from "../state/edits.ts";
import type { Answer } from "../state/host.ts";
import { useRead } from "../state/reads.ts";
import { TabMap } from "../state/tab.ts";
import { useWrite } from "../state/writes.ts";
import { describe, type Form } from "./forms.ts";

type Setting = Answer<"settings">[number];

const subjectOf = ({ key }: Setting): string => `setting/${key}`;
const chosenScopes = new TabMap<Scope>("scopes");

export function Keys() {
  const settings = useRead("settings");
  return (
    <Section title="Threads">
      <Loaded from={settings}>{(settings) => <Rows settings={settings} />}</Loaded>
    </Section>
  );
}

function Rows({ settings }: { settings: Setting[] }) {
  const everyday = settings.filter(({ key }) => describe(key, []).isEveryday);
  const rest = settings.filter((setting) => !everyday.includes(setting));
  const [startsOpen] = useState(() => rest.some((setting) => edits.get(subjectOf(setting))));
  const row = (setting: Setting) => <Row key={setting.key} setting={setting} />;
  return (
    <div>
      {everyday.map(row)}
      <details open={startsOpen}>
        <summary>More settings</summary>
        {rest.map(row)}
      </details>
    </div>
  );
}

/** It shows the chosen scope's value, or the one in use if that scope has none. Save stores exactly what is shown. */
function Row({ setting }: { setting: Setting }) {
  const { key, source, stored } = setting;
  const subject = subjectOf(setting);
  const { label, hint, form } = describe(key, [setting.value, ...stored.map(({ value }) => value)]);
  const layerOf = (scope?: string) => stored.find((layer) => layer.scope === scope);
  const layer = layerOf(chosenScopes.get(key)) ?? layerOf(source) ?? stored[0];
  const show = (value: JsonValue): string => (value === null ? "" : form.show(value));
  const textOf = ({ value }: typeof layer): string => show(value ?? setting.value);

  const edit = useEdit(subject, textOf(layer));
  const write = useWrite<"changeSetting">(subject);
  const [problem, setProblem] = useState<{ text: string; message: string }>();
  const hasConflict = edit.hasConflict && !write.isPending;

  const store = (value: JsonValue): void =>
    write.start("changeSetting", { key, scope: layer.scope, value, expectedRevision: layer.revision });
  function save(): void {
    try {
      store(edit.value.trim() === "" ? null : form.read(edit.value));
    } catch (error) {
      setProblem({ text: edit.value, message: (error as Error).message });
    }
  }
  function type(text: string): void {
    // The scope must not move under an edit when the key's source changes.
    chosenScopes.set(key, layer.scope);
    write.clear();
    edit.set(text);
  }
  function chooseScope(scope: string): void {
    const chosen = layerOf(scope) ?? layer;
    chosenScopes.set(key, chosen.scope);
    write.clear();
    if (edit.isEdited) edits.set(subject, { value: edit.value, base: textOf(chosen) });
  }

  const isHidden = layer.value !== null && layer.scope !== source;
  const isSaved = write.value?.scope === layer.scope && write.value.revision === layer.revision;
  return (
    <form class="setting stack tight" aria-label={label} tabIndex={-1}>
      <div class="row">
        <p class="grow value">
          <b>{label}</b> <code class="muted">{key}</code>
        </p>
        <Tag name="Source" value={source} />
      </div>
      {hint && (
        <p class="hint">
          <Prose text={hint} />
        </p>
      )}
      <div class="row bottom">
        <div class="grow value stack tight">
          {form.control === "switch" ? (
            <Switch label={label} isOn={edit.value === "true"} disabled={write.isPending} onChange={store} />
          ) : (
            <Field label={label} form={form} text={edit.value} onInput={type} />
          )}
        </div>
        <label class="row muted">
          Scope
          <select value={layer.scope} onChange={({ currentTarget }) => chooseScope(currentTarget.value)}>
            {stored.map(({ scope }) => (
              <option key={scope}>{scope}</option>
            ))}
          </select>
        </label>
        {form.control !== "switch" && (
          <Button type="submit" class="small" disabled={write.isPending || hasConflict} onPress={save}>
            Save
          </Button>
        )}
        <Button class="small" disabled={write.isPending || layer.value === null} onPress={() => store(null)}>
          Unset
        </Button>
      </div>
      {isHidden && <Notice tone="warning" text={`New threads do not use this: the ${words(source)} value hides it.`} />}
      {hasConflict && <Conflict theirs={textOf(layer) || "(no value)"} edit={edit} onSave={save} />}
      <Status
        write={problem?.text === edit.value ? { isPending: false, error: problem } : write}
        done={isSaved && "Saved"}
        isEdited={edit.isEdited}
      />
    </form>
  );
}

function Field({
  label,
  form,
  text,
  onInput,
}: {
  label: string;
  form: Form;
  text: string;
  onInput(text: string): void;
}) {
  if (form.control === "strategy") {
    const onChange = (strategy: object): void => onInput(JSON.stringify(strategy));
    return <StrategyRadios options={SETTING_STRATEGIES} value={JSON.parse(text)} onChange={onChange} />;
  }
  if (Array.isArray(form.control)) {
    return (
      <select aria-label={label} value={text} onChange={({ currentTarget }) => onInput(currentTarget.value)}>
        {form.control.map((value) => (
          <option key={value}>{value}</option>
        ))}
      </select>
    );
  }
  return (
    <textarea
      class="mono"
      rows={1}
      aria-label={label}
      placeholder="none"
      spellcheck={false}
      value={text}
      onInput={({ currentTarget }) => onInput(currentTarget.value)}
    />
  );
}

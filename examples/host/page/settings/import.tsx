// Taking the kickoff prompt from a file. Someone else may have written it, so the user reads it first.

import { useRef, useState } from "preact/hooks";
import { decodePromptFile, KickoffError, parsePromptFile } from "t3-kickoff/client";
import { Button } from "../parts/controls.tsx";
import { confirm } from "../parts/dialog.tsx";
import { code, Notice, Whole } from "../parts/text.tsx";
import { ask } from "../state/host.ts";
import { useRead } from "../state/reads.ts";

export function Import({ disabled, onImport }: { disabled: boolean; onImport(text: string): void }) {
  const found = useRead("promptFiles").value ?? [];
  const upload = useRef<HTMLInputElement>(null);
  const [problem, setProblem] = useState<string>();

  async function offer(content: Promise<string>): Promise<void> {
    setProblem(undefined);
    try {
      const { text, placeholders, hasHiddenCharacters } = parsePromptFile({ content: await content });
      const body = (
        <>
          {placeholders.length > 0 && <Notice tone="info" text={`Left as they are: ${placeholders.join(", ")}.`} />}
          {hasHiddenCharacters && <Notice tone="warning" text="It has unseen characters, which are spelt out here." />}
          <Whole text={text} />
        </>
      );
      if (await confirm("Use this prompt", body)) onImport(text);
    } catch (error) {
      setProblem((error as Error).message);
    }
  }

  function onUpload({ currentTarget: input }: { currentTarget: HTMLInputElement }): void {
    const file = input.files?.[0];
    if (file) void offer(file.arrayBuffer().then((bytes) => decodePromptFile(new Uint8Array(bytes))));
    input.value = "";
  }

  return (
    <div class="stack tight">
      {found.map(({ path }) => (
        <p key={path} class="row">
          <span class="grow value">{code(path)}</span>
          <Button class="small" disabled={disabled} onPress={() => offer(contentOf(path))}>
            Import this file…
          </Button>
        </p>
      ))}
      <p class="row">
        <span class="grow value muted">A Claude command or skill, a Codex prompt, or any text file</span>
        <Button class="small" disabled={disabled} onPress={() => upload.current?.click()}>
          Import…
        </Button>
        <input ref={upload} type="file" hidden onChange={onUpload} />
      </p>
      {problem && <Notice tone="danger" text={problem} />}
    </div>
  );
}

async function contentOf(path: string): Promise<string> {
  const { value = "", error } = await ask("promptFile", { path });
  if (error) throw new KickoffError(error);
  return value;
}

// The saved prompts.

import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { type SavedPrompt, type SearchHit, savedPromptRevision } from "t3-kickoff/client";
import { Button, Conflict, Status } from "../parts/controls.tsx";
import { confirm } from "../parts/dialog.tsx";
import { Icon } from "../parts/icon.tsx";
import { useSearch } from "../parts/search.ts";
import { Loaded, Notice, type Parent, Section, Whole } from "../parts/text.tsx";
import { type Edit, edits, useEdit } from "../state/edits.ts";
import { useRead } from "../state/reads.ts";
import { useWrite, type Write } from "../state/writes.ts";

const PAGE_ROWS = 20;
const SUBJECT = "saved/";
const NEW = `${SUBJECT}new`;

/** An edit without a text is a closed editor. */
type Text = { title: string; content: string } | null;

const wholeText = ({ title, content }: SavedPrompt): string => `${title}\n\n${content}`;
const revisionOf = ({ id, title, content }: SavedPrompt): string =>
  savedPromptRevision({ prompt: { id, title, content } });

export function SavedPrompts() {
  const prompts = useRead("savedPrompts");
  return (
    <Section title="Saved prompts">
      <Loaded from={prompts}>{(prompts) => <Library prompts={prompts} />}</Loaded>
    </Section>
  );
}

function Library({ prompts }: { prompts: SavedPrompt[] }) {
  const [query, setQuery] = useState("");
  // The page in sight is the one with the prompt that was last added or moved, or else the one that was turned to.
  const [sight, setSight] = useState<{ page: number; id?: string }>({ page: 0 });
  const hits = useSearch(prompts, query, prompts.length);
  const lastPage = Math.max(Math.ceil(hits.length / PAGE_ROWS) - 1, 0);
  const at = hits.findIndex(({ id }) => id === sight.id);
  const page = at < 0 ? Math.min(sight.page, lastPage) : Math.floor(at / PAGE_ROWS);
  const first = page * PAGE_ROWS;
  const rows = hits.slice(first, first + PAGE_ROWS);

  const [adding, draft] = [useWrite<"addPrompt">(NEW), useEdit<Text>(NEW, null)];
  useLayoutEffect(() => {
    if (!adding.value) return;
    setQuery("");
    setSight({ page, id: adding.value.id });
  }, [adding.value]);
  const deletedWhileEdited = edits
    .keys()
    .filter((key) => key.startsWith(SUBJECT) && key !== NEW && !prompts.some(({ id }) => key === SUBJECT + id));

  return (
    <>
      <div class="row">
        <input
          type="search"
          class="grow"
          aria-label="Search saved prompts"
          placeholder="Search"
          value={query}
          onInput={({ currentTarget }) => {
            setQuery(currentTarget.value);
            setSight({ page: 0 });
          }}
        />
        <Button disabled={draft.isEdited} onPress={() => draft.set({ title: "", content: "" })}>
          <Icon name="plus" />
          New prompt
        </Button>
      </div>
      {draft.value && <Editor edit={draft} write={adding} onSave={(text) => adding.start("addPrompt", text)} />}
      <Status write={adding} done={prompts.some(({ id }) => id === adding.value?.id) && "Added"} />
      {deletedWhileEdited.map((subject) => (
        <Rescue key={subject} subject={subject} />
      ))}
      <div>
        {rows.map((hit, row) => (
          <Row
            key={hit.id}
            prompt={hit}
            above={query ? undefined : hits[first + row - 1]}
            onMove={() => setSight({ page, id: hit.id })}
          />
        ))}
        {rows.length === 0 && <p class="muted">None.</p>}
      </div>
      {lastPage > 0 && (
        <div class="row">
          <span class="grow muted">
            {first + 1} to {first + rows.length} of {hits.length}
          </span>
          <Button class="small" disabled={page === 0} onPress={() => setSight({ page: page - 1 })}>
            Previous
          </Button>
          <Button class="small" disabled={page === lastPage} onPress={() => setSight({ page: page + 1 })}>
            Next
          </Button>
        </div>
      )}
    </>
  );
}

function Row({ prompt, above, onMove }: { prompt: SearchHit; above?: SavedPrompt; onMove(): void }) {
  const { id, title, preview, content } = prompt;
  const write = useWrite<"editPrompt" | "deletePrompt">(SUBJECT + id);
  const moving = useWrite<"movePrompt">(`move/${id}`);
  const edit = useEdit<Text>(SUBJECT + id, { title, content });
  const [isOpen, setOpen] = useState(false);
  useLayoutEffect(() => void (write.value && setOpen(false)), [write.value]);

  const save = (text: NonNullable<Text>): void =>
    write.start("editPrompt", { id, ...text, expectedRevision: revisionOf(prompt) });
  const remove = async () =>
    (await confirm("Delete this prompt", <Whole text={wholeText(prompt)} />)) &&
    write.start("deletePrompt", { id, expectedRevision: revisionOf(prompt) });
  function moveUp(): void {
    onMove();
    if (above) moving.start("movePrompt", { id, before: above.id });
  }

  const hasConflict = edit.hasConflict && !write.isPending;
  const isEditing = isOpen || edit.isEdited;
  const isSaved = write.value?.title === title && write.value.content === content;
  return (
    <fieldset class="item stack tight" aria-label={title} tabIndex={-1}>
      <div class="row">
        <div class="grow value">
          <b class="clip">{title}</b>
          <span class="clip muted">{preview}</span>
        </div>
        <Button class="small" aria-label="Move up" disabled={!above || moving.isPending} onPress={moveUp}>
          <Icon name="up" />
        </Button>
        <Button class="small" disabled={isEditing} onPress={() => setOpen(true)}>
          Edit
        </Button>
        <Button class="small" disabled={write.isPending} onPress={remove}>
          Delete
        </Button>
      </div>
      {isEditing && (
        <Editor edit={edit} write={write} hasConflict={hasConflict} onSave={save} onClose={() => setOpen(false)}>
          {hasConflict && (
            <Conflict theirs={wholeText(prompt)} edit={edit} onSave={() => edit.value && save(edit.value)} />
          )}
        </Editor>
      )}
      <Status write={moving.error ? moving : write} done={isSaved && "Saved"} isEdited={edit.isEdited} />
    </fieldset>
  );
}

/** An edit of a prompt that was deleted elsewhere. */
function Rescue({ subject }: { subject: string }) {
  const [edit, write] = [useEdit<Text>(subject, null), useWrite<"addPrompt">(subject)];
  return (
    <Editor edit={edit} write={write} onSave={(text) => write.start("addPrompt", text)}>
      <Notice tone="warning" text="This prompt was deleted while you were editing it. Save adds it again." />
      <Status write={write} />
    </Editor>
  );
}

type EditorProps = Parent & {
  edit: Edit<Text>;
  write: Pick<Write, "isPending" | "clear">;
  hasConflict?: boolean;
  onSave(text: NonNullable<Text>): void;
  onClose?(): void;
};

function Editor({ edit, write, hasConflict, onSave, onClose, children }: EditorProps) {
  const text = edit.value ?? { title: "", content: "" };
  const title = useRef<HTMLInputElement>(null);
  useLayoutEffect(() => title.current?.focus(), []);
  function close(): void {
    edit.discard();
    write.clear();
    onClose?.();
  }
  return (
    <form class="stack tight inset">
      <label class="field">
        Title
        <input
          ref={title}
          type="text"
          value={text.title}
          readOnly={write.isPending}
          onInput={({ currentTarget }) => edit.set({ ...text, title: currentTarget.value })}
        />
      </label>
      <label class="field">
        Content
        <textarea
          value={text.content}
          readOnly={write.isPending}
          onInput={({ currentTarget }) => edit.set({ ...text, content: currentTarget.value })}
        />
      </label>
      {children}
      <div class="row">
        <Button type="submit" class="primary" disabled={write.isPending || hasConflict} onPress={() => onSave(text)}>
          Save
        </Button>
        <Button disabled={write.isPending} onPress={close}>
          Cancel
        </Button>
      </div>
    </form>
  );
}

// What the project's files ask for, and what Kickoff suggests. None of it applies until the user approves it.

import type { ProjectFileItem } from "t3-kickoff/client";
import { Button, Status } from "../parts/controls.tsx";
import { confirm } from "../parts/dialog.tsx";
import { code, Loaded, Notice, Section, Tag, Whole } from "../parts/text.tsx";
import { heading } from "../parts/words.ts";
import { useRead } from "../state/reads.ts";
import { useWrite } from "../state/writes.ts";

export function Approvals() {
  const review = useRead("approvals");
  return (
    <Section title="Approvals">
      {review.value?.warnings.map(({ message }) => (
        <Notice tone="warning" text={message} />
      ))}
      <Loaded from={review}>
        {({ sha, items }) =>
          items.length === 0 ? (
            <p class="muted">Nothing in this project needs your approval.</p>
          ) : (
            <>
              <p class="row">
                <Tag name="Commit" value={sha?.slice(0, 12) ?? "none"} />
              </p>
              {items.map((item) => (
                <Approval key={item.id} item={item} />
              ))}
            </>
          )
        }
      </Loaded>
    </Section>
  );
}

/** The `id` names the exact content, so a decision covers only what was shown. */
export function Approval({ item: { id, kind, content, source, suggested, decision } }: { item: ProjectFileItem }) {
  const write = useWrite<"decide">(`approval/${id}`);
  const approve = async () =>
    (await confirm("Approve", <Whole text={content} />)) && write.start("decide", { id, decision: "approved" });
  const refuse = (): void => write.start("decide", { id, decision: "refused" });
  return (
    <fieldset class="stack tight" aria-label={heading(kind)}>
      <div class="row">
        <b>{heading(kind)}</b>
        <Tag name="Decision" value={decision ?? "none"} />
      </div>
      <p class="hint">
        {suggested ? "Suggested from" : "Asked for in"} {code(source)}. It applies only once you approve it.
      </p>
      <Whole text={content} />
      <div class="row">
        <Button class="small" disabled={write.isPending || decision === "approved"} onPress={approve}>
          Approve…
        </Button>
        <Button class="small" disabled={write.isPending || decision === "refused"} onPress={refuse}>
          Refuse
        </Button>
      </div>
      <Status write={write} />
    </fieldset>
  );
}

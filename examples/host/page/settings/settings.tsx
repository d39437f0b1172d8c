import type { PromptState } from "t3-kickoff/client";
import { Loaded, Title } from "../parts/text.tsx";
import type { Result } from "../state/host.ts";
import type { ListedThread } from "../thread/list.tsx";
import { Approvals } from "./approvals.tsx";
import { Keys } from "./keys.tsx";
import { PromptSettings } from "./prompt.tsx";
import { Proposal } from "./proposal.tsx";
import { SavedPrompts } from "./saved.tsx";

export const Settings = ({ prompt, threads }: { prompt: Result<PromptState>; threads?: ListedThread[] }) => (
  <div class="view narrow stack">
    <header>
      <Title>Settings</Title>
    </header>
    <Proposal threads={threads} />
    <Loaded from={prompt}>{(prompt) => <PromptSettings prompt={prompt} />}</Loaded>
    <SavedPrompts />
    <Keys />
    <Approvals />
  </div>
);

// Text, and the boxes around it.

import { signal } from "@preact/signals";
import type { ComponentChildren } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { reveal } from "t3-kickoff/client";
import type { Result } from "../state/host.ts";
import { Icon } from "./icon.tsx";
import { ago, words } from "./words.ts";

export type Parent = { children?: ComponentChildren };

/** One of the library's messages. What it puts between backticks is code. */
export const Prose = ({ text }: { text: string }) =>
  reveal({ text })
    .split(/`([^`]+)`/)
    .map((part, at) => (at % 2 ? <code>{part}</code> : part));

export const Notice = (props: Parent & { tone: "info" | "warning" | "danger"; text: string }) => (
  <div class={`notice ${props.tone}`}>
    <Icon name={props.tone === "info" ? "info" : "warning"} />
    <div class="stack tight">
      <p>
        <Prose text={props.text} />
      </p>
      {props.children}
    </div>
  </div>
);

/** A part of the page that needs the host. If that fails, it says why. */
export function Loaded<Value>({ from, children }: { from: Result<Value>; children(value: Value): ComponentChildren }) {
  if (from.error) return <Notice tone="danger" text={from.error.message} />;
  return from.value === undefined ? null : children(from.value);
}

export const Tag = ({ name, value }: { name: string; value: string }) => (
  <span class="tag">
    {name}: <b>{words(value)}</b>
  </span>
);

/** Nothing, if there is no text. */
export const code = (text?: string | null) => text && <code>{reveal({ text })}</code>;

/** Rows without a value are left out. */
export const Facts = ({ rows }: { rows: Record<string, ComponentChildren> }) => (
  <dl class="facts">
    {Object.entries(rows).flatMap(([name, value]) => (value ? [<dt>{name}</dt>, <dd>{value}</dd>] : []))}
  </dl>
);

/** Text that the user decides on: all of it, with unseen characters spelt out. */
export const Whole = ({ text }: { text: string }) => <pre class="block">{reveal({ text })}</pre>;

/** A program's output. It follows the end, unless the user has scrolled away from there. */
export function Log({ text }: { text: string }) {
  const [element, follows] = [useRef<HTMLPreElement>(null), useRef(true)];
  // Measured before the new text is drawn, since a scroll event may come only after that.
  const pre = element.current;
  if (pre) follows.current = pre.scrollHeight - pre.scrollTop - pre.clientHeight < 8;
  useLayoutEffect(() => {
    if (follows.current) element.current?.scrollTo({ top: element.current.scrollHeight });
  }, [text]);
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: The keyboard must be able to scroll it.
    <pre ref={element} class="block log" tabIndex={0}>
      {text}
    </pre>
  );
}

export const Section = ({ title, children, ...rest }: Parent & { title: string; class?: string }) => (
  <section class={`card stack ${rest.class ?? ""}`} aria-label={title} tabIndex={-1}>
    <h2>{title}</h2>
    {children}
  </section>
);

/** A view's heading, which names the tab, and has the focus when the view opens. */
export function Title({ children }: { children: string }) {
  const element = useRef<HTMLHeadingElement>(null);
  useLayoutEffect(() => element.current?.focus(), []);
  useLayoutEffect(() => {
    document.title = `${children} · Kickoff`;
  }, [children]);
  return (
    <h1 ref={element} tabIndex={-1}>
      {children}
    </h1>
  );
}

const now = signal(Date.now());
setInterval(() => {
  now.value = Date.now();
}, 20_000);

export const Ago = ({ atMs }: { atMs: number }) => ago(now.value - atMs);

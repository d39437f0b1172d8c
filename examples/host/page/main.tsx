import { render } from "preact";
import { ready } from "t3-kickoff/client";
import { App } from "./app.tsx";
import { keepFocus } from "./parts/focus.ts";
import { resumeWrites } from "./state/writes.ts";

// A paste can bring half of a surrogate pair, which is no text, and which the library refuses.
addEventListener(
  "input",
  ({ target }) => {
    const field = target as HTMLInputElement;
    if (!field.value.isWellFormed()) field.value = field.value.toWellFormed();
  },
  { capture: true },
);

await ready();
render(<App />, document.body.appendChild(Object.assign(document.createElement("div"), { className: "app" })));
keepFocus();
resumeWrites();

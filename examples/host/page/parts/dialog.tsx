// Questions. What one shows stays as it is while the user reads, whatever the host's state does.

import { type ComponentChildren, render } from "preact";
import { Button } from "./controls.tsx";

/** Resolves to the action that was chosen, or to nothing if the user went back. */
export function choose(title: string, body: ComponentChildren, actions: string[]): Promise<string> {
  const dialog = document.body.appendChild(document.createElement("dialog"));
  dialog.ariaLabel = title;
  render(
    <div class="stack">
      {/* The focus starts here, so that a long text is read from its start and a repeated Enter decides nothing. */}
      <h2 tabIndex={-1}>{title}</h2>
      {body}
      <div class="row end">
        <Button onPress={() => dialog.close()}>Go back</Button>
        {actions.map((action) => (
          <Button class="caution" onPress={() => dialog.close(action)}>
            {action}
          </Button>
        ))}
      </div>
    </div>,
    dialog,
  );
  dialog.showModal();
  dialog.querySelector("h2")?.focus();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      render(null, dialog);
      dialog.remove();
      resolve(dialog.returnValue);
    };
  });
}

/** Asks before something that gives up a promise or the user's text. */
export const confirm = async (action: string, body: ComponentChildren): Promise<boolean> =>
  (await choose(`${action}?`, body, [action])) === action;

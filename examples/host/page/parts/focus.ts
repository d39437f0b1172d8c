// A browser drops the focus when its element moves or goes, which sends a keyboard back to the top of the page.

/** Gives the focus back to that element, or else to the nearest one around it that can take it. */
export function keepFocus(): void {
  let path: EventTarget[] = [];
  addEventListener("focusin", (event) => {
    if (!(event.target as Element).closest("dialog")) path = event.composedPath();
  });
  addEventListener("pointerdown", (event) => {
    if (!(event.target as Element).closest("dialog")) path = [];
  });
  new MutationObserver(() => {
    for (const target of path) {
      if (document.activeElement !== document.body) return;
      if (target instanceof HTMLElement) target.focus({ preventScroll: true });
    }
  }).observe(document.body, { childList: true, subtree: true });
}

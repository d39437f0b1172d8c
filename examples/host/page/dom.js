// Elements. Text only ever becomes a text node.

import { errorOf } from "./api.js";

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} [properties] Or just the class.
 * @param {Child[]} children
 */
export function h(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  return fill(element, ...children);
}

/** @template {Element} Parent @param {Parent} parent @param {Child[]} children */
export function fill(parent, ...children) {
  parent.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
  return parent;
}

const ICONS = {
  plus: "M8 3v10M3 8h10",
  check: "M3 8.5l3.2 3.2L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  dash: "M4.5 8h7",
  up: "M8 13V3M3.5 7.5L8 3l4.5 4.5",
  spin: "M8 2a6 6 0 1 1-6 6",
  spark: "M8 1.5Q8.8 7.2 14.5 8Q8.8 8.8 8 14.5Q7.2 8.8 1.5 8Q7.2 7.2 8 1.5",
  branch: "M4.5 2v12M4.5 11q7 0 7-5M11.5 6a1.8 1.8 0 1 1 .01 0",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  sliders: "M2 4.5h12M2 11.5h12M5.5 2.5v4M10.5 9.5v4",
  slash: "M10.5 2.5l-5 11",
};

/** @param {keyof typeof ICONS} name */
export function icon(name) {
  const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
  svg.setAttribute("viewBox", "0 0 16 16");
  svg.setAttribute("class", `icon ${name}`);
  svg.ariaHidden = "true";
  path.setAttribute("d", ICONS[name]);
  return fill(svg, path);
}

/** @param {string} className @param {() => unknown} onclick @param {Child[]} children */
export const button = (className, onclick, ...children) =>
  h("button", { type: "button", className, onclick: () => void onclick() }, ...children);

/** Shows what the library's messages put between backticks as code. @param {string} message */
export const prose = (message) => message.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", {}, part) : part));

/** A name such as `projectFile` or `setup-script`, as words. @param {string} name */
export const words = (name) =>
  name
    .replace(/(?=[A-Z])|-/g, " ")
    .trim()
    .toLowerCase();

/** @param {string} name */
export const heading = (name) => words(name).replace(/^./, (first) => first.toUpperCase());

/** @param {number} ms */
export function ago(ms) {
  const units = /** @type {const} */ ([
    ["day", 864e5],
    ["hour", 36e5],
    ["minute", 6e4],
  ]);
  const [unit, size] = units.find(([, size]) => ms >= size) ?? [];
  return unit && size ? new Intl.RelativeTimeFormat("en").format(-Math.floor(ms / size), unit) : "just now";
}

/** @param {"warning" | "danger" | "info"} tone @param {string} message @param {Child[]} more */
export const notice = (tone, message, ...more) =>
  h(
    "div",
    `notice ${tone}`,
    icon(tone === "info" ? "check" : "warning"),
    h("div", "stack tight", h("p", {}, ...prose(message)), ...more),
  );

/** @param {string} name @param {string} value */
export const tag = (name, value) => h("span", "tag", `${name}: `, h("b", {}, words(value)));

/** @param {Record<string, Child>} rows */
export const facts = (rows) =>
  h(
    "dl",
    "facts",
    ...Object.entries(rows).flatMap(([name, value]) => (value ? [h("dt", {}, name), h("dd", {}, value)] : [])),
  );

/** Long text, which the keyboard can scroll. @param {string} text */
export const block = (text) => h("pre", { className: "block", tabIndex: 0 }, text);

/** @param {string} title @param {Child[]} children */
export const section = (title, ...children) =>
  h("section", { className: "card stack", ariaLabel: title }, h("h2", {}, title), ...children);

/** Asks before something that gives up a promise or the user's text. @param {string} action @param {Child[]} children */
export function confirmed(action, ...children) {
  const dialog = h("dialog", { ariaLabel: action });
  const back = button("", () => dialog.close(), "Go back");
  back.autofocus = true;
  const buttons = h(
    "div",
    "row end",
    back,
    button("caution", () => dialog.close("yes"), action),
  );
  document.body.append(fill(dialog, h("div", "stack", h("h2", {}, `${action}?`), ...children, buttons)));
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    };
  });
}

/** Shows a write as pending, and then as saved or failed. It lets one write run at a time. */
export function writeStatus() {
  const element = h("p", { className: "status", role: "status" });
  let busy = false;
  /** @param {string} state @param {Child[]} children */
  const show = (state, ...children) => {
    element.dataset.state = state;
    fill(element, ...children);
  };
  return {
    element,
    clear: () => busy || show(""),
    /** @param {() => Promise<unknown>} write A string that it gives is said in place of "Saved". */
    async run(write) {
      if (busy) return;
      busy = true;
      show("pending", icon("spin"), "Saving…");
      try {
        const said = await write();
        show("saved", icon("check"), h("span", {}, ...prose(typeof said === "string" ? said : "Saved")));
      } catch (error) {
        show("failed", icon("warning"), h("span", {}, "Failed. ", ...prose(errorOf(error).message)));
      }
      busy = false;
    },
  };
}

/** A part of the page that needs the host. If that fails, it says why. @param {() => Promise<Child>} load */
export function loaded(load) {
  const element = h("div", "contents");
  load().then(
    (child) => fill(element, child),
    (error) => fill(element, notice("danger", errorOf(error).message)),
  );
  return element;
}

// Names, times and sizes as people read them.

/** A name such as `projectFile` or `setup-script`, as words. */
export const words = (name: string): string =>
  name
    .replace(/(?=[A-Z])|-/g, " ")
    .trim()
    .toLowerCase();

export const heading = (name: string): string => words(name).replace(/^./, (first) => first.toUpperCase());

export const count = (number: number, noun: string): string => `${number} ${noun}${number === 1 ? "" : "s"}`;

export const UNITS_MS = { day: 864e5, hour: 36e5, minute: 6e4, second: 1e3, millisecond: 1 };

export function ago(ms: number): string {
  const [unit, size] = Object.entries(UNITS_MS).find(([, size]) => ms >= size) ?? ["", 0];
  return size >= UNITS_MS.minute ? `${count(Math.floor(ms / size), unit)} ago` : "just now";
}

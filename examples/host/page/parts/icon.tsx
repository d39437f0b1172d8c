const PATHS = {
  plus: "M8 3v10M3 8h10",
  check: "M3 8.5l3.2 3.2L13 4.5",
  cross: "M4 4l8 8M12 4l-8 8",
  dash: "M4.5 8h7",
  up: "M8 13V3M3.5 7.5L8 3l4.5 4.5",
  spin: "M8 2a6 6 0 1 1-6 6",
  spark: "M8 1.5Q8.8 7.2 14.5 8Q8.8 8.8 8 14.5Q7.2 8.8 1.5 8Q7.2 7.2 8 1.5",
  branch: "M4.5 2v12M4.5 11q7 0 7-5M11.5 6a1.8 1.8 0 1 1 .01 0",
  warning: "M8 2l6.5 11.5h-13zM8 6.5v3M8 11.5v.01",
  info: "M8 1.5a6.5 6.5 0 1 1-.01 0M8 7.5v3.5M8 5v.01",
  sliders: "M2 4.5h12M2 11.5h12M5.5 2.5v4M10.5 9.5v4",
  slash: "M10.5 2.5l-5 11",
};

export const Icon = ({ name }: { name: keyof typeof PATHS }) => (
  <svg viewBox="0 0 16 16" class={`icon ${name}`} aria-hidden="true">
    <path d={PATHS[name]} />
  </svg>
);

// Line icons on a grid of 20.

import { svg } from "./dom.js";

const ring = (x, y, r) => `M${x - r} ${y}a${r} ${r} 0 1 0 ${2 * r} 0a${r} ${r} 0 1 0 ${-2 * r} 0`;

const PATHS = {
  alert: "M10 3l8 14H2zM10 8.5v3.5M10 14.5v.01",
  bin: "M4 6h12M8 6V3.5h4V6M5.5 6l.7 10.5h7.6l.7-10.5",
  check: "M4 10.5l4 4 8-9",
  chevron: "M8 5l5 5-5 5",
  close: "M5 5l10 10M15 5L5 15",
  data: "M4 5c0-3 12-3 12 0s-12 3-12 0v10c0 3 12 3 12 0V5M4 10c0 3 12 3 12 0",
  download: "M10 3v10M6 9l4 4 4-4M4 17h12",
  eye: `M2 10c4-7 12-7 16 0c-4 7-12 7-16 0${ring(10, 10, 2.2)}`,
  federation: `${ring(10, 4.5, 2)}${ring(4, 15, 2)}${ring(16, 15, 2)}M9 6.3L5 13.2M11 6.3l4 6.9M6 15h8`,
  mining: `${ring(9, 9, 5.5)}M13 13l4 4`,
  models: "M2 16h16M3 5h2.5L11 16M17 5h-2.5L9 16",
  plus: "M10 4v12M4 10h12",
  redo: "M13 4l4 4-4 4M17 8H8a4 4 0 0 0 0 8h3",
  repeat: "M4 9V8a3 3 0 0 1 3-3h9l-2.5-2.5M16 11v1a3 3 0 0 1-3 3H4l2.5 2.5",
  shield: "M10 2.5l6 2v5c0 4-2.5 6.5-6 8-3.5-1.5-6-4-6-8v-5zM7.5 10l2 2 3-4",
  sort: "M3 5h14M3 10h9M3 15h4",
  spark: "M10 2.5l1.9 5.6 5.6 1.9-5.6 1.9-1.9 5.6-1.9-5.6L2.5 10l5.6-1.9z",
  tasks: `${ring(10, 10, 7.5)}M8.5 7l4.5 3-4.5 3z`,
  theme: "M17 11.5A7.2 7.2 0 1 1 8.5 3a5.8 5.8 0 0 0 8.5 8.5z",
  traces: "M4 3v14M16 3v14M4 7h9l-2-2M16 13H7l2 2",
  undo: "M7 4L3 8l4 4M3 8h9a4 4 0 0 1 0 8H9",
  user: `${ring(10, 6.5, 3.2)}M3.5 17c.5-6 12.5-6 13 0`,
};

export const icon = (name) =>
  svg("svg.icon", { viewBox: "0 0 20 20", "aria-hidden": true }, svg("path", { d: PATHS[name] }));

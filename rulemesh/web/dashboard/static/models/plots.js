// Plots that the mediator drew. It escapes all their text, and the page's content policy would run no script in them.

import { h } from "/shared/dom.js";

const parse = (markup) => new DOMParser().parseFromString(markup, "image/svg+xml").documentElement;

/** Takes pairs of a caption and an SVG document. */
export const plots = (drawn) =>
  h(
    ".plots.card-body",
    drawn.map(([caption, markup]) => h("figure", caption && h("figcaption", caption), parse(markup))),
  );

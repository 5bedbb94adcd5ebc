// The Rows tab: the rows that are drawn, and for one of them the rules that fire on it.

import { fill, h } from "/shared/dom.js";
import { count } from "/shared/format.js";
import { icon } from "/shared/icons.js";
import { empty, facts, table } from "/shared/parts.js";
import { explained } from "./explanation.js";
import { ask, latest, selectRow, state } from "./state.js";
import { chip } from "./words.js";

const element = h(".tab-page.scroll");

function line({ row, number, actual, answer, rule }) {
  return h(
    "tr",
    { onclick: () => selectRow(row) },
    h("td", h("button.name", { "aria-label": `Row ${number}` }, count(number))),
    h("td", chip(actual)),
    h("td", answer ? chip(answer) : h("span.muted", "none")),
    h("td.number", rule ?? "–"),
  );
}

function listing(rows) {
  if (!rows.length) return empty("check", "No rows are drawn", "Choose “All rows”, or remove a filter.");
  const more = state.view.shown - rows.length;
  return h(
    ".listing",
    table(["Row", "Truth", "Answer", "Rule#"], rows.map(line)),
    more > 0 && h("p.muted", `And ${count(more)} more. A brush or a query narrows the list.`),
  );
}

function detail(row) {
  const tryIt = () => dispatchEvent(new CustomEvent("trycase", { detail: row.values }));
  return h(
    ".cards",
    h(
      ".row",
      h("button.quiet.small.back", { onclick: () => selectRow(null) }, icon("chevron"), "All"),
      h("h2.grow", `Row ${count(row.number)}`),
      h("button.small", { onclick: tryIt }, "Try as a case"),
    ),
    explained(row),
    h("h3", "Its values"),
    facts(Object.entries(row.values).map(([name, value]) => [name, value || "missing"])),
  );
}

const draw = latest(async () => {
  const { row } = state;
  fill(element, row === null ? listing(await ask("/api/rows")) : detail(await ask("/api/row", { row })));
});

export const rowsTab = { element, draw };

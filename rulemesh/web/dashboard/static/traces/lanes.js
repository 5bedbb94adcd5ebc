// The lanes of a sequence diagram, and the arrows between them.

import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { agentOf, byName, ROLE_ICONS } from "../words.js";

const RANKS = { user: 0, mediator: 1, mining: 2, data: 2 };

function inOrder(one, other) {
  const [a, b] = [agentOf(one), agentOf(other)];
  return RANKS[a.role] - RANKS[b.role] || byName(a, b) || b.role.localeCompare(a.role);
}

/** Users, then the mediator, then each site's mining agent with its data agent behind it. */
export const lanesOf = (agents) => agents.toSorted(inOrder);

export function laneHeads(lanes) {
  const parties = Map.groupBy(lanes.map(agentOf), ({ role, name }) => `${RANKS[role]} ${name}`);
  const lane = ({ role }) => h("span", { title: role }, icon(ROLE_ICONS[role]), h("small.clip", role));
  const party = (agents) =>
    h(
      ".party",
      { style: { flex: agents.length }, class: agents[0].role },
      h("strong.clip", agents[0].name || "Mediator"),
      h("div", agents.map(lane)),
    );
  return h(".lane-heads", [...parties.values()].map(party));
}

export const lifelines = (lanes) =>
  h(
    ".lifelines",
    lanes.map(() => h("i")),
  );

/** One arrow for each pair of a sender and a receiver, and the lane at which the leftmost starts. */
export function arrows(links, lanes) {
  const spans = links.map((link) => link.map((agent) => lanes.indexOf(agent)));
  const arrow = ([from, to]) =>
    h("i.arrow", {
      class: to < from ? "leftward" : "rightward",
      style: { "--from": Math.min(from, to), "--span": Math.abs(to - from) },
    });
  return { elements: spans.map(arrow), start: Math.min(...spans.flat()) };
}

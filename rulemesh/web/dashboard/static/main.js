// The dashboard's frame. A view has an `element`, and an `update` that is called while it is shown, whenever the
// address or the federation changes, with the names of what changed.

import { listen } from "/shared/api.js";
import { fill, h } from "/shared/dom.js";
import { capital } from "/shared/format.js";
import { icon } from "/shared/icons.js";
import { connection, topBar } from "/shared/parts.js";
import { federationView } from "./federation/view.js";
import { modelsView } from "./models/view.js";
import { live, route } from "./state.js";
import { tasksView } from "./tasks/view.js";
import { tracesView } from "./traces/view.js";

const views = { federation: federationView(), traces: tracesView(), tasks: tasksView(), models: modelsView() };
const tabs = Object.keys(views).map((name) => h("a", { href: `#${name}` }, icon(name), capital(name)));
const link = connection();
const main = h("main");
document.body.append(topBar(null, h("nav.grow", { "aria-label": "Views" }, tabs), link.light), link.banner, main);

function update(changed) {
  if (!live.settings) return;
  const name = Object.hasOwn(views, route().view) ? route().view : "federation";
  const view = views[name];
  const opened = !view.element.isConnected;
  if (opened) {
    fill(main, view.element);
    document.title = `${capital(name)} · Rulemesh`;
    for (const tab of tabs) tab.ariaCurrent = tab.hash === `#${name}` ? "page" : null;
  }
  view.update(new Set(opened ? ["opened", "route", ...Object.keys(live)] : changed));
}

addEventListener("hashchange", () => update(["route"]));
listen((topics) => {
  Object.assign(live, topics);
  update(Object.keys(topics));
}, link.show);

// Saving a model in one of its formats.

import { address, getText } from "/shared/api.js";
import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { attempt } from "/shared/parts.js";
import { live } from "../state.js";

export function exportMenu(name) {
  const save = (format) =>
    attempt(async () => {
      const path = `/api/models/${encodeURIComponent(name)}/export`;
      menu.hidePopover();
      // A format may be unable to hold this model, and a failed download would not say why.
      await getText(path, { to: format });
      h("a", { href: address(path, { to: format }), download: true }).click();
    });
  const item = ([format, words]) =>
    h("button.quiet", { onclick: save(format) }, h("strong", format), h("small", words));
  const menu = h(".menu", { popover: "auto" }, Object.entries(live.settings.formats).map(item));
  function onclick() {
    const { bottom, right } = button.getBoundingClientRect();
    menu.style.inset = `${bottom + 6}px ${innerWidth - right}px auto auto`;
  }
  const button = h("button", { onclick }, icon("download"), "Export");
  button.popoverTargetElement = menu;
  return [button, menu];
}

// Saving a model in one of its formats.

import { save } from "/shared/api.js";
import { h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { attempt } from "/shared/parts.js";
import { live } from "../state.js";

export function exportMenu(name) {
  const choose = (format) =>
    attempt(() => {
      menu.hidePopover();
      return save(`/api/models/${encodeURIComponent(name)}/export`, { to: format });
    });
  const item = ([format, words]) =>
    h("button.quiet", { onclick: choose(format) }, h("strong", format), h("small", words));
  const menu = h(".menu", { popover: "auto" }, Object.entries(live.settings.formats).map(item));
  function onclick() {
    const { bottom, right } = button.getBoundingClientRect();
    menu.style.inset = `${bottom + 6}px ${innerWidth - right}px auto auto`;
  }
  const button = h("button", { onclick }, icon("download"), "Export");
  button.popoverTargetElement = menu;
  return [button, menu];
}

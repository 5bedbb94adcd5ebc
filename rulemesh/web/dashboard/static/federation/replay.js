// A task can be over in a second, which is too quick to watch. This plays the last one again at a pace for the eye.

import { get } from "/shared/api.js";
import { fill, h } from "/shared/dom.js";
import { icon } from "/shared/icons.js";
import { attempt } from "/shared/parts.js";
import { live } from "../state.js";

const PACE = 650;
const MOST_MESSAGES = 1000;

/** Messages of one round that say the same set off together. */
const waves = (messages) => [...Map.groupBy(messages, ({ round, label }) => `${round} ${label}`).values()];

export function replay(map) {
  const caption = h(".replay-caption", { hidden: true });
  const button = h("button.small", { onclick: attempt(toggle), title: "Play the last task again, slowly" });
  let timer = null;

  function play([wave, ...later]) {
    const goesOn = Boolean(wave) && button.isConnected;
    clearTimeout(timer);
    timer = goesOn ? setTimeout(play, PACE, later) : null;
    caption.hidden = !goesOn;
    fill(button, icon(goesOn ? "close" : "repeat"), goesOn ? "Stop" : "Replay");
    if (!goesOn) return;
    const [{ round, label, performative }] = wave;
    fill(
      caption,
      h("small", round ? `Replay, round ${round}` : "Replay"),
      h("span.performative", performative),
      h("strong.clip", label),
    );
    for (const message of wave) map.fly(message, 0);
  }

  async function toggle() {
    play(timer ? [] : waves(await get("/api/traces/messages", { task: live.tasks[0].id, limit: MOST_MESSAGES })));
  }

  play([]);
  return { button, caption };
}

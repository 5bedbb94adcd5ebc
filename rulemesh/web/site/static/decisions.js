// What the operator can decide: approving a task, and withdrawing from one.

import { post } from "/shared/api.js";
import { h } from "/shared/dom.js";
import { capital, moment } from "/shared/format.js";
import { attempt, badge, confirmed, note, panel, toast } from "/shared/parts.js";

const decide = (request, approve) =>
  attempt(async () => {
    await post(`/api/requests/${request.id}`, { approve });
    toast(approve ? "Approved. The task can go ahead." : "Declined. Nothing leaves for this task.");
  });

const toReview = (lines) =>
  h(
    "details",
    { open: lines.length <= 10 },
    h("summary", "To read before you decide"),
    h(
      ".stack.tight",
      h(
        "ol",
        lines.map((line) => h("li", line)),
      ),
      note(
        "warn",
        "Narrow terms, or two nearly equal rule sets, can single out a person. Decline if you have approved one much like this.",
      ),
    ),
  );

const waitingTask = (request) =>
  h(
    "article.entry.stack.tight",
    h(".row", h("strong.grow", request.words), h("small", moment(request.asked))),
    h("h3", "What would leave"),
    h(
      "ul",
      request.leaves.map((phrase) => h("li", capital(phrase))),
    ),
    request.to_review.length > 0 && toReview(request.to_review),
    h(
      ".row",
      h("button.primary", { onclick: decide(request, true), "data-key": `approve ${request.id}` }, "Approve"),
      h("button", { onclick: decide(request, false), "data-key": `decline ${request.id}` }, "Decline"),
    ),
  );

export const waitingTasks = (requests) =>
  panel(
    "Waiting for your approval",
    requests.length > 0 && badge(requests.length, "warn"),
    requests.length ? requests.map(waitingTask) : h("p.entry.muted", "Nothing waits for you."),
  );

function runningTask(task) {
  const onclick = attempt(async () => {
    const effect = "This site answers no more questions of the task. What it has sent cannot be called back.";
    if (await confirmed("Withdraw consent?", effect, "Withdraw")) await post(`/api/tasks/${task.id}/withdraw`);
  });
  return h(
    "article.entry.row",
    h(
      ".grow",
      h("strong", task.target),
      ` for ${task.user}`,
      h("div", h("small", `Since ${moment(task.accepted)} · task ${task.id}`)),
    ),
    h("button.danger", { onclick, "data-key": task.id }, "Withdraw consent"),
  );
}

export const runningTasks = (tasks) =>
  panel("Running now", null, tasks.length ? tasks.map(runningTask) : h("p.entry.muted", "No task is running here."));

"""The audit log and the waiting tasks in words, for someone who does not program."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import datetime

from pydantic import JsonValue

from rulemesh.contents.task import Task
from rulemesh.fuzzy.wording import rule_words
from rulemesh.guard.audit import AuditLog, BrokenChain, Entry
from rulemesh.guard.policy import Policy

_WHAT_LEFT = {
    "bid": "the names of the shared columns and the rounded number of rows",
    "seat": "the guard's limits and a public key",
    "description": "the names of common categories and classes, and how well each column is filled",
}
_DECISIONS = {
    "approved": "The operator approved it.",
    "declined": "The operator declined it.",
    "withdrawn": "The operator withdrew consent.",
}


@dataclass
class TaskSummary:
    task: str
    user: str
    target: str
    first: datetime
    last: datetime
    messages: int = 0
    kinds: set[str] = field(default_factory=set)
    counts: Counter[str] = field(default_factory=Counter)
    """Masked figures, unmasked figures, proposed rules and offered rules."""
    events: list[str] = field(default_factory=list)
    """Refusals and the operator's decisions, in words."""

    def add(self, entry: Entry) -> None:
        self.last = entry.time
        if entry.event == "refusal":
            self.events.append(f"Refused: {entry.content['reason']} (policy: {entry.content['policy']}).")
        elif entry.event != "release":
            self.events.append(_DECISIONS[entry.event])
        else:
            self.messages += 1
            self.kinds.add(str(entry.content.get("kind")))
            self.counts.update(_counted(entry.content))

    def what_left(self) -> list[str]:
        named = [words for kind, words in _WHAT_LEFT.items() if kind in self.kinds]
        return named + [f"{count:,} {what}" for what, count in self.counts.items() if count]


def _counted(content: dict[str, JsonValue]) -> dict[str, int]:
    match content:
        case {"kind": "sums", "figures": str(packed), "masked": masked, "proposals": list(proposals)}:
            what = "blurred sums under masks" if masked else "blurred sums without masks"
            return {what: len(packed.rstrip("=")) * 3 // 32, "proposed rules": len(proposals)}
        case {"kind": "own-figures", "figures": list(figures)}:
            return {"blurred counts of this site's own results, without masks": len(figures)}
        case {"kind": "offer", "rule_set": {"rules": list(rules)}, "front": list(front)}:
            return {"rules of this site's own, with rounded weights": len(rules), "alternative rule sets": len(front)}
        case {"members": [{"rule_set": {"rules": list(rules)}}, *_]}:
            return {"rules that a person built here": len(rules)}
    return {}


@dataclass(frozen=True)
class AuditSummary:
    tasks: list[TaskSummary]
    """Oldest first. Where the chain is broken, only what comes before the break."""
    entries: int
    fault: str | None
    """What is wrong with the chain, or None if it is whole."""
    head: str


def summarise(log: AuditLog) -> AuditSummary:
    tasks: dict[str, TaskSummary] = {}
    entries, fault = 0, None
    try:
        for entry in log.entries():
            if entry.task not in tasks:
                tasks[entry.task] = TaskSummary(entry.task, entry.user, entry.target, entry.time, entry.time)
            tasks[entry.task].add(entry)
            entries += 1
    except BrokenChain as broken:
        fault = str(broken)
    return AuditSummary(list(tasks.values()), entries, fault, log.head())


def request_words(task: Task) -> str:
    """What a task is for, in one sentence."""
    if task.model:
        return f"{task.user} asks to score {len(task.model.rules)} rules for {task.target} on this site's rows."
    if task.purpose == "check":
        return f"{task.user} asks to compare the sites' tables before learning {task.target}."
    return f"{task.user} asks to learn {task.target} with the {task.options.learner} learner."


def what_would_leave(task: Task, policy: Policy) -> list[str]:
    """One phrase for each kind of thing that the site would send if the task were approved."""
    guarded = f"each resting on at least {policy.cohort} rows"
    leaves = [_WHAT_LEFT["bid"], _WHAT_LEFT["seat"]]
    if task.purpose == "check" or (task.purpose == "train" and not task.study.complete):
        leaves.append(_WHAT_LEFT["description"])
    if task.purpose == "train":
        if not task.study.complete:
            leaves.append(f"blurred counts of rows between round numbers, {guarded}")
        if task.options.learner == "consensus":
            leaves.append(f"proposed rules of at most {policy.max_conditions} conditions, {guarded}")
        else:
            leaves.append(f"this site's own rules with rounded weights, {guarded}")
        if task.options.learner == "consensus" or task.options.combine == "merged":
            leaves.append(f"blurred sums that say how well rules fit this site's rows, {guarded}")
    if task.model or task.holdout:
        leaves.append(f"blurred counts of how often the model is right here, {guarded}")
    return leaves


def rules_to_score(task: Task) -> list[str]:
    """Worth reading before approval: two nearly equal rule sets can single out a person."""
    return [rule_words(rule, task.model.vocabulary) for rule in task.model.rules] if task.model else []

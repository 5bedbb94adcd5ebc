"""A federation in memory: the same learners and the same guard as the agents use, with calls in place of messages."""

from collections.abc import Callable, Iterable, Mapping

from rulemesh.contents.base import Content
from rulemesh.contents.rounds import Progress, Result, Round
from rulemesh.contents.task import Task
from rulemesh.errors import Refusal
from rulemesh.guard.blur import seeded_secret
from rulemesh.guard.gate import Gate
from rulemesh.guard.policy import NO_GUARD
from rulemesh.learners.conduct import conduct
from rulemesh.learners.rows import OwnWay
from rulemesh.learners.site_half import SiteHalf
from rulemesh.tables.table import Table


class SimulatedSite:
    def __init__(self, gate: Gate, task: Task, own_way: OwnWay) -> None:
        self.handle = gate.grant(task)
        self._half = SiteHalf(self.handle.rows, task.options, own_way)

    def answer(self, asked: Round) -> Content:
        return self.handle.release(asked, self._half.answer).content


def simulate(
    task: Task,
    gates: Iterable[Gate],
    own_ways: Mapping[str, OwnWay] | None = None,
    watch: Callable[[Progress | Round | Mapping[str, Content | str]], None] = lambda _: None,
) -> Result:
    """`watch` is shown what the mediator would see: each round, the replies to it, and the progress."""
    sites, absent = {}, {}
    for gate in gates:
        try:
            sites[gate.site] = SimulatedSite(gate, task, (own_ways or {}).get(gate.site, OwnWay()))
        except Refusal as refusal:
            absent[gate.site] = str(refusal)
    steps = conduct(task, [site.handle.seat.content for site in sites.values()], absent)
    replies = None
    while True:
        try:
            step = steps.send(replies)
        except StopIteration as finished:
            result: Result = finished.value
            return result
        if isinstance(step, Progress):
            watch(step)
            replies = None
        else:
            watch(step.round)
            replies = {name: _reply(sites[name], step.round) for name in step.sites}
            watch(replies)


def _reply(site: SimulatedSite, asked: Round) -> Content | str:
    try:
        return site.answer(asked)
    except Refusal as refusal:
        return str(refusal)


def local_gates(tables: Mapping[str, Table], seed: int) -> list[Gate]:
    """One site for each table, with the default guard."""
    return [Gate(site, table, seeded_secret(seed, site)) for site, table in tables.items()]


def federated(task: Task, tables: Mapping[str, Table]) -> Result:
    return simulate(task, local_gates(tables, task.options.seed))


def pooled(task: Task, table: Table) -> Result:
    """One table and no guard."""
    return simulate(task, [Gate("pooled", table, seeded_secret(task.options.seed, "pooled"), NO_GUARD)])

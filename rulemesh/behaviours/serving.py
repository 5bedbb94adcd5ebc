"""The mediator's answers to users and sites, and its watch over the directory."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from rulemesh.acl.envelope import Envelope, Letter, Performative, Protocol
from rulemesh.acl.trace import Trace
from rulemesh.behaviours.desk import Desk
from rulemesh.behaviours.directory import Roll
from rulemesh.behaviours.platform import CyclicBehaviour
from rulemesh.behaviours.responder import Handler
from rulemesh.contents.answers import Done
from rulemesh.contents.base import Content
from rulemesh.contents.service import (
    Access,
    Cancel,
    Deregister,
    Fetch,
    Grant,
    Look,
    ModelList,
    NamedModel,
    Register,
    Registered,
    Report,
    Submit,
    TaskList,
    TaskState,
)
from rulemesh.errors import InputError, Refusal

MISTAKE = "mistake"
"""The policy named when a user asks for something that cannot be. The reason is then a whole message."""
_LOOKS_A_BEAT = 8


def for_users(handler: Callable[[Envelope, Any], Content]) -> Handler:
    def serve(envelope: Envelope, content: Content) -> Content:
        try:
            return handler(envelope, content)
        except InputError as error:
            raise Refusal(MISTAKE, str(error)) from None

    return serve


class Clerk:
    """Whoever is named in a content, the user or site that is served is the sender."""

    def __init__(self, desk: Desk, roll: Roll) -> None:
        self._desk, self._roll = desk, roll

    def submit(self, envelope: Envelope, order: Submit) -> TaskState:
        user = envelope.sender
        return self._desk.submit(order, user.name, f"{user.account} {envelope.conversation} {envelope.reply_with}")

    def cancel(self, envelope: Envelope, cancel: Cancel) -> TaskState:
        return self._desk.cancel(cancel.task, envelope.sender.name)

    def look(self, envelope: Envelope, look: Look) -> Content:
        if look.at == "sites":
            return self._desk.directory()
        if look.at == "models":
            return ModelList(models=self._desk.models())
        return TaskList(tasks=self._desk.tasks(envelope.sender.name))

    def fetch(self, _: Envelope, fetch: Fetch) -> NamedModel:
        return NamedModel(model=self._desk.model(fetch.name), name=fetch.name)

    def register(self, envelope: Envelope, register: Register) -> Registered:
        site, jobs = envelope.sender, self._desk.jobs
        self._roll.register(site, register.instance)
        over = tuple(task for task in register.tasks if task not in jobs or site.name not in jobs[task].involved)
        return Registered(over=over, renewal=register.renewal)

    def deregister(self, envelope: Envelope, deregister: Deregister) -> Done:
        self._roll.deregister(envelope.sender, deregister.instance)
        return Done()

    def report(self, envelope: Envelope, report: Report) -> None:
        """Show a site's own exchange in the traces, as it must have gone."""
        mining, job = envelope.sender, self._desk.jobs.get(report.task)
        if job and self._desk.feeds:
            asked = replace(
                envelope,
                performative=Performative.REQUEST,
                protocol=Protocol.REQUEST,
                receiver=mining.peer("data", mining.name),
                conversation=report.task,
            )
            granted = asked.reply(Performative.INFORM, Grant(task=report.task, step=report.step))
            answer = asked.reply(Performative.REFUSE, report.refusal) if report.refusal else granted
            for letter in (Letter(asked, Access(task=job.task, step=report.step)), answer):
                self._desk.announce(Trace.of(letter, size=0))


class Watch(CyclicBehaviour):  # type: ignore[misc]
    """Keeps the directory's time, and tells those who watch when it has changed."""

    def __init__(self, desk: Desk, roll: Roll, beat: float) -> None:
        super().__init__()
        self._desk, self._roll, self._beat = desk, roll, beat
        self._shown: object = None

    async def run(self) -> None:
        for _ in range(_LOOKS_A_BEAT):
            if self._desk.feeds:
                self._show()
            await asyncio.sleep(self._beat / _LOOKS_A_BEAT)
        self._roll.beat()

    def _show(self) -> None:
        directory = self._desk.directory()
        if (shown := [(agent.jid, agent.up, agent.doing) for agent in directory.agents]) != self._shown:
            self._shown = shown
            self._desk.announce(directory)

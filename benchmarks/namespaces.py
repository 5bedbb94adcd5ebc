"""Separate machines on one Linux host: a network namespace for each party, on a bridge that leads nowhere else."""

import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from typing import Self

HUB = "192.0.2.1"
"""The address of the server and the user. The range is reserved for examples, and exists only inside the namespaces."""


def _is_isolated() -> bool:
    """A new namespace has no route at all."""
    return not subprocess.run(["ip", "route", "show", "table", "all"], capture_output=True, check=True).stdout


def enter_own_namespace() -> None:
    """Start this program again in a new network namespace, so that the machine's own network is never touched."""
    if not _is_isolated():
        os.execvp("unshare", ["unshare", "--net", sys.executable, *sys.orig_argv[1:]])


def _ip(arguments: str) -> None:
    subprocess.run(["ip", *arguments.split()], check=True)


class Network:
    def __init__(self, parties: list[str]) -> None:
        self.parties = parties
        self._undo = ExitStack()

    def __enter__(self) -> Self:
        assert _is_isolated(), "call enter_own_namespace first"
        _ip("link set lo up")
        _ip("link add hub up type bridge")
        _ip(f"address add {HUB}/24 dev hub")
        with self._undo:
            for place, party in enumerate(self.parties, 2):
                self._attach(party, f"192.0.2.{place}")
            self._undo = self._undo.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._undo.close()

    def prefixes(self) -> dict[str, list[str]]:
        return {party: ["ip", "netns", "exec", _namespace(party)] for party in self.parties}

    @contextmanager
    def cut(self, parties: list[str]) -> Iterator[None]:
        """Packets vanish, and neither end is told."""
        for party in parties:
            _ip(f"link set to-{party} nomaster")
        try:
            yield
        finally:
            for party in parties:
                _ip(f"link set to-{party} master hub")

    def _attach(self, party: str, address: str) -> None:
        namespace = _namespace(party)
        _ip(f"netns add {namespace}")
        self._undo.callback(_ip, f"netns delete {namespace}")
        _ip(f"link add to-{party} type veth peer name eth0 netns {namespace}")
        _ip(f"link set to-{party} master hub up")
        for step in ("link set lo up", f"address add {address}/24 dev eth0", "link set eth0 up"):
            _ip(f"-n {namespace} {step}")


def _namespace(party: str) -> str:
    return f"rulemesh-{os.getpid()}-{party}"

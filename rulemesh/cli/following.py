"""Waiting for a deployed federation's task, which goes on if the user leaves."""

from typing import TYPE_CHECKING

import click

from rulemesh.cli.progress import show_progress

if TYPE_CHECKING:
    from rulemesh.contents.rounds import Result
    from rulemesh.deploy.client import Client


def ways_back(task: str) -> str:
    return f"`rulemesh tasks {task}` follows it, and `rulemesh tasks {task} --cancel` cancels it."


def follow(client: "Client", task: str, findings: bool = True) -> "Result":
    try:
        with show_progress(findings) as on_progress:
            return client.follow(task, on_progress)
    except KeyboardInterrupt:
        click.echo(f"\nThe task goes on. {ways_back(task)}", err=True)
        raise SystemExit(130) from None

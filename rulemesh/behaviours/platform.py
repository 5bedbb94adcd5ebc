"""SPADE's classes. Import them from here, because importing SPADE leaves something to clear up."""

from contextlib import suppress
from pathlib import Path

from pyjabber.plugins.xep_0363.upload_server import TEMP_DIR
from spade.agent import Agent
from spade.behaviour import CyclicBehaviour
from spade.message import Message
from spade.template import Template

__all__ = ["Agent", "CyclicBehaviour", "Message", "Template"]

# SPADE imports pyjabber, which makes this folder for uploads and never removes it.
with suppress(OSError):
    Path(TEMP_DIR).rmdir()

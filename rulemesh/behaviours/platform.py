"""SPADE's classes. Import them from here, because importing SPADE leaves something to clear up."""

import sys
from contextlib import suppress
from pathlib import Path

try:
    from spade.agent import Agent
    from spade.behaviour import CyclicBehaviour
    from spade.message import Message
    from spade.template import Template
finally:
    # SPADE imports pyjabber, which makes a folder for uploads and never removes it. Ctrl-C may come halfway.
    with suppress(KeyError, OSError):
        Path(sys.modules["pyjabber.plugins.xep_0363.upload_server"].TEMP_DIR).rmdir()

__all__ = ["Agent", "CyclicBehaviour", "Message", "Template"]

"""The XML of a SPADE message. SPADE's own builder takes longer than a whole round trip through the server."""

from collections.abc import Mapping
from html import escape

from rulemesh.acl.codec import Part
from rulemesh.acl.envelope import Envelope
from rulemesh.acl.parameters import write_parameters


def write_stanzas(envelope: Envelope, parts: list[Part]) -> str:
    """The id comes back in a bounce, which is how the asker is found."""
    parameters = write_parameters(envelope) | {"_thread_node": envelope.conversation}
    identity = f" id='{envelope.reply_with}'" if envelope.reply_with else ""
    return "".join(
        f"<message type='chat' to='{escape(envelope.receiver.full_jid)}'{identity}>"
        f"<body>{escape(part.body, quote=False)}</body>{_form({**parameters, **part.parameters})}</message>"
        for part in parts
    )


def _form(parameters: Mapping[str, str]) -> str:
    fields = "".join(f"<field var='{name}'><value>{value}</value></field>" for name, value in parameters.items())
    return f"<x xmlns='jabber:x:data' type='form'><title>spade:x:metadata</title>{fields}</x>"

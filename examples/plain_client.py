"""List a federation's models, or fetch one, with slixmpp alone. It follows docs/protocol.md.

python plain_client.py user.toml [MODEL]
"""

import asyncio
import base64
import json
import re
import secrets
import ssl
import sys
import tomllib
import zlib
from pathlib import Path
from xml.etree.ElementTree import SubElement

from slixmpp import ClientXMPP

FORM = "{jabber:x:data}"
PATIENCE = 30


async def log_in(config):
    settings = tomllib.loads(config.read_text("utf-8-sig"))
    server = settings["server"]
    name = re.sub(rb"[^a-z0-9._-]", lambda byte: b"%%%02x" % byte[0][0], settings["name"].encode()).decode()
    password = (config.parent / server["password_file"]).read_text("utf-8-sig").strip()
    tls = ssl.create_default_context(cafile=config.parent / server["authority"])
    client = ClientXMPP(f"user.{name}@{server['domain']}", password, ssl_context=tls)
    client.enable_direct_tls = False
    client.connect(server["host"], server["port"])
    await client.wait_until("session_start", PATIENCE)
    client.send_presence()
    return client


async def query(client, content):
    token = secrets.token_hex(8)
    message = client.make_message(f"mediator@{client.boundjid.domain}/rulemesh", json.dumps(content), mtype="chat")
    form = SubElement(message.xml, f"{FORM}x", type="form")
    SubElement(form, f"{FORM}title").text = "spade:x:metadata"
    fields = {"performative": "query-ref", "protocol": "fipa-query", "language": "json", "ontology": "rulemesh-1"}
    for name, value in (fields | {"_thread_node": token, "reply-with": token}).items():
        SubElement(SubElement(form, f"{FORM}field", var=name), f"{FORM}value").text = value
    inbox = asyncio.Queue()
    client.add_event_handler("message", inbox.put_nowait)
    message.send()
    async with asyncio.timeout(PATIENCE):
        return await answer(inbox, message["to"], token)


async def answer(inbox, mediator, token):
    body = ""
    while True:
        message = await inbox.get()
        if message["type"] == "error":
            sys.exit("The mediator is not online.")
        fields = {field.get("var"): field.findtext(f"{FORM}value") for field in message.xml.iter(f"{FORM}field")}
        if message["from"] != mediator or fields.get("in-reply-to") != token or fields["performative"] == "agree":
            continue
        body += message["body"]
        part, parts = fields.get("X-part", "1/1").split("/")
        if part == parts:
            content = json.loads(zlib.decompress(base64.b64decode(body)) if "encoding" in fields else body)
            return content if fields["performative"] == "inform" else sys.exit(content["text"])


async def main(config, name=None):
    client = await log_in(Path(config))
    if name is None:
        for model in (await query(client, {"kind": "look", "at": "models"}))["models"]:
            print(model["name"], model["learner"], f"{model['rules']} rules", sep="\t")
    else:
        print(json.dumps((await query(client, {"kind": "fetch", "name": name}))["model"], indent=1))
    await client.disconnect()


if __name__ == "__main__":
    asyncio.run(main(*sys.argv[1:]))

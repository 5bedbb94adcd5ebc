"""A bare XMPP client, which says exactly what a test tells it to."""

import asyncio
import base64
import ssl
from xml.etree.ElementTree import XMLPullParser

SASL = "urn:ietf:params:xml:ns:xmpp-sasl"


def local(element):
    return element.tag.rpartition("}")[2]


def tags(element):
    return {local(part) for part in element.iter()}


class Wire:
    def __init__(self, port, domain, authority):
        self.port, self.domain = port, domain
        self.tls = ssl.create_default_context(cadata=authority)
        self.tls.verify_flags |= ssl.VERIFY_X509_STRICT
        self.header = (
            f"<stream:stream to='{domain}' version='1.0' xmlns='jabber:client' "
            "xmlns:stream='http://etherx.jabber.org/streams'>"
        )

    async def connect(self):
        self.reader, self.writer = await asyncio.open_connection("127.0.0.1", self.port)
        return await self.open()

    async def secure(self):
        await self.connect()
        await self.ask("<starttls xmlns='urn:ietf:params:xml:ns:xmpp-tls'/>")
        await self.writer.start_tls(self.tls, server_hostname=self.domain)
        return await self.open()

    async def open(self):
        self.parser, self.depth = XMLPullParser(["start", "end"]), 0
        return await self.ask(self.header)

    async def authenticate(self, name, password):
        token = base64.b64encode(f"\0{name}\0{password}".encode()).decode()
        reply = await self.ask(f"<auth xmlns='{SASL}' mechanism='PLAIN'>{token}</auth>")
        return reply is not None and local(reply) == "success"

    async def log_in(self, name, password, resource="test"):
        await self.secure()
        assert await self.authenticate(name, password)
        await self.open()
        bind = f"<bind xmlns='urn:ietf:params:xml:ns:xmpp-bind'><resource>{resource}</resource></bind>"
        self.address = (await self.ask(f"<iq type='set' id='bind'>{bind}</iq>"))[0][0].text
        return self

    def send(self, text):
        self.writer.write(text.encode())

    def say(self, to, body):
        self.send(f"<message to='{to}' type='chat' id='said'><body>{body}</body></message>")

    async def ask(self, text):
        self.send(text)
        return await self.receive()

    async def receive(self):
        """The next stanza, or None once the server has hung up."""
        while True:
            for event, element in self.parser.read_events():
                self.depth += 1 if event == "start" else -1
                if event == "end" and self.depth == 1:
                    return element
            try:
                data = await asyncio.wait_for(self.reader.read(2**16), 60)
            except ConnectionError:
                return None
            if not data:
                return None
            self.parser.feed(data)
            getattr(self.parser, "flush", bool)()

    def close(self):
        self.writer.transport.abort()

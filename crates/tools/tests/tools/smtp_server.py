"""Real SMTP servers on loopback. Prints their ports, and then each message, as JSON."""

import asyncio
import email
import email.policy
import json
import logging
import ssl
import sys

from aiosmtpd.smtp import SMTP, AuthResult


class Printer:
    async def handle_DATA(self, server, session, envelope):
        message = email.message_from_bytes(envelope.content, policy=email.policy.SMTP)
        received = {
            "from": envelope.mail_from,
            "to": envelope.rcpt_tos,
            "id": message["Message-ID"],
            "subject": message["Subject"],
            "body": message.get_content(),
            "encrypted": server.transport.get_extra_info("ssl_object") is not None,
        }
        print(json.dumps(received), flush=True)
        return "250 taken"


def authenticate(server, session, envelope, mechanism, given):
    known = (given.login, given.password) == (b"me@a.test", b"p/ss")
    return AuthResult(success=known, handled=False)


async def listen(wrapper=None, **options):
    def connection():
        return SMTP(Printer(), hostname="a.test", enable_SMTPUTF8=True, **options)

    loop = asyncio.get_running_loop()
    server = await loop.create_server(connection, "127.0.0.1", 0, ssl=wrapper)
    return server.sockets[0].getsockname()[1]


async def main():
    logging.disable()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.load_cert_chain(*sys.argv[1:])
    ports = {
        "plain": await listen(),
        "tls": await listen(tls),
        "starttls": await listen(tls_context=tls, auth_required=True, authenticator=authenticate),
    }
    print(json.dumps(ports), flush=True)
    await asyncio.sleep(120)


asyncio.run(main())

"""SMTP, webhook and OAuth token servers on loopback, which record their requests."""

import asyncio
import base64
import json
import socket
import ssl
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from email import message_from_bytes, policy
from email.message import EmailMessage
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

HOST = "127.0.0.1"
PASSWORD = "hunter2-s3cret"
ACCESS_TOKEN = f"access.{PASSWORD}"


@contextmanager
def bind_unresponsive_port(is_listening: bool) -> Iterator[int]:
    """Yield a port that accepts connections but never replies if `is_listening`, else refuses."""
    with socket.socket() as bound_socket:
        bound_socket.bind((HOST, 0))
        if is_listening:
            bound_socket.listen()
        yield bound_socket.getsockname()[1]


@dataclass
class Mailbox:
    """`rejections` maps an address to the RCPT replies that it gets before it is accepted.

    The reply to a message comes after `acknowledgement_delay` seconds. For None, the server
    disconnects instead. `login_reply` and `sender_reply` reject every login and every sender.
    """

    port: int = 0
    rejections: dict[str, list[str]] = field(default_factory=dict)
    recipients: list[str] = field(default_factory=list)
    mails: list[EmailMessage] = field(default_factory=list)
    acknowledgement_delay: float | None = 0
    login_reply: str | None = None
    sender_reply: str | None = None

    async def auth_XOAUTH2(self, server: Any, arguments: list[str]) -> AuthResult:
        expected = f"user=reports\x01auth=Bearer {ACCESS_TOKEN}\x01\x01"
        if base64.b64decode(arguments[1]).decode() == expected:
            return AuthResult(success=True)
        response = await server.challenge_auth('{"status": "401"}')
        return AuthResult(success=False, handled=response != b"")

    async def handle_MAIL(
        self, server: Any, session: Any, envelope: Any, sender: str, _: Any
    ) -> str:
        envelope.mail_from = sender
        return self.sender_reply or "250 OK"

    async def handle_RCPT(
        self, server: Any, session: Any, envelope: Any, recipient: str, _: Any
    ) -> str:
        if self.rejections.get(recipient):
            return self.rejections[recipient].pop(0)
        envelope.rcpt_tos.append(recipient)
        return "250 OK"

    async def handle_DATA(self, server: Any, session: Any, envelope: Any) -> str:
        self.recipients += envelope.rcpt_tos
        self.mails.append(message_from_bytes(envelope.content, policy=policy.default))
        if self.acknowledgement_delay is None:
            server.transport.abort()
        await asyncio.sleep(self.acknowledgement_delay or 0)
        return "250 OK"


@contextmanager
def serve_smtp(
    security: str, context: ssl.SSLContext | None = None, excluded_mechanisms: tuple[str, ...] = ()
) -> Iterator[Mailbox]:
    def authenticate_user(*arguments: Any) -> AuthResult:
        is_valid = arguments[-1].password == PASSWORD.encode() and not mailbox.login_reply
        return AuthResult(success=is_valid, handled=False, message=mailbox.login_reply)

    with bind_unresponsive_port(is_listening=False) as port:
        mailbox = Mailbox(port)
    options: dict[str, dict[str, Any]] = {
        "starttls": {"tls_context": context, "require_starttls": True, "auth_required": True},
        "tls": {"ssl_context": context, "auth_require_tls": False},
        "none": {},
    }
    controller = Controller(
        mailbox,
        HOST,
        port,
        authenticator=authenticate_user,
        auth_exclude_mechanism=excluded_mechanisms,
        **options[security],
    )
    controller.start()
    try:
        yield mailbox
    finally:
        controller.stop()


@dataclass
class WebhookEndpoint:
    """`statuses` are returned before the first 200. Status 0 disconnects without a response."""

    url: str = ""
    statuses: list[int] = field(default_factory=list)
    request_count: int = 0
    texts: list[str] = field(default_factory=list)
    retry_after: str | None = None
    idempotency_keys: list[str] = field(default_factory=list)


@contextmanager
def serve_webhook(context: ssl.SSLContext) -> Iterator[WebhookEndpoint]:
    endpoint = WebhookEndpoint()

    class Handler(QuietHandler):
        def do_POST(self) -> None:
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            endpoint.request_count += 1
            endpoint.idempotency_keys.append(self.headers["Idempotency-Key"])
            if not (status := endpoint.statuses.pop(0) if endpoint.statuses else 200):
                return
            endpoint.texts += [body["text"]] * (status == 200)
            self.send_response(status)
            self.send_header("Location", endpoint.url)
            if endpoint.retry_after:
                self.send_header("Retry-After", endpoint.retry_after)
            self.end_headers()

    with serve_https(Handler, context) as url:
        endpoint.url = f"{url}/services/{PASSWORD}"
        yield endpoint


@dataclass
class TokenEndpoint:
    """`responses` holds the statuses and bodies that come before the first valid token."""

    url: str = ""
    responses: list[tuple[int, object]] = field(default_factory=list)
    requests: list[dict[str, str]] = field(default_factory=list)


@contextmanager
def serve_tokens(context: ssl.SSLContext) -> Iterator[TokenEndpoint]:
    endpoint = TokenEndpoint()

    class Handler(QuietHandler):
        def do_POST(self) -> None:
            form = self.rfile.read(int(self.headers["Content-Length"])).decode()
            endpoint.requests.append(dict(parse_qsl(form, keep_blank_values=True)))
            token = {"access_token": ACCESS_TOKEN, "token_type": "Bearer", "expires_in": 3599}
            status, body = endpoint.responses.pop(0) if endpoint.responses else (200, token)
            content = json.dumps(body).encode()
            self.send_response(status)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    with serve_https(Handler, context) as url:
        endpoint.url = f"{url}/token"
        yield endpoint


class QuietHandler(BaseHTTPRequestHandler):
    def log_message(self, *_: object) -> None:
        pass


@contextmanager
def serve_https(handler: type[BaseHTTPRequestHandler], context: ssl.SSLContext) -> Iterator[str]:
    with ThreadingHTTPServer((HOST, 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"https://{HOST}:{server.server_port}"
        finally:
            server.shutdown()

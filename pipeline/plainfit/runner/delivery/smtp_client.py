"""One SMTP session: connect, log in and submit a message."""

import re
import smtplib
import socket
import ssl
from collections.abc import Callable
from contextlib import closing, suppress
from email.message import EmailMessage

from plainfit.config.unattended_schema import Smtp
from plainfit.runner.delivery.errors import DeliveryError
from plainfit.runner.delivery.oauth import fetch_access_token
from plainfit.runner.delivery.problem_codes import DeliveryProblem
from plainfit.runner.delivery.secrets import expand_variables

DATA_TIMEOUT = 600  # seconds; RFC 5321, section 4.5.3.2.6
_DEFAULT_PORTS = {"starttls": 587, "tls": 465, "none": 25}
_PASSWORD_MECHANISMS = {"CRAM-MD5", "PLAIN", "LOGIN"}  # those of `smtplib.SMTP.login`
_START_MAIL_INPUT, _AUTHENTICATION_REQUIRED = 354, 530


class _Client(smtplib.SMTP):
    """Extends the timeout from the start of the message data until the reply to it."""

    is_awaiting_acknowledgement = False
    last_rejection: tuple[int, bytes] | None = None

    def getreply(self) -> tuple[int, bytes]:
        reply = code, _ = super().getreply()
        self.is_awaiting_acknowledgement = code == _START_MAIL_INPUT
        if code >= 400:
            self.last_rejection = reply
        if self.sock:
            minimum = DATA_TIMEOUT if self.is_awaiting_acknowledgement else 0
            self.sock.settimeout(max(self.timeout, minimum))
        return reply


class _TlsClient(_Client, smtplib.SMTP_SSL):
    pass


def submit_mail(
    smtp: Smtp,
    timeout: float,
    mail: EmailMessage,
    recipients: list[str],
    on_accepted: Callable[[list[str]], None],
) -> None:
    """`on_accepted` gets the recipients whom the server accepted, before any error is raised."""
    user, password = expand_variables(smtp.user), expand_variables(smtp.password)
    token = fetch_access_token(smtp.oauth, timeout) if smtp.oauth else ""
    try:
        with closing(_open_connection(smtp, timeout)) as client:
            client.ehlo_or_helo_if_needed()
            if smtp.security == "starttls":
                _start_tls(client)
            if token:
                _log_in_with_token(client, user, token)
            elif user:
                _log_in_with_password(client, user, password)
            refused = _send_mail(client, mail, smtp.sender or "", recipients)
            on_accepted([address for address in recipients if address not in refused])
            with suppress(OSError):  # the message was accepted, and must not be sent again
                client.quit()
        if refused:
            raise smtplib.SMTPRecipientsRefused(refused)
    except smtplib.SMTPRecipientsRefused as error:
        replies = error.recipients
        rejections = ", ".join(
            f"{name} ({_format_status(*reply)})" for name, reply in replies.items()
        )
        is_transient = any(code < 500 for code, _ in replies.values())
        raise DeliveryError(
            DeliveryProblem.RECIPIENTS_REFUSED(rejections=rejections), is_transient
        ) from None
    except smtplib.SMTPResponseException as error:
        raise _explain_reply(error, smtp) from None


def _open_connection(smtp: Smtp, timeout: float) -> _Client:
    host, port = expand_variables(smtp.host), smtp.port or _DEFAULT_PORTS[smtp.security]
    try:
        if smtp.security == "tls":
            return _TlsClient(host, port, timeout=timeout, context=ssl.create_default_context())
        return _Client(host, port, timeout=timeout)
    except ssl.SSLError as error:
        if error.reason in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE"):
            raise DeliveryError(DeliveryProblem.PORT_WITHOUT_TLS(port=port)) from None
        raise
    except smtplib.SMTPServerDisconnected:
        # A TLS port sends no greeting: it waits for the client's handshake.
        if smtp.security != "tls" and _is_tls_port(host, port, timeout):
            raise DeliveryError(
                DeliveryProblem.PORT_REQUIRES_TLS(port=port, security=smtp.security)
            ) from None
        raise


def _is_tls_port(host: str, port: int, timeout: float) -> bool:
    try:
        with socket.create_connection((host, port), timeout) as connection:
            ssl.create_default_context().wrap_socket(connection, server_hostname=host).close()
    except OSError as error:
        return isinstance(error, ssl.SSLCertVerificationError)
    return True


def _start_tls(client: _Client) -> None:
    if not client.has_extn("starttls"):
        raise DeliveryError(DeliveryProblem.NO_STARTTLS())
    client.starttls(context=ssl.create_default_context())
    client.ehlo_or_helo_if_needed()


def _list_mechanisms(client: _Client) -> set[str]:
    mechanisms = set(client.esmtp_features.get("auth", "").upper().split())
    if not mechanisms:
        raise DeliveryError(DeliveryProblem.NO_LOGIN_MECHANISM())
    return mechanisms


def _log_in_with_password(client: _Client, user: str, password: str) -> None:
    if not (mechanisms := _list_mechanisms(client)) & _PASSWORD_MECHANISMS:
        if "XOAUTH2" in mechanisms:
            raise DeliveryError(DeliveryProblem.ONLY_OAUTH_LOGIN())
        raise DeliveryError(DeliveryProblem.NO_PASSWORD_LOGIN())
    try:
        client.login(user, password)
    except smtplib.SMTPServerDisconnected:
        # After a rejection `login` tries the next mechanism, even if the server has disconnected.
        if client.last_rejection:
            raise smtplib.SMTPAuthenticationError(*client.last_rejection) from None
        raise


def _log_in_with_token(client: _Client, user: str, token: str) -> None:
    if "XOAUTH2" not in _list_mechanisms(client):
        raise DeliveryError(DeliveryProblem.NO_OAUTH_LOGIN())
    credentials = f"user={user}\x01auth=Bearer {token}\x01\x01"
    # A challenge describes a failure. The server sends its status after an empty response.
    client.auth("XOAUTH2", lambda challenge=None: "" if challenge else credentials)


def _send_mail(
    client: _Client, mail: EmailMessage, sender: str, recipients: list[str]
) -> dict[str, tuple[int, bytes]]:
    try:
        return client.send_message(mail, sender, recipients)
    except smtplib.SMTPServerDisconnected:
        if client.is_awaiting_acknowledgement:
            raise DeliveryError(DeliveryProblem.UNACKNOWLEDGED_MAIL()) from None
        raise


def _format_status(code: int, text: bytes | str) -> str:
    """The reply code, with the enhanced status code of RFC 3463 if `text` starts with one."""
    text = text.decode(errors="replace") if isinstance(text, bytes) else text
    enhanced = re.match(r"[245]\.\d{1,3}\.\d{1,3}\b", text)
    return f"{code} {enhanced[0]}" if enhanced else str(code)


def _explain_reply(error: smtplib.SMTPResponseException, smtp: Smtp) -> DeliveryError:
    status, is_transient = _format_status(error.smtp_code, error.smtp_error), error.smtp_code < 500
    if status.endswith(" 5.7.30") and smtp.password:
        return DeliveryError(DeliveryProblem.PASSWORD_LOGIN_RETIRED(status=status))
    if status.endswith(" 5.7.139"):
        return DeliveryError(DeliveryProblem.MICROSOFT_LOGIN_REFUSED(status=status))
    if isinstance(error, smtplib.SMTPAuthenticationError):
        if smtp.oauth:
            return DeliveryError(DeliveryProblem.OAUTH_LOGIN_REFUSED(status=status), is_transient)
        return DeliveryError(DeliveryProblem.PASSWORD_REFUSED(status=status), is_transient)
    if error.smtp_code == _AUTHENTICATION_REQUIRED:
        return DeliveryError(DeliveryProblem.AUTHENTICATION_REQUIRED(status=status))
    return DeliveryError(DeliveryProblem.SMTP_ERROR(status=status), is_transient)

"""Sending one message by e-mail, to a webhook or into a directory, with retries."""

import html
import http.client
import json
import urllib.error
from collections.abc import Callable
from email.message import EmailMessage
from email.policy import SMTP
from email.utils import formatdate
from pathlib import Path
from time import sleep

import tenacity

from plainfit.config.unattended_schema import Delivery
from plainfit.core.problems import PlainfitError
from plainfit.runner.delivery.errors import NETWORK_ERRORS, DeliveryError, explain_network_error
from plainfit.runner.delivery.http_post import post_request
from plainfit.runner.delivery.message import Message
from plainfit.runner.delivery.problem_codes import DeliveryProblem
from plainfit.runner.delivery.secrets import expand_variables
from plainfit.runner.delivery.smtp_client import submit_mail
from plainfit.runner.formats import FORMATS
from plainfit.runner.history.atomic_files import explain_write_error
from plainfit.runner.history.checksums import compute_hash
from plainfit.runner.history.output_directory import OutputDirectory

MAX_ATTEMPTS = 3
INITIAL_RETRY_DELAY = 2  # seconds; doubled after each attempt
MAX_WEBHOOK_CHARACTERS = 12_000
# `mimetypes` depends on the machine's own tables, which may lack the Office types.
MEDIA_TYPES = {
    "pdf": "application/pdf",
    "html": "text/html",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    "tex": "text/x-tex",
    "md": "text/markdown",
}
AcceptedCallback = Callable[[list[str]], None]


def send_message(
    delivery: Delivery,
    message: Message,
    config_path: Path,
    recipients: list[str],
    on_accepted: AcceptedCallback,
) -> None:
    """Call `on_accepted` as soon as `recipients` are accepted. Only e-mail has more than one."""
    pending = list(recipients)

    def mark_accepted(addresses: list[str]) -> None:
        pending[:] = [address for address in pending if address not in addresses]
        on_accepted(addresses)

    def attempt_delivery() -> None:
        try:
            if delivery.email:
                mail = _build_mail(delivery, message, config_path.stem)
                submit_mail(delivery.smtp, delivery.timeout, mail, pending, mark_accepted)
                return
            if delivery.folder:
                _copy_files(delivery.folder, message, config_path)
            else:
                _post_message(delivery, message)
        except NETWORK_ERRORS as error:
            raise explain_network_error(error) from None
        mark_accepted(recipients)

    tenacity.Retrying(
        retry=tenacity.retry_if_exception(lambda error: getattr(error, "is_transient", False)),
        stop=tenacity.stop_after_attempt(MAX_ATTEMPTS),
        wait=_compute_delay,
        sleep=sleep,
        reraise=True,
    )(attempt_delivery)


def _compute_delay(state: tenacity.RetryCallState) -> float:
    retry_after = getattr(state.outcome and state.outcome.exception(), "retry_after", 0)
    return max(INITIAL_RETRY_DELAY * 2 ** (state.attempt_number - 1), retry_after)


def _build_mail(delivery: Delivery, message: Message, stem: str) -> EmailMessage:
    mail, sender = EmailMessage(SMTP.clone(cte_type="7bit")), delivery.smtp.sender or ""
    # In a header, =?...?= is an RFC 2047 encoded word, which could encode a line break.
    mail["Subject"] = " ".join(message.subject.split()).replace("=?", "= ?")
    mail["From"], mail["To"] = sender, ", ".join(delivery.email)
    mail["Date"] = formatdate(usegmt=True)
    local_part = compute_hash(ascii((message.id, stem, delivery.email)).encode())
    mail["Message-ID"] = f"<{local_part}@{sender.rpartition('@')[2]}>"
    mail["Auto-Submitted"] = "auto-generated"
    mail.set_content(message.text)
    for name in _select_attachments(delivery, message):
        maintype, _, subtype = MEDIA_TYPES[name].partition("/")
        mail.add_attachment(
            message.files[FORMATS[name][0]],
            maintype,
            subtype,
            filename=f"{' '.join(stem.split())}.{name}",
            params={"charset": "utf-8"} if maintype == "text" else None,
        )
    return mail


def _select_attachments(delivery: Delivery, message: Message) -> list[str]:
    """Return format names. A failure notice has no files, and a failed run may lack some."""
    requested = ("pdf", "html") if delivery.attach is None else delivery.attach
    available = [name for name in requested if FORMATS[name][0] in message.files]
    return available[:1] if delivery.attach is None else available


def _post_message(delivery: Delivery, message: Message) -> None:
    url = expand_variables(delivery.webhook).strip()
    if not url.startswith(("https://", "http://")):
        raise DeliveryError(DeliveryProblem.INVALID_WEBHOOK())
    text = f"{message.subject}\n{message.text}"
    if len(text) > MAX_WEBHOOK_CHARACTERS:
        text = text[:MAX_WEBHOOK_CHARACTERS].rpartition("\n")[0] + "\n… and more, in the report."
    # Slack reads <...> as links and mentions, whatever `mrkdwn` says.
    body = json.dumps({"text": html.escape(text, quote=False), "mrkdwn": False}).encode()
    headers = {"Content-Type": "application/json", "Idempotency-Key": f'"{message.id}"'}
    try:
        post_request(url, body, headers, delivery.timeout).close()
    except (urllib.error.URLError, http.client.InvalidURL):
        raise
    except (OSError, http.client.HTTPException):
        raise DeliveryError(DeliveryProblem.UNACKNOWLEDGED_POST()) from None


def _copy_files(destination: Path, message: Message, config_path: Path) -> None:
    directory = OutputDirectory.for_config(config_path, destination, message.history)
    try:
        if directory.history.list_run_paths():
            raise DeliveryError(DeliveryProblem.DESTINATION_IS_OUTPUT())
        with directory.lock_for(config_path, message.files):
            directory.publish_files(message.files)
    except OSError as error:
        reason = explain_write_error(error, directory.path)
        raise DeliveryError(
            DeliveryProblem.DESTINATION_UNUSABLE(reason=reason), is_transient=True
        ) from None
    except PlainfitError as error:
        raise DeliveryError(
            DeliveryProblem.DESTINATION_UNUSABLE(reason=error.problems[0])
        ) from None

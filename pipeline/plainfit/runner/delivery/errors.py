"""Delivery errors. Library and server messages can contain secrets, so they are never quoted."""

import http.client
import ssl
import urllib.error
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime

from plainfit.core.problems import Problem
from plainfit.runner.delivery.problem_codes import DeliveryProblem
from plainfit.runner.delivery.secrets import UnsetVariableError

MAX_RETRY_AFTER = 300  # seconds; a longer delay is left to the next run


class DeliveryError(Exception):
    """A transient error is retried in the same run, after at least `retry_after` seconds."""

    def __init__(
        self, problem: Problem, is_transient: bool = False, retry_after: float = 0
    ) -> None:
        self.problem = problem
        self.is_transient, self.retry_after = is_transient, retry_after


# The exceptions that `explain_network_error` takes.
NETWORK_ERRORS = (OSError, ValueError, http.client.HTTPException, UnsetVariableError)


def explain_network_error(error: BaseException, server: str = "the server") -> DeliveryError:
    match error:
        case UnsetVariableError():
            return DeliveryError(DeliveryProblem.UNSET_VARIABLE(name=error.args[0]))
        case urllib.error.HTTPError():
            return _explain_http_status(error, server)
        case urllib.error.URLError(reason=BaseException() as reason):
            return explain_network_error(reason, server)
        case ssl.SSLCertVerificationError():
            return DeliveryError(
                DeliveryProblem.UNTRUSTED_CERTIFICATE(
                    server=server, verify_message=error.verify_message
                )
            )
        case ssl.SSLError() if not isinstance(error, ssl.SSLEOFError):
            return DeliveryError(DeliveryProblem.TLS_HANDSHAKE_FAILED(server=server))
        case ValueError() | http.client.InvalidURL():
            return DeliveryError(DeliveryProblem.INVALID_CHARACTER())
        case OSError(strerror=str() as reason):
            return DeliveryError(
                DeliveryProblem.CONNECTION_FAILED(reason=reason.lower(), server=server), True
            )
    if isinstance(error, TimeoutError) or isinstance(error.__context__, TimeoutError):
        return DeliveryError(DeliveryProblem.SERVER_TIMEOUT(server=server), True)
    return DeliveryError(DeliveryProblem.INVALID_RESPONSE(server=server), True)


def _explain_http_status(error: urllib.error.HTTPError, server: str) -> DeliveryError:

    if error.code not in (408, 429) and error.code < 500:
        return DeliveryError(DeliveryProblem.HTTP_CLIENT_ERROR(server=server, status=error.code))
    delay = _parse_retry_after(error.headers.get("Retry-After", ""))
    if delay > MAX_RETRY_AFTER:
        return DeliveryError(
            DeliveryProblem.LONG_RETRY_AFTER(server=server, status=error.code, delay=delay)
        )
    return DeliveryError(
        DeliveryProblem.HTTP_SERVER_ERROR(server=server, status=error.code), True, delay
    )


def _parse_retry_after(header: str) -> float:
    """The delay in seconds, from a count of seconds or an HTTP date. 0 if it is neither."""
    if header.strip().isdecimal():
        return float(header)
    with suppress(ValueError, OverflowError):
        date = parsedate_to_datetime(header)
        return (date.replace(tzinfo=date.tzinfo or UTC) - datetime.now(UTC)).total_seconds()
    return 0

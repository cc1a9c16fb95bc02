"""An OAuth 2 access token, by the client credentials or refresh token grant of RFC 6749."""

import json
import re
import urllib.error
from contextlib import suppress
from http.client import HTTPResponse
from urllib.parse import urlencode

from plainfit.config.unattended_schema import OAuth
from plainfit.runner.delivery.errors import NETWORK_ERRORS, DeliveryError, explain_network_error
from plainfit.runner.delivery.http_post import post_request
from plainfit.runner.delivery.problem_codes import DeliveryProblem
from plainfit.runner.delivery.secrets import expand_variables

_MAX_RESPONSE_BYTES = 1_000_000
# The error codes of RFC 6749, section 5.2. No other text of a response is shown.
_REFUSALS = {
    "invalid_request": DeliveryProblem.OAUTH_INVALID_REQUEST(),
    "invalid_client": DeliveryProblem.OAUTH_INVALID_CLIENT(),
    "invalid_grant": DeliveryProblem.OAUTH_INVALID_GRANT(),
    "unauthorized_client": DeliveryProblem.OAUTH_UNAUTHORIZED_CLIENT(),
    "unsupported_grant_type": DeliveryProblem.OAUTH_UNSUPPORTED_GRANT_TYPE(),
    "invalid_scope": DeliveryProblem.OAUTH_INVALID_SCOPE(),
}


def fetch_access_token(oauth: OAuth, timeout: float) -> str:
    url = expand_variables(oauth.token_url).strip()
    if not url.startswith("https://"):
        raise DeliveryError(DeliveryProblem.INSECURE_TOKEN_URL())
    parameters = {
        "grant_type": "refresh_token" if oauth.refresh_token else "client_credentials",
        "client_id": expand_variables(oauth.client_id),
        "client_secret": expand_variables(oauth.client_secret),
        "refresh_token": expand_variables(oauth.refresh_token),
        "scope": expand_variables(oauth.scope),
    }
    body = urlencode({name: value for name, value in parameters.items() if value}).encode()
    headers = {"Content-Type": "application/x-www-form-urlencoded", "Accept": "application/json"}
    try:
        with post_request(url, body, headers, timeout) as response:
            token = _read_field(response, "access_token")
    except NETWORK_ERRORS as error:
        if isinstance(error, urllib.error.HTTPError) and error.code in (400, 401):
            with error, suppress(*NETWORK_ERRORS):
                if (code := _read_field(error, "error")) in _REFUSALS:
                    raise DeliveryError(_REFUSALS[code]) from None
        raise explain_network_error(error, "the token server") from None
    if not re.fullmatch(r"[!-~]+", token):
        raise DeliveryError(DeliveryProblem.NO_ACCESS_TOKEN())
    return token


def _read_field(response: HTTPResponse | urllib.error.HTTPError, name: str) -> str:
    """A string field of the JSON object in `response`. Empty if there is none."""
    content = response.read(_MAX_RESPONSE_BYTES)
    with suppress(ValueError, LookupError, TypeError):
        if isinstance(value := json.loads(content)[name], str):
            return value
    return ""

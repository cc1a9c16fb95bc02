"""The keys for unattended runs: alerts, history and delivery."""

import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import Field

from plainfit.config.numeric_types import SECONDS, build_integer_type
from plainfit.config.problem_codes import ConfigProblem, ValueProblem
from plainfit.config.section import RELATIVE_TO_CONFIG, Section, describe_key
from plainfit.config.string_types import PATH, TEXT
from plainfit.config.value_types import (
    InvalidValueError,
    ValueType,
    build_keyword_type,
    build_list_type,
    build_pattern_schema,
    coerce_text,
)
from plainfit.core.problems import Problem
from plainfit.methods.diagnostics import DIAGNOSTICS

ENV_VARIABLE_PATTERN = r"\$\{(\w+)\}"
_ADDRESS = r"[A-Za-z0-9.!#$%&'*+/=?^_`{|}~-]+@[A-Za-z0-9-]+(\.[A-Za-z0-9-]+)*"
_CHANNELS = ("email", "folder", "webhook")


def _build_pattern_type(
    pattern: str, description: str, example: str, is_secret: bool = False
) -> ValueType:
    def parse_match(value: Any) -> str:
        if re.fullmatch(pattern, text := coerce_text(value).strip()):
            return text
        if is_secret:
            raise InvalidValueError(
                ValueProblem.INVALID_SECRET(description=description, example=example)
            )
        raise ValueError

    return ValueType(parse_match, description, example, build_pattern_schema(pattern))


ADDRESS = _build_pattern_type(_ADDRESS, "an e-mail address", "`ann@example.com`.")
ADDRESSES = build_list_type(ADDRESS, "an address, or a list of them", "`[ann@a.com, bo@a.com]`.")
PASSWORD = _build_pattern_type(
    ENV_VARIABLE_PATTERN, "an environment variable", '`"${SMTP_PASSWORD}"`.', is_secret=True
)
CLIENT_SECRET = _build_pattern_type(
    ENV_VARIABLE_PATTERN, "an environment variable", '`"${CLIENT_SECRET}"`.', is_secret=True
)
REFRESH_TOKEN = _build_pattern_type(
    ENV_VARIABLE_PATTERN, "an environment variable", '`"${REFRESH_TOKEN}"`.', is_secret=True
)
TOKEN_URL = _build_pattern_type(
    rf"(https://|{ENV_VARIABLE_PATTERN})\S*",
    "an HTTPS address",
    "`https://oauth2.googleapis.com/token`.",
)
WEBHOOK = _build_pattern_type(
    rf"(https?://|{ENV_VARIABLE_PATTERN})\S*",
    "a web address, or an environment variable that holds it",
    '`"${SLACK_WEBHOOK}"`.',
    is_secret=True,
)
ALERTS = build_list_type(
    build_keyword_type(*DIAGNOSTICS),
    "a finding's code, or a list of them",
    "`[drift, separation]`.",
)
TRIGGERS = build_list_type(
    build_keyword_type("always", "change", "failure"),
    "`always`, `change` or `failure`, or a list of them",
    "`[change, failure]`.",
    lists_values=True,
)

# The formats that omit small groups. The exports do not, and mail is easily forwarded.
ATTACHABLE_FORMATS = ("pdf", "html", "docx", "pptx", "tex", "md")
EXPORT_FORMATS = ("json", "csv", "xlsx")
_ATTACHABLE_FORMAT = build_keyword_type(*ATTACHABLE_FORMATS)


def _parse_attachment(value: Any) -> str:
    if (name := coerce_text(value).strip().lower()) in EXPORT_FORMATS:
        raise InvalidValueError(ValueProblem.EXPORT_ATTACHED(name=name))
    return _ATTACHABLE_FORMAT.validate_value(value)


ATTACHMENTS = build_list_type(
    replace(_ATTACHABLE_FORMAT, parse=_parse_attachment),
    f"{_ATTACHABLE_FORMAT.description}, or a list of them",
    "`[pdf, docx]`.",
    lists_values=True,
)


class History(Section):
    keep: Annotated[
        int | None,
        build_integer_type(1, 90),
        describe_key(
            "How many runs to keep. Default: all. A model's last good run is always kept."
        ),
    ] = None


class OAuth(Section):
    token_url: Annotated[
        str, TOKEN_URL, describe_key("The provider's token endpoint. `${NAME}` is allowed.")
    ]
    client_id: Annotated[str, TEXT, describe_key("The application's id. `${NAME}` is allowed.")]
    client_secret: Annotated[
        str | None, CLIENT_SECRET, describe_key("Where the application's secret is kept.")
    ] = None
    refresh_token: Annotated[
        str | None,
        REFRESH_TOKEN,
        describe_key("Where a refresh token is kept. Without one, client credentials are used."),
    ] = None
    scope: Annotated[
        str | None, TEXT, describe_key("The scopes to request, separated by spaces.")
    ] = None


class Smtp(Section):
    host: Annotated[str | None, TEXT, describe_key("The mail server. `${NAME}` is allowed.")] = None
    port: Annotated[
        int | None,
        build_integer_type(1, 587),
        describe_key("Default: 587 for `starttls`, 465 for `tls` and 25 for `none`."),
    ] = None
    security: Annotated[
        Literal["starttls", "tls", "none"],
        build_keyword_type("starttls", "tls", "none"),
        describe_key(
            "How the connection is encrypted. The server's certificate is always verified."
        ),
    ] = "starttls"
    user: Annotated[
        str | None, TEXT, describe_key("The name to log in with. `${NAME}` is allowed.")
    ] = None
    password: Annotated[str | None, PASSWORD, describe_key("Where the password is kept.")] = None
    oauth: Annotated[
        OAuth | None, describe_key("Logs in with OAuth 2, in place of `password`.")
    ] = None
    sender: Annotated[str | None, ADDRESS, describe_key("The address that mail comes from.")] = None


class Delivery(Section):
    email: Annotated[
        tuple[str, ...], ADDRESSES, describe_key("Who gets the summary, with the report attached.")
    ] = ()
    attach: Annotated[
        tuple[str, ...] | None,
        ATTACHMENTS,
        describe_key(
            "The formats that `email` carries. They are written even if `--formats` omits them. "
            "Default: the PDF, or else the HTML, if the run writes it."
        ),
    ] = None
    smtp: Annotated[Smtp, describe_key("The server that sends `email`.")] = Field(
        default_factory=Smtp
    )
    folder: Annotated[
        Path | None,
        PATH,
        RELATIVE_TO_CONFIG,
        describe_key("Gets a copy of the run's files, in a folder named after the config."),
    ] = None
    webhook: Annotated[
        str | None, WEBHOOK, describe_key('Gets the summary as Slack takes it: `{"text": ...}`.')
    ] = Field(default=None, repr=False)
    when: Annotated[
        tuple[str, ...],
        TRIGGERS,
        describe_key("Which reports are sent. One with a failure is sent only for `failure`."),
    ] = ("always",)
    timeout: Annotated[float, SECONDS, describe_key("How long a server may take to answer.")] = 30


def find_delivery_problems(name: str, delivery: Delivery) -> Iterator[Problem]:
    def locate_problem(problem: Problem, *key: str) -> Problem:
        return replace(problem, key=("deliver", name, *key))

    smtp = delivery.smtp
    if sum(bool(getattr(delivery, channel)) for channel in _CHANNELS) != 1:
        yield locate_problem(ConfigProblem.CHANNEL_COUNT(name=name))
    if not delivery.when:
        yield locate_problem(ConfigProblem.NO_TRIGGER(name=name), "when")
    if delivery.attach is not None and not delivery.email:
        yield locate_problem(ConfigProblem.ATTACH_WITHOUT_EMAIL(name=name), "attach")
    if delivery.email and not (smtp.host and smtp.sender):
        yield locate_problem(ConfigProblem.INCOMPLETE_SMTP(name=name), "smtp")
    if smtp.password and smtp.oauth:
        yield locate_problem(ConfigProblem.PASSWORD_AND_OAUTH(name=name), "smtp")
    credential_key = "oauth" if smtp.oauth else "password"
    if bool(smtp.user) != bool(smtp.password or smtp.oauth):
        yield locate_problem(
            ConfigProblem.INCOMPLETE_CREDENTIALS(name=name, credential_key=credential_key), "smtp"
        )
    if smtp.oauth and not (smtp.oauth.client_secret or smtp.oauth.refresh_token):
        yield locate_problem(ConfigProblem.INCOMPLETE_OAUTH(name=name), "smtp", "oauth")
    if (smtp.password or smtp.oauth) and smtp.security == "none":
        yield locate_problem(ConfigProblem.UNENCRYPTED_CREDENTIALS(name=name), "smtp", "security")
    if smtp.port and smtp.port > 65_535:
        yield locate_problem(ConfigProblem.PORT_OUT_OF_RANGE(name=name), "smtp", "port")

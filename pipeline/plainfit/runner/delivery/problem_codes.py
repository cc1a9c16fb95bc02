"""The problems that `runner.delivery` reports: cause, fix and private detail."""

from plainfit.core.problems import ProblemCode


class DeliveryProblem(ProblemCode):
    """A failed delivery. Each is reported as the `reason` of `DELIVERY_FAILED`."""

    INVALID_WEBHOOK = "`webhook` is not a web address.", "start it with https://."
    UNACKNOWLEDGED_POST = (
        "the server did not acknowledge the message, which may have arrived.",
        "check the server, or raise `timeout`.",
    )
    DESTINATION_IS_OUTPUT = "`folder` is where runs are written.", "choose another folder."
    UNTRUSTED_CERTIFICATE = (
        "{server}'s certificate is not trusted ({verify_message}).",
        "check the host's name, or set SSL_CERT_FILE to your CA.",
    )
    TLS_HANDSHAKE_FAILED = (
        "the TLS handshake with {server} failed.",
        "check the port, and that it supports TLS 1.2 or later.",
    )
    INVALID_CHARACTER = "the address or login holds an invalid character.", "check it."
    CONNECTION_FAILED = "{reason}.", "check that {server} can be reached."
    SERVER_TIMEOUT = "{server} did not answer in time.", "check that it is up."
    INVALID_RESPONSE = "{server} gave no valid answer.", "check the address and port."
    HTTP_CLIENT_ERROR = "{server} answered {status}.", "check the address."
    HTTP_SERVER_ERROR = "{server} answered {status}.", "check that it is up."
    INSECURE_TOKEN_URL = "`token_url` is not an HTTPS address.", "start it with https://."
    NO_ACCESS_TOKEN = "the token server returned no access token.", "check `token_url`."
    RECIPIENTS_REFUSED = "the server refused {rejections}.", "check the address."
    PORT_WITHOUT_TLS = (
        "port {port} does not start with TLS.",
        "set `security` to `starttls`, or check `port`.",
    )
    PORT_REQUIRES_TLS = (
        "port {port} expects TLS from the start, but `security` is `{security}`.",
        "set `security` to `tls`, or check `port`.",
    )
    NO_STARTTLS = "the server does not offer STARTTLS.", "check `port` and `security`."
    NO_LOGIN_MECHANISM = (
        "the server offers no login.",
        "check `host` and `port`. For a relay that needs no login, remove `user`.",
    )
    NO_OAUTH_LOGIN = (
        "the server offers no OAuth login (XOAUTH2).",
        "check `host`, or replace `oauth` with `password`.",
    )
    UNACKNOWLEDGED_MAIL = (
        "the server did not acknowledge the message, which may have arrived.",
        "check the server's log.",
    )
    PASSWORD_LOGIN_RETIRED = (
        "the server no longer accepts password login ({status}).",
        "replace `password` with `oauth`.",
    )
    MICROSOFT_LOGIN_REFUSED = (
        "Microsoft 365 refused the login ({status}).",
        "ask its administrator to enable SMTP AUTH for `user`, and check the credentials.",
    )
    AUTHENTICATION_REQUIRED = (
        "the server requires a login or encryption ({status}).",
        "check `user` and `security`.",
    )
    SMTP_ERROR = "the server answered {status}.", "check `smtp`."
    DELIVERY_FAILED = (
        "delivery {name!r} failed: {reason.cause}",
        "{reason.fix} The next run will try again.",
        "{reason.detail}",
    )
    DESTINATION_UNUSABLE = "{reason.location}: {reason.cause}", "{reason.fix}", "{reason.detail}"
    UNSET_VARIABLE = "the environment variable {name} is not set.", "set it where the job runs."
    LONG_RETRY_AFTER = (
        "{server} answered {status}, with a Retry-After of {delay:,.0f} seconds.",
        "wait.",
    )
    ONLY_OAUTH_LOGIN = "the server offers no password login.", "replace `password` with `oauth`."
    NO_PASSWORD_LOGIN = "the server offers no password login.", "ask its administrator for a relay."
    PASSWORD_REFUSED = "the server refused the login ({status}).", "check `user` and `password`."
    OAUTH_LOGIN_REFUSED = (
        "the server refused the login ({status}).",
        "check `user` and `scope`, and that the application may send as `user`.",
    )
    OAUTH_INVALID_REQUEST = (
        "the token server refused the request (invalid_request).",
        "check `token_url`, `client_id` and `scope`.",
    )
    OAUTH_INVALID_CLIENT = (
        "the token server refused the request (invalid_client).",
        "check `client_id`, and that `client_secret` is right and has not expired.",
    )
    OAUTH_INVALID_GRANT = (
        "the token server refused the request (invalid_grant).",
        "get a new `refresh_token`: this one is wrong, expired or revoked.",
    )
    OAUTH_UNAUTHORIZED_CLIENT = (
        "the token server refused the request (unauthorized_client).",
        "check `client_id`, and that the application may use this grant.",
    )
    OAUTH_UNSUPPORTED_GRANT_TYPE = (
        "the token server refused the request (unsupported_grant_type).",
        "add `refresh_token`, or remove it to use client credentials.",
    )
    OAUTH_INVALID_SCOPE = "the token server refused the request (invalid_scope).", "check `scope`."

"""Reports are delivered to loopback servers exactly once, and only to configured recipients."""

import ssl
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest
import trustme

from plainfit.config.unattended_schema import ATTACHABLE_FORMATS, EXPORT_FORMATS
from plainfit.core.problems import ConfigError
from plainfit.runner.delivery.channels import MEDIA_TYPES
from plainfit.runner.delivery.secrets import list_environment_variables
from plainfit.runner.formats import FORMATS
from plainfit.runner.history.index_page import update_index
from plainfit.runner.run_result import ExitStatus, RunOptions, RunResult
from plainfit.runner.validate import load_validated_config
from runner.project import Project, generate_homes, get_run_time
from runner.servers import (
    HOST,
    PASSWORD,
    Mailbox,
    TokenEndpoint,
    WebhookEndpoint,
    bind_unresponsive_port,
    serve_smtp,
    serve_tokens,
    serve_webhook,
)
from support import run_cli

ANN, BO = "ann@example.com", "bo@example.com"


@pytest.fixture
def tls_context(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> ssl.SSLContext:
    """A server-side TLS context whose certificate authority the run trusts."""
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert(HOST).configure_cert(context)
    authority.cert_pem.write_to_path(str(tmp_path / "ca.pem"))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    monkeypatch.setenv("SMTP_PASSWORD", PASSWORD)
    monkeypatch.setenv("no_proxy", "*")
    return context


@pytest.fixture(autouse=True)
def disable_retry_delay(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr("plainfit.runner.delivery.channels.INITIAL_RETRY_DELAY", 0)


@pytest.fixture
def mailbox(tls_context: ssl.SSLContext) -> Iterator[Mailbox]:
    with serve_smtp("starttls", tls_context) as mailbox:
        yield mailbox


@pytest.fixture
def webhook(
    tls_context: ssl.SSLContext, monkeypatch: pytest.MonkeyPatch
) -> Iterator[WebhookEndpoint]:
    with serve_webhook(tls_context) as webhook:
        monkeypatch.setenv("HOOK", webhook.url)
        yield webhook


def build_mail_delivery(
    port: int, *recipients: str, security: str = "starttls", **overrides: Any
) -> dict[str, Any]:
    login = {} if security == "none" else {"user": "reports", "password": "${SMTP_PASSWORD}"}
    smtp = {"host": HOST, "port": port, "security": security, "sender": "fit@example.com", **login}
    return {"email": list(recipients or [ANN]), "smtp": smtp, **overrides}


@pytest.fixture
def token_endpoint(tls_context: ssl.SSLContext) -> Iterator[TokenEndpoint]:
    with serve_tokens(tls_context) as endpoint:
        yield endpoint


def build_oauth_delivery(port: int, token_url: str, smtp: Any = (), **oauth: Any) -> dict[str, Any]:
    client = {"token_url": token_url, "client_id": "app", "client_secret": "${SMTP_PASSWORD}"}
    delivery = build_mail_delivery(port)
    delivery["smtp"] |= {"password": None, "oauth": client | oauth, **dict(smtp)}
    return delivery


def get_last_mail_body(mailbox: Mailbox) -> str:
    return mailbox.mails[-1].get_body().get_content()


def assert_single_error(project: Project, run_result: RunResult) -> str:
    """Return the only error, after asserting that it is logged and that no file has PASSWORD."""
    (error,) = run_result.errors
    assert run_result.status == ExitStatus.FAILED
    assert error in (project.output_directory / "run.log").read_text()
    files = (path for path in project.output_root.rglob("*") if path.is_file())
    assert not any(PASSWORD.encode() in path.read_bytes() for path in files)
    return error


def test_mail_has_pdf_attachment_and_sanitized_subject(project: Project, mailbox: Mailbox) -> None:
    title = "Prices €\nBcc: eve@example.com =?utf-8?q?=0A?="
    project.write_config(title=title, deliver={"boss": build_mail_delivery(mailbox.port)})
    completed_process = run_cli(*project.build_arguments("html,pdf"))
    assert completed_process.returncode == 0, completed_process.stderr
    assert mailbox.recipients == [ANN]
    assert mailbox.mails[0]["Subject"].startswith("Prices € Bcc:") and not mailbox.mails[0]["Bcc"]
    assert "lot size" in get_last_mail_body(mailbox)
    (attachment,) = mailbox.mails[0].iter_attachments()
    assert attachment.get_filename() == "homes.pdf"
    assert attachment.get_content() == (project.output_directory / "report.pdf").read_bytes()
    assert project.run().skipped and len(mailbox.mails) == 1


def test_attached_formats_are_written_and_sent(project: Project, mailbox: Mailbox) -> None:
    deliveries = {
        "boss": build_mail_delivery(mailbox.port, attach=["docx", "tex", "md", "pptx"]),
        "brief": build_mail_delivery(mailbox.port, BO, attach=[]),
        "share": {"folder": "share"},
    }
    project.write_config(title="Prices €", deliver=deliveries, history={"keep": 1})
    assert project.run("html,xlsx").delivered == list(deliveries)
    attachments, no_attachments = (list(mail.iter_attachments()) for mail in mailbox.mails)
    assert {part.get_filename(): part.get_content_type() for part in attachments} == {
        "homes.docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
        "homes.tex": "text/x-tex",
        "homes.md": "text/markdown",
        "homes.pptx": "application/vnd.openxmlformats-officedocument.presentationml.presentation",
    }
    assert "Prices €" in attachments[2].get_content() and not no_attachments
    for directory in (project.output_directory, project.root / "share" / "homes"):
        assert attachments[0].get_content() == (directory / "report.docx").read_bytes()
    index = update_index(RunOptions(project.output_root, ("html",)), [project.run("html")])
    assert len(mailbox.mails) == 2, "the second run was not skipped"
    assert all(
        f"homes/{name}" in index.read_text("utf-8") for name in ("report.docx", "tables.tex")
    )
    project.write_config(history={"keep": 1})
    project.run()
    assert project.list_published_files() == {"results.json"} and len(project.list_run_paths()) == 1


def test_failure_mail_omits_an_attachment_that_failed(project: Project, mailbox: Mailbox) -> None:
    delivery = build_mail_delivery(mailbox.port, attach=["docx", "md"], when="failure")
    project.write_config(deliver={"boss": delivery}, report={"logo": "absent.png"})
    assert project.run().status == ExitStatus.FAILED
    assert [part.get_filename() for part in mailbox.mails[0].iter_attachments()] == ["homes.md"]


@pytest.mark.parametrize(
    ("delivery", "expected"),
    [
        (build_mail_delivery(25, attach=["pdf", "XLSX"]), "`xlsx` cannot be attached"),
        (build_mail_delivery(25, attach="doc"), "did you mean 'docx'"),
        ({"folder": "share", "attach": "pdf"}, "'boss' has `attach`"),
    ],
)
def test_invalid_attach_is_a_config_error(project: Project, delivery: Any, expected: str) -> None:
    project.write_config(deliver={"boss": delivery})
    with pytest.raises(ConfigError, match=expected):
        load_validated_config(project.config_path)


def test_every_format_is_attachable_or_an_export() -> None:
    assert set(MEDIA_TYPES) == set(ATTACHABLE_FORMATS) == FORMATS.keys() - EXPORT_FORMATS


@pytest.mark.parametrize("security", ["tls", "none"])
def test_mail_is_delivered_over_tls_or_plaintext(
    project: Project, tls_context: ssl.SSLContext, security: str
) -> None:
    with serve_smtp(security, tls_context) as mailbox:
        project.write_config(deliver={"boss": build_mail_delivery(mailbox.port, security=security)})
        assert project.run().delivered == ["boss"]
    assert mailbox.recipients == [ANN]


def test_starttls_never_falls_back_to_plaintext(
    project: Project, tls_context: ssl.SSLContext
) -> None:
    with serve_smtp("none", tls_context) as mailbox:
        project.write_config(deliver={"boss": build_mail_delivery(mailbox.port)})
        assert "does not offer" in assert_single_error(project, project.run())
    assert not mailbox.mails


def test_certificates_are_verified(
    project: Project, mailbox: Mailbox, webhook: WebhookEndpoint, monkeypatch: pytest.MonkeyPatch
) -> None:
    monkeypatch.delenv("SSL_CERT_FILE")
    for delivery in (build_mail_delivery(mailbox.port), {"webhook": "${HOOK}"}):
        project.write_config(deliver={"boss": delivery})
        assert "certificate is not trusted" in assert_single_error(project, project.run())
    assert not mailbox.mails and not webhook.request_count


def test_failed_delivery_is_retried_by_a_skipped_run(
    project: Project, mailbox: Mailbox, monkeypatch: pytest.MonkeyPatch
) -> None:
    project.write_config(deliver={"boss": build_mail_delivery(mailbox.port)})
    monkeypatch.delenv("SMTP_PASSWORD")
    assert "SMTP_PASSWORD is not set" in assert_single_error(project, project.run())
    monkeypatch.setenv("SMTP_PASSWORD", PASSWORD + "x")
    assert "refused the login (535 5.7.8)" in assert_single_error(project, project.run())
    monkeypatch.setenv("SMTP_PASSWORD", PASSWORD)
    run_result = project.run()
    assert (run_result.status, run_result.skipped, mailbox.recipients) == (
        ExitStatus.SUCCESS,
        True,
        [ANN],
    )


def test_rejected_recipient_causes_no_duplicate_mail(project: Project, mailbox: Mailbox) -> None:
    project.write_config(deliver={"team": build_mail_delivery(mailbox.port, ANN, BO)})
    mailbox.rejections = {BO: ["451 Later", "550 No such user"]}
    assert f"refused {BO} (550)" in assert_single_error(project, project.run())
    assert project.run().status == ExitStatus.SUCCESS
    assert mailbox.recipients == [ANN, BO]


@pytest.mark.parametrize(("is_listening", "expected"), [(True, "in time"), (False, "refused")])
def test_unavailable_smtp_server_fails_the_delivery(
    project: Project, is_listening: bool, expected: str
) -> None:
    with bind_unresponsive_port(is_listening) as port:
        project.write_config(
            deliver={"boss": build_mail_delivery(port, security="none", timeout=0.1)}
        )
        assert expected in assert_single_error(project, project.run())


@pytest.mark.parametrize(
    ("statuses", "request_count", "error"),
    [
        ([503, 429], 3, None),
        ([0], 1, "may have arrived"),
        ([500] * 5, 3, "answered 500"),
        ([404], 1, "answered 404"),
        ([302], 1, "answered 302"),
    ],
)
def test_webhook_retries_only_transient_errors(
    project: Project,
    webhook: WebhookEndpoint,
    statuses: list[int],
    request_count: int,
    error: str | None,
) -> None:
    project.write_config(title="<!channel>", deliver={"chat": {"webhook": "${HOOK}", "timeout": 1}})
    webhook.statuses = list(statuses)
    run_result = project.run()
    assert webhook.request_count == request_count
    if error:
        assert error in assert_single_error(project, run_result)
    else:
        assert run_result.status == ExitStatus.SUCCESS
        assert webhook.texts[0].startswith("&lt;!channel&gt;")


def test_late_acknowledgement_causes_no_duplicate_mail(project: Project, mailbox: Mailbox) -> None:
    project.write_config(deliver={"boss": build_mail_delivery(mailbox.port, timeout=1)})
    mailbox.acknowledgement_delay = 1.5
    assert project.run().status == ExitStatus.SUCCESS
    assert len(mailbox.mails) == 1


def test_unacknowledged_mail_is_resent_next_run_with_its_id(
    project: Project, mailbox: Mailbox
) -> None:
    project.write_config(deliver={"boss": build_mail_delivery(mailbox.port)})
    mailbox.acknowledgement_delay = None
    assert "may have arrived" in assert_single_error(project, project.run())
    assert len(mailbox.mails) == 1
    mailbox.acknowledgement_delay = 0
    project.run()
    project.run(force=True)
    first_id, repeated_id, next_id = (mail["Message-ID"] for mail in mailbox.mails)
    assert first_id == repeated_id != next_id


@pytest.mark.parametrize("attribute", ["login_reply", "sender_reply"])
def test_disabled_password_login_suggests_oauth(
    project: Project, mailbox: Mailbox, attribute: str
) -> None:
    reply = "550 5.7.30 Basic authentication is not supported for Client Submission."
    setattr(mailbox, attribute, reply)
    project.write_config(deliver={"boss": build_mail_delivery(mailbox.port)})
    error = assert_single_error(project, project.run())
    assert "no longer accepts password login (550 5.7.30)" in error and "`oauth`" in error


@pytest.mark.parametrize(
    ("excluded", "expected"),
    [
        (("PLAIN", "LOGIN"), "no password login.\n  Fix: replace `password` with `oauth`"),
        (("PLAIN", "LOGIN", "XOAUTH2"), "offers no login"),
    ],
)
def test_server_without_password_login_fails_the_delivery(
    project: Project, tls_context: ssl.SSLContext, excluded: tuple[str, ...], expected: str
) -> None:
    with serve_smtp("starttls", tls_context, excluded) as mailbox:
        project.write_config(deliver={"boss": build_mail_delivery(mailbox.port)})
        assert expected in assert_single_error(project, project.run())


@pytest.mark.parametrize(("actual", "configured"), [("tls", "starttls"), ("starttls", "tls")])
def test_security_mismatch_suggests_the_correct_setting(
    project: Project, tls_context: ssl.SSLContext, actual: str, configured: str
) -> None:
    with serve_smtp(actual, tls_context) as mailbox:
        project.write_config(
            deliver={"boss": build_mail_delivery(mailbox.port, security=configured, timeout=1)}
        )
        assert f"set `security` to `{actual}`" in assert_single_error(project, project.run())


@pytest.mark.parametrize(
    ("header", "expected_delays"),
    [
        ("120", [120]),
        ("soon", [0]),
        ("Sun, 06 Nov 1994 08:49:37 GMT", [0]),
        ("Fri, 31 Dec 2100 23:59:59 GMT", []),
        ("301", []),
    ],
)
def test_retry_after_header_sets_the_retry_delay(
    project: Project, webhook: WebhookEndpoint, monkeypatch, header: str, expected_delays: list[int]
) -> None:
    delays: list[float] = []
    monkeypatch.setattr("plainfit.runner.delivery.channels.sleep", delays.append)
    project.write_config(deliver={"chat": {"webhook": "${HOOK}"}})
    webhook.statuses, webhook.retry_after = [429], header
    run_result = project.run()
    assert (delays, webhook.request_count) == (expected_delays, len(expected_delays) + 1)
    assert ("Retry-After" in "".join(run_result.errors)) == (not expected_delays)
    assert len(set(webhook.idempotency_keys)) == 1


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (
            {"scope": "a b"},
            {"grant_type": "client_credentials", "client_secret": PASSWORD, "scope": "a b"},
        ),
        (
            {"client_secret": None, "refresh_token": "${REFRESH_TOKEN}"},
            {"grant_type": "refresh_token", "refresh_token": "1//a+b&c"},
        ),
    ],
)
def test_oauth_login_succeeds_with_each_grant_type(
    project: Project,
    mailbox: Mailbox,
    token_endpoint: TokenEndpoint,
    monkeypatch,
    keys: dict,
    expected: dict,
) -> None:
    monkeypatch.setenv("REFRESH_TOKEN", "1//a+b&c")
    token_endpoint.responses = [(503, {})]
    project.write_config(
        deliver={"boss": build_oauth_delivery(mailbox.port, token_endpoint.url, **keys)}
    )
    assert project.run().delivered == ["boss"] and mailbox.recipients == [ANN]
    assert token_endpoint.requests == 2 * [{"client_id": "app", **expected}]
    variable = "REFRESH_TOKEN" if "refresh_token" in keys else "SMTP_PASSWORD"
    assert list_environment_variables(load_validated_config(project.config_path).config) == [
        variable
    ]


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        ((401, {"error": "invalid_client", "error_description": PASSWORD}), "has not expired"),
        ((400, {"error": "invalid_grant"}), "get a new `refresh_token`"),
        ((400, {"error": PASSWORD}), "the token server answered 400"),
        ((200, [PASSWORD]), "no access token"),
        (
            (200, {"access_token": f"{PASSWORD}.other"}),
            "(535 5.7.8).\n  Fix: check `user` and `scope`",
        ),
    ],
)
def test_oauth_failure_is_explained_and_retried_next_run(
    project: Project,
    mailbox: Mailbox,
    token_endpoint: TokenEndpoint,
    response: tuple,
    expected: str,
) -> None:
    token_endpoint.responses = [response]
    project.write_config(deliver={"boss": build_oauth_delivery(mailbox.port, token_endpoint.url)})
    assert expected in assert_single_error(project, project.run()) and not mailbox.mails
    assert project.run().delivered == ["boss"]


def test_server_without_oauth_login_fails_the_delivery(
    project: Project, tls_context: ssl.SSLContext, token_endpoint: TokenEndpoint
) -> None:
    with serve_smtp("starttls", tls_context, ("XOAUTH2",)) as mailbox:
        project.write_config(
            deliver={"boss": build_oauth_delivery(mailbox.port, token_endpoint.url)}
        )
        assert "offers no OAuth login" in assert_single_error(project, project.run())


def test_token_url_from_the_environment_needs_https(
    project: Project, mailbox: Mailbox, token_endpoint: TokenEndpoint, monkeypatch
) -> None:
    monkeypatch.setenv("TOKEN_URL", token_endpoint.url.replace("https", "http"))
    project.write_config(deliver={"boss": build_oauth_delivery(mailbox.port, "${TOKEN_URL}")})
    assert "not an HTTPS address" in assert_single_error(project, project.run())


def test_malformed_webhook_url_is_omitted_from_the_error(
    project: Project, webhook: WebhookEndpoint, monkeypatch
) -> None:
    project.write_config(deliver={"chat": {"webhook": "${HOOK}"}})
    for url in (f"{webhook.url} x", PASSWORD):
        monkeypatch.setenv("HOOK", url)
        assert "address" in assert_single_error(project, project.run())


def test_delivery_triggers_select_the_recipients(project: Project, mailbox: Mailbox) -> None:
    triggers = ("always", "change", "failure")
    project.write_config(
        deliver={w: build_mail_delivery(mailbox.port, f"{w}@x.org", when=w) for w in triggers}
    )
    frames = [
        generate_homes(),
        generate_homes(),
        generate_homes()[1:],
        generate_homes(slope=30),
        generate_homes()[:0],
        generate_homes(slope=30),
    ]
    delivered = []
    for frame in frames:
        project.write_data(frame)
        delivered.append(project.run().delivered)
    always_and_change = ["always", "change"]
    assert delivered == [
        always_and_change,
        [],
        ["always"],
        always_and_change,
        ["failure"],
        always_and_change,
    ]
    assert [m["To"] for m in mailbox.mails if m["Subject"].startswith("Failed")] == [
        "failure@x.org"
    ]


def test_undelivered_changes_are_included_in_the_next_message(
    project: Project, webhook: WebhookEndpoint
) -> None:
    project.write_config(deliver={"chat": {"webhook": "${HOOK}", "when": "change"}})
    webhook.statuses = [200, 404]
    drifted_frame = generate_homes(slope=30)
    for day_index, frame in enumerate(
        [generate_homes(), drifted_frame, drifted_frame[:0], drifted_frame[1:], drifted_frame[2:]]
    ):
        project.write_data(frame)
        project.run(now=get_run_time(day_index))
    assert webhook.request_count == 3
    assert (
        "2 March 2025: price: The gap in price for lot size (per 1,000 sq ft)" in webhook.texts[1]
    )


def test_unwritable_output_sends_a_failure_notice(
    project: Project, webhook: WebhookEndpoint
) -> None:
    project.write_config(deliver={"chat": {"webhook": "${HOOK}", "when": "failure"}})
    project.output_root.write_text("a file where the folder should be")
    assert project.run().status == ExitStatus.FAILED
    assert "no new report was published" in webhook.texts[0]


def test_directory_delivery_leaves_no_stale_files(project: Project) -> None:
    project.write_config(deliver={"share": {"folder": "share"}})
    project.run("csv")
    project.run("md")
    copies = {path.name: path.read_bytes() for path in project.root.glob("share/homes/[!.]*")}
    assert copies == {
        name: (project.output_directory / name).read_bytes()
        for name in project.list_published_files()
    }
    project.write_config(deliver={"share": {"folder": "outputs"}})
    assert "choose another folder" in assert_single_error(project, project.run())


@pytest.mark.parametrize(
    ("delivery", "expected"),
    [
        ({}, "exactly one of"),
        ({"email": ANN}, "needs the `host` and `sender`"),
        ({"email": f"{ANN}\nBcc: {BO}"}, "must be an e-mail address"),
        ({"email": ANN, "smtp": {"password": PASSWORD}}, "must be an environment variable"),
        (
            build_mail_delivery(25)
            | {"smtp": build_mail_delivery(25)["smtp"] | {"security": "none"}},
            "unencrypted",
        ),
        (
            build_oauth_delivery(25, "${URL}", client_secret=PASSWORD),
            "must be an environment variable",
        ),
        (
            build_oauth_delivery(25, "${URL}", client_secret=None),
            "`client_secret` or `refresh_token`",
        ),
        (build_oauth_delivery(25, "${URL}", client_id=None), "client_id"),
        (build_oauth_delivery(25, f"http://{HOST}/token"), "must be an HTTPS address"),
        (build_oauth_delivery(25, "${URL}", {"security": "none"}), "unencrypted"),
        (build_oauth_delivery(25, "${URL}", {"user": None}), "only one of `user` and `oauth`"),
        (build_oauth_delivery(25, "${URL}", {"password": "${A}"}), "both `password` and `oauth`"),
        ({"folder": "x", "when": "chnage"}, "did you mean 'change'?"),
    ],
)
def test_invalid_delivery_is_a_config_error(
    project: Project, delivery: dict, expected: str
) -> None:
    project.write_config(deliver={"boss": delivery})
    run_result = project.run()
    assert run_result.status == ExitStatus.CONFIG_ERROR
    assert expected in run_result.errors[0] and PASSWORD not in run_result.errors[0]
    assert not project.output_root.exists()

"""Runs a SQLite or PostgreSQL query once, read-only, in blocks and with a timeout."""

import os
import re
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from operator import itemgetter
from typing import Any
from urllib.parse import quote

from plainfit.data.cells import Cells, from_python
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.request import BLOCK_ROWS, Batch, Job, ReadRequest, RowSpan
from plainfit.data.text_formatting import clean_text

_CONNECT_TIMEOUT_SECONDS = 10


def read_query(request: ReadRequest) -> Iterator[Job]:
    sqlalchemy = request.import_driver("sqlalchemy", "sql")
    url = _parse_url(request, sqlalchemy)
    create_engine = (
        _create_sqlite_engine if url.drivername == "sqlite" else _create_postgresql_engine
    )
    expired = threading.Event()
    try:
        with (
            create_engine(url, request, sqlalchemy).connect() as connection,
            _enforce_timeout(
                connection.connection.driver_connection, request.dataset.timeout, expired
            ),
        ):
            options = {"no_parameters": True, "stream_results": True}
            query = (request.dataset.query or "").strip().rstrip(";")
            result = connection.execution_options(**options).exec_driver_sql(query)
            header_names = list(result.keys())
            column_indices = request.resolve_columns(header_names, request.source)
            start = 1
            while rows := result.fetchmany(BLOCK_ROWS // 2):
                if expired.is_set():
                    raise TimeoutError
                load_cells = partial(_load_cells, rows)
                cells = {name: load_cells(index) for name, index in column_indices.items()}
                optional = request.optional.load_batch(header_names, load_cells, request.dataset)
                span = RowSpan(request.source, range(start, start + len(rows)))
                yield partial(Batch, span, cells, optional_columns=optional)
                start += len(rows)
    except (sqlalchemy.exc.SQLAlchemyError, TimeoutError, ValueError) as error:
        if expired.is_set():
            raise request.build_error(
                ReadProblem.QUERY_TIMEOUT(timeout=request.dataset.timeout), "query"
            ) from None
        # After LINE, PostgreSQL quotes part of the query, which may contain secrets.
        driver_message = str(getattr(error, "orig", None) or error).partition("\nLINE ")[0]
        for secret in filter(None, [url.password, *url.normalized_query.get("password", ())]):
            driver_message = driver_message.replace(secret, "***")
        raise request.build_error(
            ReadProblem.QUERY_FAILED(source=request.source, error=clean_text(driver_message)),
            "query",
        ) from None


def _load_cells(rows: Sequence[Any], index: int) -> Cells:
    return from_python(list(map(itemgetter(index), rows)))


def _parse_url(request: ReadRequest, sqlalchemy: Any) -> Any:
    url_template = request.dataset.url or ""

    def expand_variable(variable: re.Match[str]) -> str:
        if variable[1] not in os.environ:
            raise request.build_error(ReadProblem.UNSET_URL_VARIABLE(variable=variable[1]))
        # A user name or a password may contain characters that are reserved in a URL.
        before, after = url_template[: variable.start()], url_template[variable.end() :]
        needs_escaping = "://" in before and ("@" in after or before.endswith("password="))
        return (
            quote(os.environ[variable[1]], safe="") if needs_escaping else os.environ[variable[1]]
        )

    try:
        url = sqlalchemy.make_url(re.sub(r"\$\{(\w+)\}", expand_variable, url_template))
    except (sqlalchemy.exc.ArgumentError, ValueError):
        raise request.build_error(ReadProblem.INVALID_DATABASE_URL()) from None
    if "@" in f"{url.host}{url.database if url.host else ''}":
        # Part of the password would be parsed as the host, and appear in messages.
        raise request.build_error(ReadProblem.AMBIGUOUS_DATABASE_URL())
    backend = url.get_backend_name()
    if backend not in ("sqlite", "postgres", "postgresql"):
        raise request.build_error(ReadProblem.UNSUPPORTED_DATABASE())
    return url.set(drivername="sqlite" if backend == "sqlite" else "postgresql+psycopg")


def _create_sqlite_engine(url: Any, request: ReadRequest, sqlalchemy: Any) -> Any:
    path = request.dataset.resolve_path(url.database or "")
    request.source = path.name
    if not path.is_file():
        raise request.build_error(ReadProblem.DATABASE_NOT_FOUND(name=path.name, full_path=path))

    def open_connection() -> sqlite3.Connection:
        timeout = min(request.dataset.timeout, _CONNECT_TIMEOUT_SECONDS)
        # SQLite takes no host in a URI, so a UNC path goes into the path part.
        uri = re.sub("^file://(?!/)", "file:////", path.as_uri())
        connection = sqlite3.connect(f"{uri}?mode=ro", uri=True, timeout=timeout)
        # A read-only connection could still create other files, by ATTACH or VACUUM INTO.
        connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
        return connection

    return sqlalchemy.create_engine(
        "sqlite://", creator=open_connection, poolclass=sqlalchemy.NullPool
    )


def _create_postgresql_engine(url: Any, request: ReadRequest, sqlalchemy: Any) -> Any:
    request.import_driver("psycopg", "postgres")
    request.source = f"PostgreSQL database {url.database or ''} on {url.host or 'this machine'}"
    return sqlalchemy.create_engine(
        url,
        poolclass=sqlalchemy.NullPool,
        connect_args={
            "connect_timeout": int(min(request.dataset.timeout + 2, _CONNECT_TIMEOUT_SECONDS))
        },
        execution_options={"postgresql_readonly": True},
    )


@contextmanager
def _enforce_timeout(connection: Any, seconds: float, expired: threading.Event) -> Iterator[None]:
    """Cancel the query and set `expired` after `seconds`, which include the fetches."""

    def cancel_query() -> None:
        expired.set()
        (
            connection.interrupt
            if isinstance(connection, sqlite3.Connection)
            else connection.cancel
        )()

    timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), cancel_query)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()

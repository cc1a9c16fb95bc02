"""Reads a source in one pass and infers its column types, both on a thread pool."""

import os
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from functools import partial
from itertools import chain
from typing import TypeVar

from plainfit.core.problems import Problem, RunError
from plainfit.data.chunks import Chunk, encode_chunk
from plainfit.data.context import ReadContext, TextRereadRequired, TypedColumn
from plainfit.data.inference.column_profile import ColumnProfile
from plainfit.data.inference.type_inference import infer_column_type
from plainfit.data.note_codes import ReadNote
from plainfit.data.optional.chunks import OptionalChunks
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.readers.value_labels import disambiguate_labels
from plainfit.data.request import Batch, Job, ReadRequest

Item = TypeVar("Item")
Result = TypeVar("Result")
JobSource = Callable[[ReadRequest], Iterator[Job]]
# Each thread holds one or two blocks, so the thread count bounds memory use.
_THREAD_COUNT = min(os.cpu_count() or 1, 4)
_MAX_LISTED_LOCATIONS = 5


def read_columns(
    create_request: Callable[[], ReadRequest], source: JobSource
) -> tuple[dict[str, TypedColumn], ReadContext]:
    """The requested columns that could be typed. The others are in `request.column_problems`."""
    text_names: list[str] = []
    while True:
        context = ReadContext(create_request())
        optional_chunks = OptionalChunks(context)
        try:
            _profile_columns(context, source, text_names, optional_chunks)
            columns, reread_names = _infer_column_types(context)
        except MemoryError:
            raise context.request.build_error(
                ReadProblem.OUT_OF_MEMORY(location=context.request.source)
            ) from None
        if not reread_names:
            optional_columns = optional_chunks.infer_types().items()
            context.optional_columns = {
                name: _add_labels(typed_column, context.request)
                for name, typed_column in optional_columns
            }
            context.profiles, context.sample_columns = {}, ()
            return columns, context
        text_names += reread_names
        columns.clear()


def _profile_columns(
    context: ReadContext,
    source: JobSource,
    text_names: Collection[str],
    optional_chunks: OptionalChunks,
) -> None:
    chunks = _collect_chunks(context, source, text_names, optional_chunks)
    names = [name for name in chunks if name not in context.request.column_problems]
    context.profiles = dict(
        zip(names, _map_concurrently(ColumnProfile, [chunks[n] for n in names]), strict=True)
    )


def _infer_column_types(context: ReadContext) -> tuple[dict[str, TypedColumn], list[str]]:
    """The typed columns, and the names of those that must be read again as text."""
    request, names = context.request, list(context.profiles)
    columns, reread_names = {}, []

    def try_infer_type(name: str) -> TypedColumn | Problem | None:
        try:
            return infer_column_type(name, context.profiles[name], context)
        except RunError as error:
            return error.problems[0]
        except TextRereadRequired:
            return None

    for name, result in zip(names, _map_concurrently(try_infer_type, names), strict=True):
        if isinstance(result, TypedColumn):
            columns[name] = _add_labels(result, request)
        elif result:
            request.column_problems[name] = result
        else:
            reread_names.append(name)
    return columns, reread_names


def _add_labels(typed_column: TypedColumn, request: ReadRequest) -> TypedColumn:
    name = typed_column.column.name
    label, level_labels = (
        request.labels.get(name),
        disambiguate_labels(request.level_labels.get(name, {})),
    )
    return replace(
        typed_column, column=replace(typed_column.column, label=label, level_labels=level_labels)
    )


def run_until_selected(jobs: Iterator[Job], request: ReadRequest) -> Iterator[Job]:
    """Run `jobs` serially until one has selected the optional columns, which later jobs need.

    Yields a job that returns each finished batch.
    """
    while request.optional.selected is None and (job := next(jobs, None)):
        yield partial(replace, job())


def _collect_chunks(
    context: ReadContext,
    source: JobSource,
    text_names: Collection[str],
    optional_chunks: OptionalChunks,
) -> dict[str, list[Chunk]]:
    request = context.request
    chunks: dict[str, list[Chunk]] = defaultdict(list)
    skipped_counts: Counter[str] = Counter()
    locations: dict[str, list[str]] = defaultdict(list)
    encode_job = partial(
        _encode_batch, context=context, text_names=text_names, optional_chunks=optional_chunks
    )
    jobs, hidden_count = source(request), 0
    for batch, batch_chunks, optional in _map_concurrently(
        encode_job, chain(run_until_selected(jobs, request), jobs)
    ):
        span = batch.span
        request.notes += batch.notes
        hidden_count += batch.hidden_count
        for name, problem in batch.column_problems.items():
            request.column_problems.setdefault(name, problem)
        for row_kind, row_numbers in batch.skipped_rows.items():
            skipped_counts[row_kind] += len(row_numbers)
            file_suffix = "" if span.source == request.source else f" of {span.source}"
            locations[row_kind] += (
                f"{span.unit} {number:,}{file_suffix}"
                for number in row_numbers[:_MAX_LISTED_LOCATIONS]
            )
        if not context.spans:
            context.sample_columns, context.may_have_totals = (
                batch.parsed_columns,
                batch.may_have_totals,
            )
        if len(span):
            context.spans.append(span)
            optional_chunks.append_batch(optional, len(span))
            for name, chunk in batch_chunks.items():
                chunks[name].append(chunk)
    if not context.spans:
        if request.column_problems:
            raise RunError(*request.column_problems.values())
        raise request.build_error(ReadProblem.EMPTY_TABLE(location=request.source))
    for row_kind, count in skipped_counts.items():
        location_list = ", ".join(locations[row_kind][:_MAX_LISTED_LOCATIONS]) + ", …" * (
            count > _MAX_LISTED_LOCATIONS
        )
        request.notes.append(
            ReadNote.SKIPPED_ROWS(count=count, row_kind=row_kind, locations=location_list)
        )
    if hidden_count:
        request.notes.append(ReadNote.HIDDEN_ROWS(count=hidden_count))
    return chunks


def _encode_batch(
    job: Job, context: ReadContext, text_names: Collection[str], optional_chunks: OptionalChunks
) -> tuple[Batch, dict[str, Chunk], dict[str, Chunk]]:
    batch, chunks = job(), {}
    for name, cells in batch.columns.items():
        use_fast_path = batch.span.unit == "line" and name not in text_names
        chunks[name] = encode_chunk(
            cells, context.dataset, context.store, use_fast_path, batch.assume_decimal_point
        )
    return batch, chunks, optional_chunks.encode_batch(batch)


def _map_concurrently(
    function: Callable[[Item], Result], items: Iterable[Item]
) -> Iterator[Result]:
    """Like `map`, in order, on a thread pool with at most `_THREAD_COUNT` items of lookahead."""
    with ThreadPoolExecutor(_THREAD_COUNT) as pool:
        futures: deque[Future[Result]] = deque()
        for item in items:
            futures.append(pool.submit(function, item))
            if len(futures) > _THREAD_COUNT:
                yield futures.popleft().result()
        while futures:
            yield futures.popleft().result()

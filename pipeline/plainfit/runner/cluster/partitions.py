"""A dataset whose partitions are stored on the workers that read them.

Dask recomputes a partition from its task graph if the worker that holds it dies.
"""

import logging
import pickle
from collections import deque
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from operator import itemgetter
from typing import Any, TypeVar

import cloudpickle
import numpy as np
from distributed import Client, Future, KilledWorker, get_client, secede

from plainfit.config.schema import Dataset
from plainfit.core.problems import PlainfitError
from plainfit.core.table import Block, BlockTransform, Part, RemoteParts, Table
from plainfit.data.dataset_reader import read_dataset
from plainfit.data.merge_shards import merge_summaries
from plainfit.data.optional.pruning import prune_optional_columns
from plainfit.data.request import ReadRequest
from plainfit.data.shards import (
    Shard,
    ShardingError,
    ShardMapping,
    build_shard_request,
    plan_shards,
    read_shard,
)
from plainfit.runner.cluster import build_killed_worker_error

log = logging.getLogger(__name__)
T = TypeVar("T")
# Built-in containers, so that Dask can measure their size and spill them to disk.
Partition = list[tuple[np.ndarray, dict[str, np.ndarray]]]
# The tasks of a running config take priority over configs that have not started.
_SUBMIT_OPTIONS: dict[str, Any] = {"pure": False, "priority": 1}


@dataclass(frozen=True)
class RemotePartitions(RemoteParts):
    client: Client
    futures: Sequence[Future]
    steps: tuple[BlockTransform, ...] = ()

    def __len__(self) -> int:
        return len(self.futures)

    def __getitem__(self, index: Any) -> Part:  # type: ignore[override]
        return partial(self._fetch_block, self.futures[index])

    def _fetch_block(self, future: Future) -> Block:
        return Block.concatenate(list(_iterate_blocks(_wait_for_result(future), self.steps)))

    def map_blocks(self, step: BlockTransform) -> "RemotePartitions":
        return replace(self, steps=(*self.steps, step))

    def summarize_parts(self, summarize: Callable[[Iterator[Block]], T]) -> Iterator[T]:
        # Submitted as a separate task, the pickled function is transferred once per worker.
        pickled_task = self.client.submit(
            bytes, cloudpickle.dumps((self.steps, summarize)), **_SUBMIT_OPTIONS
        )
        pending = deque(
            self.client.map(
                _summarize_partition, self.futures, pickled_task=pickled_task, **_SUBMIT_OPTIONS
            )
        )
        while pending:
            yield pickle.loads(_wait_for_result(pending.popleft()))


class DistributedReader:
    """Replaces `read_dataset` in a Dask task, and reads the shards on several workers."""

    @cached_property
    def _client(self) -> Client:
        client = get_client()
        secede()  # this task mostly waits, so it releases its slot in the thread pool
        return client

    def __call__(
        self,
        name: str,
        dataset: Dataset,
        requested_columns: Collection[str] | None,
        frame: object,
        keep_optional: bool,
        sheet_hints: Collection[str],
    ) -> Table:
        try:
            if len(shards := plan_shards(dataset)) > 1:
                request = build_shard_request(name, dataset, requested_columns, keep_optional)
                return self._read_shards(request, requested_columns, shards)
        except ShardingError as reason:
            log.warning("The dataset %s is read on one worker, since %s.", name, reason)
        return read_dataset(name, dataset, requested_columns, frame, keep_optional, sheet_hints)

    def _read_shards(
        self, request: ReadRequest, requested_columns: Collection[str] | None, shards: list[Shard]
    ) -> Table:
        client, name = self._client, request.name
        pickled_arguments = [pickle.dumps((request, requested_columns, shard)) for shard in shards]
        shard_futures = client.map(_read_partition, pickled_arguments, **_SUBMIT_OPTIONS)
        summary_futures = client.map(itemgetter(0), shard_futures, **_SUBMIT_OPTIONS)
        summaries = [pickle.loads(_wait_for_result(future)) for future in summary_futures]
        table, alignments = merge_summaries(name, request.dataset, summaries)
        partition_futures = [
            client.submit(_align_partition, future, pickle.dumps(alignment), **_SUBMIT_OPTIONS)
            for future, alignment in zip(shard_futures, alignments, strict=True)
            if alignment
        ]
        log.info("read %s in %d pieces", name, len(shards))
        table = replace(table, parts=RemotePartitions(client, partition_futures))
        return prune_optional_columns(table, list(summaries[0].optional_notes))


def _wait_for_result(future: Future) -> Any:
    try:
        return future.result()
    except KilledWorker:
        raise build_killed_worker_error() from None


def _read_partition(pickled_arguments: bytes) -> tuple[bytes, Partition]:
    request, requested_columns, shard = pickle.loads(pickled_arguments)
    shard.check_unchanged(request.name)
    try:
        summary, blocks = read_shard(request, requested_columns, shard)
    except PlainfitError:
        raise ShardingError(f"{shard.file.name} cannot be read by itself") from None
    return pickle.dumps(summary), [(block.rows, dict(block.columns)) for block in blocks]


def _align_partition(shard_result: tuple[bytes, Partition], pickled_alignment: bytes) -> Partition:
    alignment: ShardMapping = pickle.loads(pickled_alignment)
    return [
        (block.rows, dict(block.columns))
        for block in _iterate_blocks(shard_result[1], [alignment.apply])
    ]


def _summarize_partition(partition: Partition, pickled_task: bytes) -> bytes:
    steps, summarize = pickle.loads(pickled_task)
    with np.errstate(all="ignore"):
        return pickle.dumps(summarize(_iterate_blocks(partition, steps)))


def _iterate_blocks(partition: Partition, steps: Sequence[BlockTransform]) -> Iterator[Block]:
    for rows, columns in partition:
        block = Block(rows, columns)
        for step in steps:
            block = step(block)
        yield block

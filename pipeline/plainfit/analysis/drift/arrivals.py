"""Identifies the rows added since earlier runs, by source position or else by time."""

import zlib
from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from plainfit.analysis.drift.row_layout import RowLayout
from plainfit.core.accumulators import hash_row_numbers
from plainfit.core.table import Block
from plainfit.design.frequencies import get_frequencies
from plainfit.design.model_frame import ModelFrame
from plainfit.results.monitoring import Fingerprint, MonitoringState, Watermark

MAX_WATERMARKS = 28
FINGERPRINT_ROWS = 32
HASHED_PREDICTORS = 6
HASH_BITS = 48  # a JSON reader that uses doubles keeps these exactly
MIN_MATCHES, MIN_MATCH_SHARE = 4, 0.8


@dataclass(frozen=True)
class Arrivals:
    """`previous` holds the watermarks of earlier runs that still apply, oldest first.

    It is empty if the old rows cannot be distinguished from the new ones.
    """

    current: Watermark
    previous: tuple[Watermark, ...]
    fingerprint: Fingerprint
    has_all_previous_rows: bool  # every row of the last run is still present, in any order
    baseline_overlap: float  # the share of the baseline's rows that are still present

    @property
    def is_by_time(self) -> bool:
        return bool(self.previous) and self.previous[-1].row is None

    @property
    def is_unchanged(self) -> bool:
        """Whether the old rows were recognized, and no row follows them."""
        if not self.previous or self.is_by_time:
            return False
        return not _is_later(self.current.row, self.previous[-1].row)

    @property
    def watermarks(self) -> tuple[Watermark, ...]:
        """The watermarks to store. A run without new rows replaces the last one."""
        retained = self.previous[:-1] if self.is_unchanged else self.previous
        return (*retained, self.current)[-MAX_WATERMARKS:]


def _is_later(current: float | None, previous: float | None) -> bool:
    return current is not None and previous is not None and current > previous


def find_arrivals(
    frame: ModelFrame,
    layout: RowLayout,
    now: datetime,
    last: MonitoringState,
    baseline: MonitoringState,
) -> Arrivals:
    """Locate the rows of the `last` and `baseline` runs in `frame`, in one pass."""
    hasher = _RowHasher(frame)
    sampled_hashes = _select_unique_rows(frame, hasher)
    last_fingerprint, baseline_fingerprint = (
        last.fingerprint or Fingerprint(),
        baseline.fingerprint or Fingerprint(),
    )
    known_hashes = np.sort(
        np.array(
            [*last_fingerprint.row_hashes.values(), *baseline_fingerprint.row_hashes.values()],
            np.uint64,
        )
    )
    previous_max_row = (last.watermarks[-1].row or 0) if last.watermarks else 0
    needs_checksum = not sampled_hashes or last_fingerprint.checksum is not None

    def scan_block(block: Block) -> tuple:
        matches, checksums = [], (0, 0)
        if needs_checksum or len(known_hashes):
            hashes = hasher.hash_rows(block)
            is_known = _find_members(hashes, known_hashes)
            matches = list(
                zip(block.rows[is_known].tolist(), hashes[is_known].tolist(), strict=True)
            )
            if needs_checksum:
                terms = hash_row_numbers(hashes ^ hash_row_numbers(block.rows))
                terms *= np.asarray(get_frequencies(block)).astype(np.uint64)
                checksums = int(terms.sum()), int(terms[block.rows <= previous_max_row].sum())
        latest = np.fmax.reduce(layout.get_times(block))
        return [int(block.rows.min()), int(block.rows.max())], [latest], matches, *checksums

    row_bounds, latest_times, matches, checksum, prefix_checksum = frame.fold_blocks(scan_block)
    latest = float(np.fmax.reduce(latest_times))
    current = Watermark(
        run_time=now, time=None if np.isnan(latest) else latest, row=max(row_bounds)
    )
    has_same_prefix = last_fingerprint.checksum == prefix_checksum % 2**HASH_BITS
    shift = (
        0 if has_same_prefix else _find_shift(last_fingerprint.row_hashes, matches, min(row_bounds))
    )
    present_hashes = {row_hash for _, row_hash in matches}
    previous = tuple(
        replace(
            watermark,
            time=watermark.time if last.time_column == layout.time_column else None,
            row=None if shift is None or watermark.row is None else watermark.row + shift,
        )
        for watermark in last.watermarks
    )
    if shift is None and not (previous and _is_later(current.time, previous[-1].time)):
        previous = ()
    return Arrivals(
        current=current,
        previous=previous,
        fingerprint=Fingerprint(
            row_hashes=sampled_hashes,
            checksum=None if sampled_hashes else checksum % 2**HASH_BITS,
        ),
        has_all_previous_rows=has_same_prefix
        or _compute_overlap(last_fingerprint, present_hashes) == 1,
        baseline_overlap=_compute_overlap(baseline_fingerprint, present_hashes),
    )


def _find_members(values: np.ndarray, sorted_members: np.ndarray) -> np.ndarray:
    """`np.isin` would sort `values`, which costs more than hashing them."""
    if not len(sorted_members):
        return np.zeros(len(values), bool)
    return sorted_members.take(np.searchsorted(sorted_members, values), mode="clip") == values


class _RowHasher:
    """Hashes a row's values. The order of levels, of terms and of rows does not matter."""

    def __init__(self, frame: ModelFrame) -> None:
        # A trend's values move with its origin.
        stable = [profile for profile in frame.predictors.values() if profile.column.origin is None]
        stable.sort(key=lambda profile: (not profile.is_continuous, profile.column.name))
        self._level_hashes = {
            profile.column.name: np.array(
                [zlib.crc32(n.encode()) for n in profile.levels], np.uint64
            )
            if profile.is_categorical
            else None
            for profile in (frame.outcome, *stable[:HASHED_PREDICTORS])
        }

    def hash_rows(self, block: Block) -> np.ndarray:
        hashes = np.zeros(len(block), np.uint64)
        for name, level_hashes in self._level_hashes.items():
            if level_hashes is None:
                bits = (block[name] + 0.0).view(np.uint64)
            else:
                bits = level_hashes[block[name]]
            hashes = hash_row_numbers(hashes + (bits ^ (bits >> np.uint64(32))) + np.uint64(1))
        return hashes >> np.uint64(64 - HASH_BITS)


def _select_unique_rows(frame: ModelFrame, hasher: _RowHasher) -> dict[int, int]:
    """Return the hashes of evenly spaced unique rows, or nothing if most rows repeat."""
    block = frame.subsample
    hashes, indices, counts = np.unique(
        hasher.hash_rows(block), return_index=True, return_counts=True
    )
    rows, hashes = block.rows[indices[counts == 1]], hashes[counts == 1]
    if frame.spec.model.frequency or frame.spec.model.trials or 2 * len(rows) < len(block):
        return {}
    selected = np.argsort(rows)[np.linspace(0, len(rows) - 1, FINGERPRINT_ROWS).astype(int)]
    return dict(zip(rows[selected].tolist(), hashes[selected].tolist(), strict=True))


def _find_shift(
    old_hashes: dict[int, int], matches: list[tuple[int, int]], first_row: int
) -> int | None:
    """Return the offset of the old row numbers: 0 after an append, negative for a rolling window.

    A few rows may have been edited. Return None if any has moved relative to the others, as in a
    sorted table, whose last rows are not its newest.
    """
    old_rows = {row_hash: row for row, row_hash in old_hashes.items()}
    shift_counts = Counter(
        row - old_rows[row_hash] for row, row_hash in matches if row_hash in old_rows
    )
    if not shift_counts or (shift := shift_counts.most_common(1)[0][0]) > 0:
        return None
    expected = {
        (row + shift, row_hash) for row, row_hash in old_hashes.items() if row + shift >= first_row
    }
    absent = {row_hash for _, row_hash in expected.difference(matches)}
    if any(row_hash in absent for _, row_hash in matches):
        return None
    return (
        shift if shift_counts[shift] >= max(MIN_MATCHES, MIN_MATCH_SHARE * len(expected)) else None
    )


def _compute_overlap(fingerprint: Fingerprint, present_hashes: set[int]) -> float:
    hashes = fingerprint.row_hashes.values()
    return sum(row_hash in present_hashes for row_hash in hashes) / max(len(hashes), 1)

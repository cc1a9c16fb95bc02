"""The metadata of a stored run, which later runs read without any slow import."""

import json
from dataclasses import asdict, dataclass, field, fields

from plainfit.runner.history.checksums import (
    CHECKSUM_KEY,
    compute_hash,
    decode_record,
    encode_record,
)

# The copy preserves pending deliveries and alerts if the first file is damaged.
MANIFEST_FILES = ("run.json", ".run.json")


@dataclass(frozen=True, kw_only=True)
class Manifest:
    """The field names are the keys of run.json, so they must not change.

    `id` is the name of the run's directory in the history: its sequence number and its time.
    """

    id: str
    title: str = ""
    headline: str = ""
    status: str = ""
    files: list[str] = field(default_factory=list)
    hashes: dict[str, str] = field(default_factory=dict)  # by file name; none in release 0.1.0
    errors: list[str] = field(default_factory=list)  # shareable text, without `Problem.detail`
    render_errors: list[str] = field(default_factory=list)  # those of `errors` that are no model's
    alerts: dict[str, list[str]] = field(default_factory=dict)  # messages, by finding code
    earlier_alerts: list[str] = field(default_factory=list)  # of earlier runs, never raised
    news: list[str] = field(default_factory=list)  # notable changes; they trigger `when: change`
    last_good: dict[str, str] = field(default_factory=dict)  # a run's id, by model and segment
    last_whole: str = ""  # the id of the last run in which nothing failed
    # For each recipient key that must receive this run, the undelivered lines of earlier runs.
    due: dict[str, list[str]] = field(default_factory=dict)

    @property
    def alert_messages(self) -> list[str]:
        return [message for messages in self.alerts.values() for message in messages]

    def has_matching_hash(self, name: str, content: bytes) -> bool:
        """Whether `content` has the hash of the file `name`. True if no hashes were recorded."""
        return not self.hashes or self.hashes.get(name) == compute_hash(content)

    def to_bytes(self) -> bytes:
        return encode_record(asdict(self))

    @classmethod
    def from_bytes(cls, content: bytes) -> "Manifest":
        """Raises ValueError or TypeError if `content` is damaged."""
        stored = json.loads(content)
        if "hashes" in stored or CHECKSUM_KEY in stored:
            stored = decode_record(content)
        return cls(**{spec.name: stored[spec.name] for spec in fields(cls) if spec.name in stored})

"""Hashes that detect damage to stored files."""

import json
from typing import Any

import xxhash

CHECKSUM_KEY = "checksum"


def compute_hash(content: bytes) -> str:
    return xxhash.xxh3_128_hexdigest(content)


def encode_record(record: dict[str, Any]) -> bytes:
    """`record` as JSON, with a checksum of its fields."""
    checksum = compute_hash(json.dumps(record, sort_keys=True).encode())
    return json.dumps(record | {CHECKSUM_KEY: checksum}, indent=1).encode()


def decode_record(content: bytes) -> dict[str, Any]:
    """The inverse of `encode_record`. Raises ValueError if `content` is damaged."""
    record = json.loads(content)
    checksum = record.pop(CHECKSUM_KEY, None) if isinstance(record, dict) else None
    if checksum != compute_hash(json.dumps(record, sort_keys=True).encode()):
        raise ValueError("the checksum does not match the record")
    return record

"""Reads a text file, compressed or not, as blocks of whole lines in UTF-8."""

import bz2
import codecs
import gzip
import lzma
import re
import zipfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np

from plainfit.core.table import TextFile
from plainfit.data import limits
from plainfit.data.note_codes import ReadNote
from plainfit.data.problem_codes import ReadProblem
from plainfit.data.readers.archives import open_text_member
from plainfit.data.request import BLOCK_ROWS, ReadRequest

BLOCK_BYTES = 6 * 2**20
_DECOMPRESSORS: dict[bytes, Callable[..., Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh\d1AY": bz2.open,
    rb"\xfd7zXZ": lzma.open,
}


def read_line_blocks(path: Path, source: str, request: ReadRequest) -> Iterator[bytes]:
    """Each block ends where a line does, and every line end is a line feed.

    The file is in `request.text_files` once the blocks are exhausted.
    """
    remainder, line_count, chunk_sizes = b"", 0, list[int]()
    try:
        for chunk in _transcode_to_utf8(_read_chunks(path, source, request, chunk_sizes), request):
            block = remainder + chunk
            # A carriage return at the very end may be the first half of a Windows line end.
            end = max(block.rfind(b"\n"), block.rfind(b"\r", max(block.rfind(b"\n"), 0), -1)) + 1
            block, remainder = _normalize_line_endings(block[:end]), block[end:]
            if len(block) + len(remainder) > limits.LINE_BYTES:
                _check_line_lengths(block + remainder.rstrip(b"\r"), line_count, source, request)
            line_count += (block_line_count := count_lines(block))
            yield from _split_block(block, block_line_count)
    except (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise request.build_error(
            ReadProblem.DAMAGED_COMPRESSED_FILE(error=error, location=source)
        ) from None
    except (UnicodeError, LookupError):
        encoding_names = request.dataset.encoding or "UTF-8, UTF-16 or Windows-1252"
        raise request.build_error(
            ReadProblem.WRONG_ENCODING(encoding_names=encoding_names, location=source), "encoding"
        ) from None
    # Old programs end a file with Ctrl-Z, and fixed-size ones pad it with zeros.
    remainder = remainder.rstrip(b"\x1a\x00")
    request.text_files[source] = TextFile(source, sum(chunk_sizes), remainder[-1:] not in b"\r")
    if remainder := remainder.rstrip(b"\r"):
        yield remainder + b"\n"


def _check_line_lengths(block: bytes, lines_before: int, source: str, request: ReadRequest) -> None:
    start = 0
    while len(block) - start > limits.LINE_BYTES:
        if (end := block.rfind(b"\n", start, start + limits.LINE_BYTES + 1)) < 0:
            line = lines_before + block.count(b"\n", 0, start) + 1
            raise request.build_error(
                ReadProblem.LINE_TOO_LONG(
                    megabytes=limits.LINE_BYTES // 2**20, location=f"{source}:{line}"
                )
            )
        start = end + 1


def count_lines(block: bytes) -> int:
    return int(np.count_nonzero(np.frombuffer(block, np.uint8) == ord("\n")))


def _split_block(block: bytes, line_count: int) -> Iterator[bytes]:
    """Split `block` into parts of about `BLOCK_ROWS` lines, if it has too many."""
    size, start = len(block) // max(line_count // BLOCK_ROWS, 1), 0
    while start < len(block):
        end = block.find(b"\n", start + size) + 1 or len(block)
        yield block[start:end]
        start = end


def _read_chunks(
    path: Path, source: str, request: ReadRequest, sizes: list[int]
) -> Iterator[bytes]:
    """Appends the length of each chunk to `sizes`."""
    with path.open("rb") as file:
        prefix = file.peek(8)
        stream = next(
            (
                decompress(file)
                for signature, decompress in _DECOMPRESSORS.items()
                if re.match(signature, prefix)
            ),
            file,
        )
        if re.match(rb"PK(\x03\x04|\x05\x06)", prefix):
            stream = open_text_member(file, source, request)
        while chunk := stream.read(BLOCK_BYTES):
            chunk += stream.readline(limits.LINE_BYTES)
            sizes.append(len(chunk))
            yield chunk


def _transcode_to_utf8(chunks: Iterator[bytes], request: ReadRequest) -> Iterator[bytes]:
    """ASCII needs no decoding, so the encoding is detected from the first non-ASCII chunk."""
    encoding, decoder = request.dataset.encoding, None
    for chunk in chunks:
        if decoder is None and (encoding or not chunk.isascii()):
            source_encoding = encoding or _detect_encoding(chunk)
            decoder = codecs.getincrementaldecoder(source_encoding)()
            if source_encoding == "cp1252" and not encoding:
                request.notes.append(ReadNote.ASSUMED_WINDOWS_1252())
        yield decoder.decode(chunk).removeprefix("\ufeff").encode() if decoder else chunk
    if decoder:
        decoder.decode(b"", final=True)


def _detect_encoding(chunk: bytes) -> str:
    from charset_normalizer import from_bytes

    # In UTF-16, a chunk that ends at a line feed may end in half a character.
    aligned = chunk.removesuffix(b"\n") if len(chunk) % 2 else chunk
    # Scoring mistakes UTF-8 for cp1252, so it is minimized: an encoding need only decode cleanly.
    match = from_bytes(
        aligned,
        steps=1,
        chunk_size=1,
        threshold=float("inf"),
        cp_isolation=["utf_8", "utf_16", "cp1252"],
        preemptive_behaviour=False,
    ).best()
    if match is None:
        raise UnicodeError
    return match.encoding


def _normalize_line_endings(block: bytes) -> bytes:
    if b"\r" not in block:
        return block
    block = block.replace(b"\r\n", b"\n")
    # If line feeds predominate, a carriage return is whitespace inside a cell.
    is_cell_content = 10 * block.count(b"\r") < count_lines(block)
    return block.replace(b"\r", b" " if is_cell_content else b"\n")

"""Storing an output directory under a Git ref, and dating a checkout's files by their commits.

Every function runs in the root of a working tree whose remote is `origin`.
"""

import io
import os
import subprocess
import tempfile
from pathlib import Path

from tenacity import Retrying, stop_after_attempt, wait_exponential

from plainfit.core.problems import RunError
from plainfit.runner.scheduling.problem_codes import ScheduleProblem

PUSH_RETRY_SECONDS = 10.0


def run_git(*arguments: str, stdin: bytes = b"", index_file: Path | None = None) -> bytes:
    identity = ["-c", "user.name=plainfit", "-c", "user.email=plainfit@localhost"]
    process = subprocess.run(
        ["git", "--literal-pathspecs", *identity, *arguments],
        input=stdin,
        capture_output=True,
        env=os.environ | ({"GIT_INDEX_FILE": str(index_file)} if index_file else {}),
    )
    if process.returncode:
        raise RunError(
            ScheduleProblem.GIT_FAILED(
                command=arguments[0], message=process.stderr.decode(errors="replace").strip()
            )
        )
    return process.stdout


def restore_snapshot(ref: str) -> bool:
    """Write the files of the remote `ref`; return False if the remote has no such ref."""
    if not run_git("ls-remote", "origin", ref):
        return False
    run_git("fetch", "--no-tags", "origin", ref)
    blob_ids = _list_blobs("FETCH_HEAD")
    # Unlike a checkout, cat-file applies no line-ending conversion or filter from .gitattributes.
    stream = io.BytesIO(run_git("cat-file", "--batch", stdin=b"\n".join(blob_ids.values())))
    for path in blob_ids:
        size = int(stream.readline().split()[2])
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(stream.read(size + 1)[:size])
    # The local ref is the lease for `save_snapshot`, so it is set only after a complete restore.
    run_git("update-ref", ref, "FETCH_HEAD")
    return True


def save_snapshot(ref: str, directory: Path) -> None:
    """Replace the remote `ref` by the files in `directory` that differ from the checkout.

    The commit has no parent, so `history.keep` limits its size. The push is rejected unless the
    remote still has the commit that `restore_snapshot` restored, or has no such ref.
    """
    lease = run_git("for-each-ref", "--format=%(objectname)", ref).decode().strip()
    for path in _list_blobs(lease) if lease else ():
        history = path.parent.parent
        if history.parent.parent == directory and not any(history.glob("*/*")):
            raise RunError(ScheduleProblem.HISTORY_DELETED(history=history, ref=ref))
    changed_names = _split_records(
        run_git("ls-files", "-z", "--others", "--modified", "--", str(directory))
    )
    if names := [name for name in changed_names if Path(os.fsdecode(name)).is_file()]:
        commit = _commit_files(names)
        retrying = Retrying(
            stop=stop_after_attempt(3), wait=wait_exponential(PUSH_RETRY_SECONDS), reraise=True
        )
        retrying(run_git, "push", f"--force-with-lease={ref}:{lease}", "origin", f"{commit}:{ref}")


def restore_file_times() -> None:
    """Set each tracked file's mtime to the author time of the commit that gave it its content.

    A rename, a mode change, a merge and a rebase leave the time unchanged.
    """
    if run_git("rev-parse", "--is-shallow-repository").strip() == b"true":
        raise RunError(ScheduleProblem.SHALLOW_CHECKOUT())
    options = ["--reverse", "--topo-order", "--diff-merges=first-parent", "--format=%at %P"]
    changes = run_git("log", *options, "-z", "--raw", "--no-abbrev", "-M100%")
    records = iter(_split_records(changes))
    times: dict[tuple[Path, bytes], int] = {}  # by path and blob id
    author_time, is_merge = 0, False
    for record in records:
        fields = record.split()
        if not fields[0].startswith(b":"):
            author_time, is_merge = int(fields[0]), len(fields) > 2
            continue
        _, _, old_blob, new_blob, status = fields
        old_path = Path(os.fsdecode(next(records)))
        new_path = Path(os.fsdecode(next(records))) if status.startswith(b"R") else old_path
        if old_blob == new_blob:
            times[new_path, new_blob] = times.get((old_path, old_blob), author_time)
        elif not (is_merge and (new_path, new_blob) in times):
            times[new_path, new_blob] = author_time
    for path, blob_id in _list_blobs("HEAD").items():
        if path.is_file() and not path.is_symlink():
            os.utime(path, (times[path, blob_id],) * 2)


def _commit_files(names: list[bytes]) -> str:
    paths = b"".join(b"./%s\n" % name for name in names)
    blob_ids = run_git("hash-object", "-w", "--no-filters", "--stdin-paths", stdin=paths).split()
    entries = b"".join(b"100644 %s\t%s\0" % entry for entry in zip(blob_ids, names, strict=True))
    with tempfile.TemporaryDirectory() as temporary_directory:
        index_file = Path(temporary_directory, "index")
        run_git("update-index", "-z", "--index-info", stdin=entries, index_file=index_file)
        tree = run_git("write-tree", index_file=index_file).decode().strip()
    return run_git("commit-tree", "-m", "Store plainfit's output", tree).decode().strip()


def _list_blobs(commit: str) -> dict[Path, bytes]:
    entries = (
        record.split(b"\t", 1) for record in _split_records(run_git("ls-tree", "-rz", commit))
    )
    return {Path(os.fsdecode(name)): header.split()[2] for header, name in entries}


def _split_records(output: bytes) -> list[bytes]:
    return output.split(b"\0")[:-1]

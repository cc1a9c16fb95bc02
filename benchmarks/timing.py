"""Measure the wall time of a process, and the peak memory of it and its children."""

import compileall
import os
import subprocess
import sys
import sysconfig
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import psutil

import plainfit

PLAINFIT = Path(sysconfig.get_path("scripts"), "plainfit")


@dataclass(frozen=True)
class Timing:
    """If `timed_out`, the process was killed and `seconds` is a lower bound."""

    seconds: float
    megabytes: float
    timed_out: bool = False

    def __str__(self) -> str:
        return f"{'>' if self.timed_out else ' '}{self.seconds:7.2f} s {self.megabytes:6,.0f} MB"


def compile_bytecode() -> None:
    for directory in (sysconfig.get_path("purelib"), Path(plainfit.__file__).parent):
        compileall.compile_dir(directory, quiet=2, workers=0)


def build_python_command(*arguments: object) -> list[object]:
    return [sys.executable, *arguments]


def build_run_command(directory: Path, *arguments: object) -> list[object]:
    return [PLAINFIT, "run", *arguments, "--out", directory / "outputs"]


def time_command(command: list[object], timeout: float | None = None) -> Timing:
    with tempfile.TemporaryFile() as errors:
        started = time.perf_counter()
        process = psutil.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=errors)
        ended, rss_samples = threading.Event(), [0]
        monitor = threading.Thread(
            target=_monitor_process, args=(process, ended, rss_samples, timeout)
        )
        monitor.start()
        _, status, _ = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - started
        ended.set()
        monitor.join()
        timed_out = timeout is not None and seconds > timeout
        if status and not timed_out:
            errors.seek(0)
            raise SystemExit(f"{command} failed:\n{errors.read().decode()[-2000:]}")
    return Timing(seconds, max(rss_samples) / 1e6, timed_out)


def _monitor_process(
    process: psutil.Popen, ended: threading.Event, rss_samples: list, timeout: float | None
) -> None:
    started = time.perf_counter()
    while not ended.wait(0.1):
        with suppress(psutil.Error):
            processes = [process, *process.children(recursive=True)]
            rss_samples.append(sum(member.memory_info().rss for member in processes))
            if timeout and time.perf_counter() - started > timeout:
                process.kill()


def time_best_of(repeat_count: int, *commands: list[object]) -> list[Timing]:
    """Return each command's fastest run. Runs are interleaved, so load affects all equally."""
    rounds = [[time_command(command) for command in commands] for _ in range(repeat_count)]
    return [
        min(timings, key=lambda timing: timing.seconds) for timings in zip(*rounds, strict=True)
    ]


def find_fastest(
    commands: dict[str, list[object]], timeout: float | None = None
) -> tuple[str, Timing]:
    """Return the fastest of `commands`. Each one's time is the timeout of the next."""
    timings = {}
    for name, command in commands.items():
        timings[name] = time_command(command, timeout)
        timeout = timings[name].seconds
    return min(timings.items(), key=lambda item: (item[1].timed_out, item[1].seconds))


def time_with_two_workers(commands: list[list[object]]) -> Timing:
    started = time.perf_counter()
    with ThreadPoolExecutor(2) as pool:
        timings = list(pool.map(time_command, commands))
    return Timing(time.perf_counter() - started, 2 * max(timing.megabytes for timing in timings))


def print_comparison(
    label: str, timing: Timing, rival: str, baseline: Timing, target: float | None = None
) -> None:
    ratio = baseline.seconds / timing.seconds
    verdict = "" if target is None else f"  target {target:g}×: " + _format_verdict(ratio >= target)
    sign = ">" if baseline.timed_out else " "
    print(f"{label:40}{timing}   {rival:22}{baseline}  {sign}{ratio:5.1f}×{verdict}", flush=True)


def _format_verdict(is_met: bool) -> str:
    return "met" if is_met else "MISSED"

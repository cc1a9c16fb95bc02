"""Time plainfit beside its rivals, as whole processes: run.py [PART...] [--only FEATURE...]

headline: the goals, against the scripts in --rivals. features: each one, small and large, through
the command and the Python API. rows and width: how time and memory grow. sources: each reader.
"""

import argparse
import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path

from tables import list_predictor_names, write_config, write_table
from timing import (
    PLAINFIT,
    build_python_command,
    build_run_command,
    compile_bytecode,
    find_fastest,
    print_comparison,
    time_best_of,
    time_command,
    time_with_two_workers,
)

BENCHMARK_DIRECTORY = Path(__file__).parent
ENGINES = ("pyfixest", "statsmodels")
VARIANTS = ["raw", "centered", "z_predictors", "linear_log", "quadratic"]
# A baseline's timeout, as a multiple of plainfit's time.
TIMEOUT_FACTOR = 6
# Each feature's outcome, config keys, extra variant, and the engines that support it.
FEATURES: dict[str, tuple[str, dict, str, tuple[str, ...]]] = {
    "cluster": ("y", {"errors": {"cluster": "firm"}}, "", ENGINES),
    "hac": ("y", {"errors": {"hac": 4}}, "", ENGINES),
    "weights": ("y", {"weights": "size"}, "", ENGINES),
    "within": ("y", {"panel": ["firm"]}, "within", ENGINES[:1]),
    "within_two_way": ("y", {"panel": ["firm", "month"]}, "within", ENGINES[:1]),
    "ridge": ("y", {}, "ridge", ENGINES[1:]),
    "pcr": ("y", {}, "pcr", ENGINES[1:]),
    "bayes": ("y", {}, "bayes", ENGINES[1:]),
    "probit": ("event", {"family": "probit"}, "", ENGINES),
    "poisson": ("visits", {"family": "poisson"}, "", ENGINES),
    "negative_binomial": ("visits", {"family": "negative_binomial"}, "", ENGINES[1:]),
    "ordinal": ("rating", {"family": "ordinal"}, "", ENGINES[1:]),
    "multinomial": ("rating", {"family": "multinomial"}, "", ENGINES[1:]),
    "5_segments": ("y", {"by": "year"}, "", ENGINES),
    "60_segments": ("y", {"by": "month"}, "", ENGINES),
    "predict": ("y", {}, "", ENGINES[1:]),
}
API_SCRIPT = "import sys, plainfit; plainfit.run(sys.argv[1]).coefficients"


def build_formula(outcome: str, width: int, *extra_terms: str) -> str:
    return f"{outcome} ~ {' + '.join([*list_predictor_names(width), *extra_terms])}"


def benchmark_goals(directory: Path, options: argparse.Namespace) -> None:
    peer = options.rivals / "peer_python.py"
    if not peer.exists():
        print(f"Skipped: there is no {peer}.")
        return
    big, small = directory / "big.csv", directory / "small.csv"
    for row_count, path in ((1_000_000, big), (500, small)):
        time_command(
            build_python_command(options.rivals / "make_data.py", row_count, path, options.seed)
        )
    run_big, run_small = (
        build_run_command(directory, item.with_suffix(".yaml")) for item in (big, small)
    )

    engine, _ = find_fastest({item: build_python_command(peer, big, item) for item in ENGINES})
    json_only, full_report, baseline = time_best_of(
        options.turns,
        [*run_big, "--force", "--formats=json"],
        [*run_big, "--force"],
        build_python_command(peer, big, engine),
    )
    print_comparison("1,000,000 rows, numbers", json_only, engine, baseline, 5)
    print_comparison("1,000,000 rows, HTML and PDF", full_report, engine, baseline, 3)
    print_comparison(
        "1,000,000 rows, unchanged",
        *time_best_of(options.turns, run_big),
        "first run",
        full_report,
        10,
    )

    script = build_python_command(peer, small, "statsmodels")
    timing, baseline = time_best_of(
        options.turns, [*run_small, "--force"], [*script, directory / "peer.pdf"]
    )
    print_comparison("500 rows, HTML and PDF", timing, "script with PDF", baseline, 2)
    check = [PLAINFIT, "check", small.with_suffix(".yaml")]
    help_timing, check_timing, import_timing = time_best_of(
        5, [PLAINFIT, "--help"], check, build_python_command("-c", "import pandas")
    )
    print_comparison("--help", help_timing, "import pandas", import_timing, 1)
    print_comparison("check", check_timing, "import pandas", import_timing, 0.5)

    copies = [directory / f"small{i}.yaml" for i in range(options.configs)]
    for copy in copies:
        shutil.copy(small.with_suffix(".yaml"), copy)
    timing = time_command(build_run_command(directory, *copies))
    baseline = time_with_two_workers([[*script, item.with_suffix(".pdf")] for item in copies])
    print_comparison(f"{len(copies)} small configs", timing, "script, two at a time", baseline, 3)


def benchmark_features(directory: Path, options: argparse.Namespace) -> None:
    sizes = (1_000, 100_000, 1_000_000)
    tables = {
        n: write_table(directory / f"t{n}.csv", n, options.width, options.seed) for n in sizes
    }
    for feature in options.only:
        large = 100_000 if FEATURES[feature][0] == "rating" else 1_000_000
        # Sixty segments of a thousand rows would be too small to fit.
        small = 100_000 if feature == "60_segments" else 1_000
        for row_count in (small, large):
            _benchmark_feature(
                directory,
                feature,
                tables[row_count],
                row_count,
                options.width,
                2 if row_count == large else None,
            )


def _benchmark_feature(
    directory: Path, feature: str, table: Path, row_count: int, width: int, target: float | None
) -> None:
    outcome, keys, extra_variant, engines = FEATURES[feature]
    variants = ["raw"] if feature == "predict" else [*VARIANTS, *filter(None, [extra_variant])]
    model = {"formula": build_formula(outcome, width, "region"), "variants": variants, **keys}
    config = write_config(table, {"m": model})
    command = build_run_command(directory, config, "--force", "--formats=json")
    timing = time_command(command)
    if feature == "predict":
        command = [PLAINFIT, "predict", config, "--model=m", "--data", table]
        timing = time_command([*command, "--out", directory / "outputs"])
    rivals = {
        engine: build_python_command(
            BENCHMARK_DIRECTORY / "rival.py", table, feature, engine, *variants
        )
        for engine in engines
    }
    rival = find_fastest(rivals, TIMEOUT_FACTOR * timing.seconds)
    print_comparison(f"{feature}, {row_count:,} rows", timing, *rival, target)
    if feature != "predict":
        print_comparison(
            "  through the Python API",
            time_command(build_python_command("-c", API_SCRIPT, config)),
            *rival,
        )


def benchmark_rows(directory: Path, options: argparse.Namespace) -> None:
    families = {"linear": "y", "logistic": "event", "probit": "event", "poisson": "visits"}
    for suffix, max_size in (("csv", 10_000_000), ("parquet", 30_000_000)):
        for count in (max_size // 10, max_size):
            table = write_table(directory / f"rows.{suffix}", count, options.width, options.seed)
            for family, outcome in families.items():
                model = {
                    "formula": build_formula(outcome, options.width, "region"),
                    "family": family,
                }
                config = write_config(table, {"m": model})
                timing = time_command(
                    build_run_command(directory, config, "--force", "--formats=json")
                )
                print(f"{f'{family}, {count:,} rows of {suffix}':40}{timing}", flush=True)
            table.unlink()


def benchmark_width(directory: Path, options: argparse.Namespace) -> None:
    """Time each case on 200,000 rows, with HTML and PDF, at a tenth of its size and in full."""
    base_model = {"formula": build_formula("y", 5)}
    cases = {
        "predictors": (200, lambda n: {"m": {"formula": build_formula("y", n)}}),
        "levels": (500, lambda n: {"m": {"formula": build_formula("y", 5, "C(firm)")}}),
        "clusters": (100_000, lambda n: {"m": base_model | {"errors": {"cluster": "firm"}}}),
        "segments": (200, lambda n: {"m": base_model | {"by": "firm"}}),
        "models": (50, lambda n: {f"m{i}": dict(base_model) for i in range(n)}),
    }
    for case, (max_size, models) in cases.items():
        for size in (max_size // 10, max_size):
            columns = size if case == "predictors" else 5
            table = write_table(directory / f"{case}.parquet", 200_000, columns, options.seed, size)
            timing = time_command(
                build_run_command(directory, write_config(table, models(size), f"{case}{size}"))
            )
            print(f"{f'{size:,} {case}':40}{timing}", flush=True)


def benchmark_sources(directory: Path, options: argparse.Namespace) -> None:
    subprocess.run(build_python_command(BENCHMARK_DIRECTORY / "sources.py"), check=True)


PARTS = {
    "headline": benchmark_goals,
    "features": benchmark_features,
    "rows": benchmark_rows,
    "width": benchmark_width,
    "sources": benchmark_sources,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=list(PARTS), help=", ".join(PARTS))
    parser.add_argument("--only", nargs="+", choices=FEATURES, default=list(FEATURES))
    parser.add_argument(
        "--rivals", type=Path, default=BENCHMARK_DIRECTORY.parents[1] / "shared" / "bench"
    )
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--width", type=int, default=12, help="predictors, beyond the headline")
    parser.add_argument("--turns", type=int, default=3, help="the best of these counts")
    parser.add_argument("--configs", type=int, default=50, help="in the batch")
    parser.add_argument("--keep", type=Path, metavar="DIR", help="for the tables and reports")
    options = parser.parse_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part: {', '.join(unknown)}")
    compile_bytecode()
    print(f"Python {platform.python_version()}, {platform.machine()}, {os.cpu_count()} cores")
    with tempfile.TemporaryDirectory() as temporary_directory:
        for part in options.parts:
            directory = (options.keep or Path(temporary_directory)) / part
            directory.mkdir(parents=True, exist_ok=True)
            print(f"\n{part}", flush=True)
            PARTS[part](directory, options)


if __name__ == "__main__":
    main()

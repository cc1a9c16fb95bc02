"""Measure the CPU time and the bytes that the calculator adds to the HTML and the workbook.

python benchmarks/calculator.py
"""

import time
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd

from plainfit.config.loader import load_config_mapping
from plainfit.renderers.context import RenderContext
from plainfit.renderers.registry import OUTPUT_FORMATS
from plainfit.runner.build_outputs import build_outputs

# Each is (rows, columns, segments).
SIZES = [(500, 8, 1), (1_000_000, 8, 1), (20_000, 100, 1), (20_000, 8, 60), (20_000, 18, 60)]
REPEAT_COUNT = 3


def build_context(row_count: int, column_count: int, segment_count: int) -> RenderContext:
    rng = np.random.default_rng(0)
    names = [f"x{index}" for index in range(column_count - 1)]
    frame = pd.DataFrame(rng.normal(size=(row_count, len(names))), columns=names)
    frame["y"] = frame.sum(axis=1) + rng.normal(size=row_count)
    frame["segment"] = [f"s{index % segment_count}" for index in range(row_count)]
    model = {"formula": f"y ~ {' + '.join(names)}", "variants": ["raw"]}
    model |= {"by": "segment"} if segment_count > 1 else {}
    mapping = {"datasets": {"d": {}}, "models": {"m": model}}
    loaded_config = load_config_mapping(mapping, Path.cwd(), frame_names=["d"])
    outputs = build_outputs(loaded_config, datetime.now(UTC), with_plots=True, frames={"d": frame})
    return outputs.render_context


def measure_format(name: str, context: RenderContext) -> tuple[float, int]:
    """Return the least CPU seconds, and the size. The first repeat draws the charts."""
    durations = []
    for _ in range(REPEAT_COUNT):
        start = time.process_time()
        (content,) = OUTPUT_FORMATS[name].render_files(context).values()
        durations.append(time.process_time() - start)
    return min(durations), len(content)


def main() -> None:
    print("| Rows | Columns | Segments | HTML | Workbook |\n|---|---|---|---|---|")
    for size in SIZES:
        context = build_context(*size)
        baseline = replace(context, build_calculators=lambda is_shared: ())
        cells = [f"{count:,}" for count in size]
        for name in ("html", "xlsx"):
            seconds, byte_count = np.subtract(
                measure_format(name, context), measure_format(name, baseline)
            )
            cells.append(f"{seconds:.2f} s, {byte_count / 1000:.0f} kB")
        print(f"| {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()

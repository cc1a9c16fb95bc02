"""Detection of stale or truncated data files."""

from datetime import timedelta, timezone

import numpy as np
import pandas as pd
import pytest

from support import NOW, analyze_all_segments, run_cli


def generate_table(row_count=40):
    rng = np.random.default_rng(0)
    x = rng.normal(size=row_count).round(2)
    return pd.DataFrame({"x": x, "y": (1_100 + 20 * x + rng.normal(0, 9, row_count)).round()})


@pytest.mark.parametrize("offset_hours", [-8, 9])
@pytest.mark.parametrize(("age_hours", "status"), [(2, "ok"), (4, "failed")])
def test_max_age_respects_the_time_zone_of_the_time_column(offset_hours, age_hours, status):
    end = (NOW - timedelta(hours=age_hours)).astimezone(timezone(timedelta(hours=offset_hours)))
    times = [timestamp.isoformat() for timestamp in pd.date_range(end=end, periods=40)]
    dataset = {"time": "sent", "checks": {"max_age": "3h"}}
    results = analyze_all_segments(generate_table().assign(sent=times), "y ~ x", dataset=dataset)
    assert (results.models[0].status, results.datasets[0].latest) == (status, end)


@pytest.mark.parametrize(("line_end", "is_flagged"), [("\n", True), ("", False)])
def test_truncated_file_without_final_newline_raises_drift(tmp_path, line_end, is_flagged):
    config = tmp_path / "feed.yaml"
    config.write_text("datasets: {d: {path: feed.csv}}\nmodels: {m: {formula: y ~ x}}\n")
    text = generate_table(400).to_csv(index=False, lineterminator="\n").rstrip()
    for content in (text + line_end, text[:-2]):
        (tmp_path / "feed.csv").write_text(content)
        run_cli("run", "feed.yaml", "--formats", "md", cwd=tmp_path)
    summary = (tmp_path / "outputs/feed/summary.md").read_text(encoding="utf-8")
    assert ("The data may be incomplete: feed.csv" in summary) == is_flagged

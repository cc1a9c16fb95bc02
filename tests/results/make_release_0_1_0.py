"""The script that made `runner/release_0_1_0.tar.xz`. Never regenerate that archive.

It imports release 0.1.0 (commit 4d4a5d9), so it does not run against the current code:

    PYTHONPATH=RELEASE_CHECKOUT/pipeline python make_release_0_1_0.py ARCHIVE

The archive holds two configs, their synthetic data, and their shared output directory:

- `homes`, one model. Night 1 has drift.
- `shops`, every family and option. Night 1 has a new level, and night 2 has drift. The model
  `failed` succeeds only on night 0. `predictions/` has the output of `predict` on `new_shops.csv`.

The last run of each was delivered to `share`, and its delivery to `archive` is pending.
Stored absolute paths are rewritten to start with `/project`.
"""

import sys
import tarfile
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import yaml
from plainfit.batch.index import update_index
from plainfit.batch.job import Job
from plainfit.batch.outcome import Options
from plainfit.batch.stored import predict_from_last_run

SHOP_MODELS = {
    "linear": {"formula": "sales ~ size + staff + age + region", "variants": "all"},
    "curved": {"formula": "rating ~ age + age^2 + size * parking", "matters": "5%"},
    "nested": {"formula": "sales ~ size", "errors": "HC3", "weights": "days"},
    "logistic": {"formula": "profitable ~ size + parking", "errors": "classical"},
    "probit": {"formula": "profitable ~ size", "family": "probit"},
    "poisson": {"formula": "returns ~ size", "family": "poisson", "exposure": "days"},
    "negative_binomial": {"formula": "returns ~ size", "family": "negative_binomial"},
    "ordinal": {"formula": "grade ~ size", "family": "ordinal"},
    "multinomial": {"formula": "grade ~ size", "family": "multinomial"},
    "segments": {"formula": "sales ~ size", "by": "parking"},
    "panel": {"formula": "sales ~ size", "panel": "chain", "variants": ["raw", "within"]},
    "cluster": {"formula": "log(sales) ~ size", "errors": {"cluster": "chain"}},
    "hac": {"formula": "sales ~ size", "errors": {"hac": 3}},
    "failed": {"formula": "sales ~ rent"},
}
SHOP_DATASET = {"time": "opened", "variables": {"grade": {"levels": ["low", "medium", "high"]}}}
HOME_MODELS = {"price": {"formula": "price ~ lot + age + area"}}
HOME_DATASET = {
    "noun": ["home", "homes"],
    "variables": {
        "price": {"label": "price", "unit": "$"},
        "lot": {"label": "lot size", "unit": "sq ft"},
        "age": {"label": "age", "unit": "years"},
        "area": {"label": "area"},
    },
}


def generate_homes(slope: float, row_count: int = 300) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    lot, age = rng.uniform(2000, 8000, row_count).round(), rng.uniform(0, 60, row_count).round()
    area = rng.choice(["north", "south", "west"], row_count)
    signal = slope * (lot - 5000) - 300 * age + 8000 * (area == "south")
    price = (200_000 + signal + rng.normal(0, 20_000, row_count)).round()
    return pd.DataFrame({"lot": lot, "age": age, "area": area, "price": price})


def generate_shops(night: int, row_count: int = 240) -> pd.DataFrame:
    rng = np.random.default_rng(1)
    size, age = rng.uniform(20, 100, row_count), rng.uniform(1, 40, row_count)
    noise, chain = rng.normal(size=(6, row_count)), rng.integers(30, size=row_count)
    staff, days = size / 5 + 2 * noise[0] + 5, rng.integers(20, 31, row_count)
    parking = rng.choice(["no", "yes"], row_count)
    region = rng.choice(["north", "south", "east", "west"], row_count)
    sales = 500 + (12 if night == 2 else 6) * size - 10 * staff + 30 * (region == "south")
    rating = 50 - (age - 20) ** 2 / 20 + size * (parking == "yes") / 5 + 3 * noise[2]
    columns = {
        "opened": pd.date_range("2024-01-01", periods=row_count).date,
        "chain": [f"chain {number}" for number in chain],
        "region": np.where(region == "west", "west" if night else "north", region),
        "parking": parking,
        "size": size,
        "age": age + 20 * (night == 2),
        "staff": staff,
        "days": days,
        "sales": sales + 20 * rng.normal(size=30)[chain] + 30 * noise[1],
        "rating": rating,
        "profitable": np.where(size / 30 + noise[3] > 2, "yes", "no"),
        "grade": pd.cut(size / 30 + noise[4], [-9, 1.5, 2.5, 9], labels=["low", "medium", "high"]),
        "returns": rng.poisson(days * size / 300 * rng.gamma(3, 1 / 3, row_count)),
        "rent": np.nan if night else 50 + 5 * noise[5],
    }
    return pd.DataFrame(columns).round(1)


def run_nights(root: Path, name: str, keys: dict, tables: list[pd.DataFrame]) -> None:
    config_path, options = root / f"{name}.yaml", Options(root / "outputs", ("json", "md"))
    config = {
        "title": keys["title"],
        "datasets": {name: {"path": f"{name}.csv"} | keys["dataset"]},
        "models": {key: {"variants": ["raw"]} | model for key, model in keys["models"].items()},
        "alerts": ["drift"],
        "deliver": {
            key: {"folder": key, "when": ["always", "failure"]} for key in ("share", "archive")
        },
    }
    config_path.write_text(yaml.safe_dump(config, sort_keys=False))
    (root / "archive").touch()  # a file at the destination makes the delivery fail
    for night, table in enumerate(tables):
        table.to_csv(root / f"{name}.csv", index=False)
        now = datetime(2025, 3, 1 + night, 2, tzinfo=UTC)
        outcome = Job(config_path, options, now=now).run()
        update_index(Options(options.output_root, ("html",)), [outcome])
    (root / "archive").unlink()


def write_predictions(root: Path) -> None:
    data_path = root / "new_shops.csv"
    generate_shops(night=2).tail(8).to_csv(data_path, index=False)
    (root / "predictions").mkdir()
    cases = [(model, "raw") for model in SHOP_MODELS if model != "failed"]
    cases += [("linear", name) for name in ("log_log", "quadratic", "ridge", "pcr", "bayes")]
    for model, variant in cases:
        with (root / f"predictions/{model}-{variant}.csv").open("w") as out:
            config_path = root / "shops.yaml"
            predict_from_last_run(config_path, root / "outputs", model, variant, data_path, out)


def write_archive(root: Path, archive_path: str) -> None:
    with tarfile.open(archive_path, "w:xz") as archive:
        for path in sorted(path for path in root.rglob("*") if path.is_file()):
            path.write_bytes(path.read_bytes().replace(bytes(root), b"/project"))
            member = tarfile.TarInfo(path.relative_to(root).as_posix())
            member.size = path.stat().st_size
            with path.open("rb") as file:
                archive.addfile(member, file)


def main() -> None:
    with TemporaryDirectory() as directory:
        root = Path(directory).resolve()
        keys = {"title": "Home prices", "dataset": HOME_DATASET, "models": HOME_MODELS}
        run_nights(root, "homes", keys, [generate_homes(slope) for slope in (10, 30)])
        keys = {"title": "Shops", "dataset": SHOP_DATASET, "models": SHOP_MODELS}
        run_nights(root, "shops", keys, [generate_shops(night) for night in range(3)])
        write_predictions(root)
        write_archive(root, sys.argv[1])


if __name__ == "__main__":
    main()

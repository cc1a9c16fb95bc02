"""Config encodings, whitespace, anchors and size limits."""

import subprocess
import sys
import time

import pytest

CONFIG = """\
title: Café prices
datasets:
  d:
    path: d.csv
    encoding: cp1252
models:
  m:
    formula: y ~ x
    variants:
      - raw
"""
FORMS = {
    "bom": CONFIG.encode("utf-8-sig"),
    "utf-16": CONFIG.encode("utf-16"),
    "utf-16 big-endian": ("\ufeff" + CONFIG).encode("utf-16-be"),
    "cp1252": CONFIG.encode("cp1252"),
    "crlf": CONFIG.replace("\n", "\r\n"),
    "cr": CONFIG.replace("\n", "\r"),
    "no last newline": CONFIG.rstrip(),
    "trailing tabs": CONFIG.replace("\n", " \t\n"),
    "tab after colon": CONFIG.replace(": ", ":\t"),
    "tab indents": CONFIG.replace("  ", "\t"),
    "no-break indents": CONFIG.replace("  ", "\xa0 "),
    "no-break after colon": CONFIG.replace(": ", ":\xa0").replace("- ", "-\xa0"),
    "markdown fence": f"```yaml\n{CONFIG}```\n",
    "document marks": f"---\n{CONFIG}---\n",
    "folded formula": CONFIG.replace("y ~ x", ">\n      y ~\n      x"),
}


@pytest.mark.parametrize("form", FORMS)
def test_encoding_and_whitespace_do_not_change_config(load_text, form):
    config = load_text(FORMS[form]).config
    assert config.models["m"].formula.split() == ["y", "~", "x"]
    assert config == load_text(CONFIG).config
    assert config.title == "Café prices"


@pytest.mark.parametrize("title", ["€", "σ", "→", "m²", "价格", "Größe – “£”", "😀"])
def test_sparse_non_ascii_text_is_decoded_as_utf8(load_text, title):
    assert load_text(CONFIG.replace("Café prices", title)).config.title == title


def test_anchors_and_merge_keys_are_resolved(load_text):
    loaded = load_text("""
datasets: {d: {path: d.csv}}
models:
  a: &a {formula: y ~ x, errors: HC1, variants: &few [raw]}
  b: &b {formula: y ~ z, errors: HC3, by: g}
  c: {formula: y ~ w, <<: [*a, *b], variants: *few}
""")
    merged = loaded.config.models["c"]
    assert (merged.formula, merged.errors.kind, merged.by) == ("y ~ w", "HC1", "g")
    assert merged.variants == ("raw",)


def test_problem_under_anchor_is_reported_once(get_error):
    text = "datasets: {d: {path: d.csv}}\nmodels:\n  a: &a {formula: y ~}\n  b: *a\n"
    assert get_error(text).splitlines()[::2] == ["c.yaml:3: the formula has no predictors."]


def build_alias_expansion(first, template):
    rest = (f"a{i}: &a{i} " + template % ", ".join([f"*a{i - 1}"] * 9) for i in range(1, 12))
    return "\n".join([f"a0: &a0 {first}", *rest])


OVERSIZED_CONFIGS = {
    "bytes": ("#" * 1_000_001, "larger than 1,000,000 bytes"),
    "values": (f"a: [{'1,' * 400_000}]", "more than 20,000 values"),
    "aliases": (build_alias_expansion("[x]", "[%s]"), "more than 20,000 values"),
    "merges": (build_alias_expansion("{}", "{<<: [%s]}"), "more than 20,000 values"),
    "long aliases": (build_alias_expansion("x" * 100_000, "[%s]"), "1,000,000 characters"),
    "brackets": ("a: " + "[" * 500_000, "more than 20 levels"),
    "recursive alias": ("a: &a [*a]", "more than 20 levels"),
    "recursive merge": ("a: &a {<<: *a}", "more than 20 levels"),
    "problems": ("".join(f"key{i}: a\n" for i in range(5000)), "more mistakes than the 100"),
}


@pytest.mark.parametrize("kind", OVERSIZED_CONFIGS)
def test_oversized_config_is_rejected_quickly(get_error, kind):
    text, expected = OVERSIZED_CONFIGS[kind]
    start = time.process_time()
    assert expected in get_error(text)
    assert time.process_time() - start < 3


def test_loader_imports_no_slow_modules():
    slow_modules = [
        "pandas",
        "pyarrow",
        "scipy.linalg",
        "scipy.special",
        "scipy.stats",
        "matplotlib",
    ]
    code = (
        "import sys, plainfit.config.loader; "
        f"sys.exit(str(sys.modules.keys() & {slow_modules} or '') or 0)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)

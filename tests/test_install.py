"""The wheel, the declared dependencies, and what differs between operating systems."""

import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from ctypes.macholib import dyld
from pathlib import Path, PureWindowsPath

import pytest
from packaging.requirements import Requirement

from plainfit.config.loader import load_config
from plainfit.core.problems import ConfigError, RunError
from plainfit.renderers.pdf import conversion as pdf
from renderers.inspection import read_pages

CHECKOUT = Path(__file__).parents[1]


def run_command(*command, **options):
    process = subprocess.run(command, capture_output=True, text=True, **options)
    assert process.returncode == 0, process.stderr
    return process.stdout


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    directory = tmp_path_factory.mktemp("wheel")
    run_command(
        sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", directory, cwd=CHECKOUT
    )
    (wheel_path,) = directory.glob("*.whl")
    return wheel_path


def test_wheel_contains_exactly_modules_templates_and_fonts(wheel):
    members = {name for name in zipfile.ZipFile(wheel).namelist() if ".dist-info/" not in name}
    source = CHECKOUT / "pipeline"
    modules = {path.relative_to(source).as_posix() for path in source.rglob("*.py")}
    templates = {
        f"plainfit/{path.relative_to(CHECKOUT).as_posix()}"
        for path in (CHECKOUT / "templates").rglob("*.*")
    }
    assert members == modules | templates | {"plainfit/py.typed"}
    assert {".ttf", ".css", ".html"} <= {Path(name).suffix for name in members}


def test_installed_command_writes_example_pdf(wheel, tmp_path):
    site = tmp_path / "site"
    run_command(
        sys.executable,
        "-m",
        "pip",
        "install",
        "--no-deps",
        "--no-index",
        "--no-compile",
        "--target",
        site,
        wheel,
    )
    shutil.copytree(CHECKOUT / "configs", tmp_path / "configs")
    # The dependencies are this environment's, but the wheel's package comes first on the path.
    options = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    script = "from plainfit.document.assets import TEMPLATE_DIRECTORY as path; print(path)"
    assert Path(run_command(sys.executable, "-c", script, **options).strip()).is_relative_to(site)
    run_command(site / "bin" / "plainfit", "run", "configs/fuel_economy.yaml", **options)
    first, *others = read_pages(tmp_path / "outputs" / "fuel_economy" / "report.pdf")
    assert others and "fuel economy" in first.body
    assert "Source" in first.letters[0]["fontname"]


def test_runtime_dependencies_have_bounds():
    project = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
    extras = [project["optional-dependencies"][name] for name in ("stats", "postgres", "cluster")]
    operators = {
        requirement.name: {specifier.operator for specifier in requirement.specifier}
        for group in (project["dependencies"], *extras)
        for requirement in map(Requirement, group)
    }
    assert [name for name in operators if ">=" not in operators[name]] == []
    assert "<" in operators["weasyprint"]


def test_weasyprint_calls_the_private_hook(monkeypatch):
    page_class, calls = pdf._get_page_class(), []
    hook = page_class._ua_stylesheets
    monkeypatch.setattr(page_class, "_ua_stylesheets", lambda *_: calls.append(True) or hook())
    assert pdf.render_pdf("<p>text</p>").startswith(b"%PDF") and calls


@pytest.mark.parametrize("platform", ["linux", "darwin", "win32"])
def test_pango_advice_is_for_the_current_platform(platform, tmp_path, monkeypatch):
    (tmp_path / "weasyprint.py").write_text("raise OSError('cannot load /usr/lib/libpango')")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "weasyprint", raising=False)
    monkeypatch.setenv("DYLD_FALLBACK_LIBRARY_PATH", "/custom")
    with monkeypatch.context() as patch, pytest.raises(RunError) as raised:
        patch.setattr(sys, "platform", platform)
        pdf.render_pdf("")
    shared_text = raised.value.problems[0].format_shared()
    commands = {"linux": "apt install", "darwin": "brew install", "win32": "ucrt-x86_64-pango"}
    assert [name for name, command in commands.items() if command in shared_text] == [platform]
    assert "/usr/lib" in str(raised.value) and "/usr/lib" not in shared_text
    # The search that cffi falls back to on macOS.
    candidates = list(dyld.dyld_default_search("libpango.dylib"))
    assert "/custom/libpango.dylib" in candidates
    assert ("/opt/homebrew/lib/libpango.dylib" in candidates) == (platform == "darwin")


def load_paths(directory, value):
    """Load a config that has the YAML scalar `value` in every key that takes a path."""
    (directory / "paths.yaml").write_text(
        f"datasets:\n  d:\n    path: {value}\nmodels: {{m: {{formula: y ~ x}}}}\n"
        f"report:\n  logo: {value}\n  templates: {value}\ndeliver:\n  copy:\n    folder: {value}\n"
    )
    config = load_config(directory / "paths.yaml").config
    report = config.report
    return [config.datasets["d"].path, report.logo, report.templates, config.deliver["copy"].folder]


@pytest.mark.parametrize(
    ("value", "drive"),
    [
        (r"\\nas\team$\a b.png", r"\\nas\team$"),
        (r"'\\nas\team$\a b.png'", r"\\nas\team$"),
        (r'"\\\\nas\\team$\\a b.png"', r"\\nas\team$"),
        ("//nas/team$/a b.png", r"\\nas\team$"),
        (r"\\?\UNC\nas\team$\a b.png", r"\\?\UNC\nas\team$"),
    ],
)
def test_unc_path_is_accepted_by_every_key(tmp_path, caplog, value, drive):
    paths = {PureWindowsPath("C:/configs", str(path)) for path in load_paths(tmp_path, value)}
    assert paths == {PureWindowsPath(drive + r"\a b.png")}
    assert ("is a Windows path" in caplog.text) == ("\\" in value)


@pytest.mark.parametrize("value", [r'"\\nas\reports"', r'"\\nas\Public"', r'"\\nas\data"'])
def test_unc_path_altered_by_yaml_escapes_is_rejected(tmp_path, value):
    with pytest.raises(ConfigError, match="double quotes"):
        load_paths(tmp_path, value)

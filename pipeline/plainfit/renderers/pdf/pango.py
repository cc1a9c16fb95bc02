"""Finding and installing Pango, the native library that WeasyPrint loads."""

import os
from pathlib import Path

DEBIAN_PACKAGES = "libpango-1.0-0 libpangoft2-1.0-0 libharfbuzz-subset0"
_INSTALL_ADVICE = {
    "linux": (
        f"run `apt install {DEBIAN_PACKAGES}` on Debian or Ubuntu, `dnf install pango` on Fedora, "
        "or `pacman -S pango` on Arch"
    ),
    "darwin": (
        "run `brew install pango`, and use a Python built for the same processor as Homebrew"
    ),
    "win32": (
        "install MSYS2 from msys2.org and run `pacman -S mingw-w64-ucrt-x86_64-pango` in its "
        "UCRT64 shell. Unless MSYS2 is in its default directory, set WEASYPRINT_DLL_DIRECTORIES to "
        "its ucrt64\\bin"
    ),
}
# Homebrew on Apple silicon and on Intel, MacPorts, and the system's own.
_MACOS_LIBRARY_DIRECTORIES = ("/opt/homebrew/lib", "/usr/local/lib", "/opt/local/lib", "/usr/lib")


def get_install_advice(platform: str) -> str:
    """How to install Pango on `platform`, a value of `sys.platform`."""
    return _INSTALL_ADVICE.get(platform, "install Pango with the system's package manager")


def extend_macos_library_path() -> None:
    """Add the package managers' directories, which only Homebrew's own Python searches.

    cffi falls back to `ctypes.util.find_library`, which reads the variable on each call.
    """
    name = "DYLD_FALLBACK_LIBRARY_PATH"
    configured = os.environ.get(name) or str(Path("~/lib").expanduser())
    directories = [*configured.split(":"), *_MACOS_LIBRARY_DIRECTORIES]
    os.environ[name] = ":".join(dict.fromkeys(directories))

"""Sets up what the scripts beside this need. It uses only the standard library."""

import hashlib
import os
import shutil
import subprocess
import sys
import sysconfig
from ctypes.util import find_library
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
OPENGL = {"GL": "libgl1", "EGL": "libegl1", "Xrender": "libxrender1"}


def run(*command, **options):
    """Runs a command in the project's folder, and exits if it fails."""
    code = subprocess.run([str(word) for word in command], **{"cwd": ROOT, **options}).returncode
    if code:
        sys.exit(code)


def install_system_packages(programs=None, opengl=True):
    """On Debian and Ubuntu. `programs` maps each command to its package."""
    if sys.platform != "linux":
        return
    missing = [package for name, package in (programs or {}).items() if not shutil.which(name)]
    if opengl and (libraries := [p for name, p in OPENGL.items() if not find_library(name)]):
        missing += [*libraries, "libgl1-mesa-dri"]
    if os.uname().machine != "x86_64":  # moderngl has no wheel here, and is compiled
        has_headers = (Path(sysconfig.get_path("include")) / "Python.h").exists()
        missing += ["g++"] * (not shutil.which("g++")) + ["python3-dev"] * (not has_headers)
    if not (Path(sysconfig.get_path("stdlib")) / "ensurepip" / "__init__.py").exists():
        missing.append("python3-venv")
    if not missing:
        return
    as_root = [] if os.geteuid() == 0 else ["sudo"]
    can_ask = not as_root or (shutil.which("sudo") and sys.stdin.isatty())
    if not (shutil.which("apt-get") and can_ask):
        print(f"Please install these, or their equivalents: {' '.join(missing)}", file=sys.stderr)
        return
    print(f"Installing {' '.join(missing)}", flush=True)
    apt = [*as_root, "env", "DEBIAN_FRONTEND=noninteractive", "apt-get", "-qq"]
    run(*apt, "update")
    run(*apt, "install", "-y", *missing, stdout=subprocess.DEVNULL)


def virtual_environment(folder, *requirements):
    """Returns the environment's folder of programs, installing the requirements if need be."""
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    recipe = hashlib.sha256((ROOT / "pyproject.toml").read_bytes() + repr(requirements).encode())
    stamp = folder / f"installed-{recipe.hexdigest()[:16]}"
    if not stamp.exists():
        print(f"Setting up {folder}", flush=True)
        if not programs.exists():
            run(sys.executable, "-m", "venv", folder)
        pip = [programs / "python", "-m", "pip", "--disable-pip-version-check"]
        run(*pip, "install", "--quiet", *requirements)
        stamp.touch()
    return programs


def project(extras=""):
    if sys.version_info < (3, 11):  # noqa: UP036
        sys.exit("This needs Python 3.11 or newer.")
    return virtual_environment(ROOT / ".venv", "--editable", f".{extras}")

"""Builds Python, the engine and its libraries into one program, with PyInstaller."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from engine.devtools.dependencies import ENGINE, Dependencies
from engine.errors import Invalid

CONTENTS = "data"  # the folder beside the program
# The program also serves as its own helper process; see assets/svg/resvg.py.
_ENTRY = """import sys
if sys.argv[1:] == ["--resvg"]:
    from engine.assets.svg.resvg_server import main
    main()
else:
    from engine.app.launcher import main
    main({game!r})
"""
_NOT_PACKED = ("cli", "devtools", "editor", "gym.py", "__main__.py")
_WITH_LICENCES = (
    *("cffi", "esper", "glcontext", "miniaudio", "moderngl", "numpy", "pillow", "platformdirs"),
    *("freetype-py", "polib", "python-bidi", "uharfbuzz", "uniseg"),
    *("cssselect2", "lxml", "pyglet", "pymunk", "resvg_py", "shapely", "svgelements", "tinycss2"),
    *["backports.zstd"] * (sys.version_info < (3, 14)),
)
# The engine's libraries can import these, but never do in a game.
UNUSED_MODULES = (
    *("setuptools", "pkg_resources", "distutils", "pytest", "unittest", "pydoc", "doctest", "pdb"),
    *("tkinter", "readline", "curses", "sqlite3", "ssl", "_ssl", "_hashlib", "yaml"),
    *("_lzma", "_bz2", "matplotlib", "scipy", "pygame", "gi", "IPython"),
    *("numpy.f2py", "numpy.testing"),
    *("PIL._avif", "PIL._imagingcms", "PIL._imagingtk", "PIL.ImageQt", "PIL.ImageTk"),
)
# A plugin that imports only these modules cannot need anything in `UNUSED_MODULES`.
_SAFE_IMPORT = re.compile(
    r"(from|import) (engine[\w.]*|esper|numpy|math|random|itertools|functools|collections[\w.]*"
    r"|dataclasses|typing|enum|json|pathlib|re)( as \w+| import .*)?"
)
# The player's graphics and sound drivers load these, and fail with an older copy than their own.
_SYSTEM_LIBRARY = re.compile(
    r"lib(stdc\+\+|gcc_s|z|zstd|expat|uuid|bsd|md|X\w*|xcb[\w-]*|E?GL\w*|OpenGL|drm|gbm"
    r"|wayland-[a-z]+|fontconfig|freetype|asound|openal|pulse)\.so[.\d]*"
)


def require_pyinstaller() -> None:
    if not find_spec("PyInstaller"):
        raise Invalid('Packing needs an extra: pip install "foldlight-engine[pack]"')


def freeze(deps: Dependencies, game: Path, name: str, work: Path) -> Path:
    """Builds in `work`, and returns the program's folder. `game` is relative to `CONTENTS`."""
    entry = work / "start_game.py"
    entry.write_text(_ENTRY.format(game=game.as_posix()), "utf-8")
    # The engine and pyglet import by computed names, which PyInstaller cannot see. It finds them by
    # scanning game_imports.py, which never runs.
    modules = [
        *_modules_of("engine"),
        *_modules_of("pyglet"),
        "_cffi_backend",
        *deps.modules,
    ]
    imports = [*(f"import {module}" for module in modules), *sorted(deps.imports)]
    (work / "game_imports.py").write_text("\n".join(imports), "utf-8")
    can_trim = not deps.modules and all(map(_SAFE_IMPORT.fullmatch, deps.imports))
    options = [
        *(f"--name={name}", f"--contents-directory={CONTENTS}", "--noupx", "--log-level=WARN"),
        *("--hidden-import=game_imports", "--collect-binaries=freetype"),
        *("--exclude-module=engine.cli", "--exclude-module=engine.devtools"),
        "--exclude-module=engine.editor",
        *(f"--exclude-module={module}" for module in UNUSED_MODULES if can_trim),
        *(f"--copy-metadata={library}" for library in _WITH_LICENCES),
        *(f"--collect-all={module.partition('.')[0]}" for module in deps.modules),
        *(["--hide-console=hide-early"] if sys.platform == "win32" else []),
    ]
    folders = [*sys.path, str(ENGINE.parent)]
    search = os.pathsep.join(str(Path(folder).absolute()) for folder in folders)
    built = subprocess.run(
        [sys.executable, "-m", "PyInstaller", *options, entry.name],
        cwd=work,
        env=os.environ | {"PYTHONPATH": search, "PYINSTALLER_CONFIG_DIR": str(work / "cache")},
        capture_output=True,
        text=True,
        errors="replace",
    )
    if built.returncode:
        log_tail = "\n".join(built.stderr.splitlines()[-12:])
        raise Invalid(f"PyInstaller could not build the program. It said:\n{log_tail}")
    contents = work / "dist" / name / CONTENTS
    for path in _files_of(ENGINE):
        if path.suffix != ".py":
            (contents / "engine" / path.parent).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ENGINE / path, contents / "engine" / path)
    for path in list(contents.iterdir()):
        # A symlink points to a wheel's own copy of the library, which must stay.
        if _SYSTEM_LIBRARY.fullmatch(path.name) and not path.is_symlink():
            path.unlink()
    return contents.parent


def _files_of(package: Path) -> Iterator[Path]:
    for path in sorted(filter(Path.is_file, package.rglob("*"))):
        parts = path.relative_to(package).parts
        if parts[0] not in _NOT_PACKED and "__pycache__" not in parts:
            yield Path(*parts)


def _modules_of(package: str) -> Iterator[str]:
    """Lists a package's modules without importing them, which for some would need a display."""
    spec = find_spec(package)
    assert spec and spec.origin
    for path in _files_of(Path(spec.origin).parent):
        if path.suffix == ".py" and all(map(str.isidentifier, parts := path.with_suffix("").parts)):
            yield ".".join([package, *parts]).removesuffix(".__init__")

"""Packs a game into a folder that plays on a machine with no Python."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from engine.devtools.dependencies import Dependencies
from engine.devtools.files import is_empty_or_missing, reporting_write_errors, slug
from engine.devtools.freezing import CONTENTS, freeze
from engine.errors import Invalid

_RESERVED_NAMES = rf"{CONTENTS}|con|prn|aux|nul|com\d|lpt\d"  # Windows reserves the device names
_MARKER = Path(CONTENTS, "foldlight-pack.txt")  # marks a folder as a pack; holds the program's name


def pack_name(deps: Dependencies) -> str:
    name = slug(deps.program.settings.title) or slug(deps.game.stem) or "game"
    return f"{name}-game" if re.fullmatch(_RESERVED_NAMES, name) else name


def pack_game(deps: Dependencies, folder: Path) -> Path:
    """Returns the program's path. An earlier pack is replaced only once the new one is complete."""
    with reporting_write_errors(folder):
        target = folder.resolve()
        old = _earlier_pack(folder)
        if any(path.resolve().is_relative_to(target) for path in deps.files):
            raise Invalid(f"The game uses files in {folder}. Pack it to another folder.")
        target.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".packing-", dir=target.parent) as scratch:
            work = Path(scratch)
            game = deps.copy_into(work / "game")
            built = freeze(deps, game.relative_to(work), pack_name(deps), work)
            unwanted = shutil.ignore_patterns("__pycache__")
            shutil.copytree(work / "game", built / CONTENTS / "game", ignore=unwanted)
            (program,) = {entry.name for entry in built.iterdir()} - {CONTENTS}
            (built / _MARKER).write_text(program, "utf-8")
            if program not in old and os.path.lexists(target / program):
                raise Invalid(f"{folder / program} is not part of the earlier pack. Move it away.")
            target.mkdir(exist_ok=True)
            moves = [(target / name, work / f"old-{name}") for name in old]
            _move_all([*moves, *((built / name, target / name) for name in (CONTENTS, program))])
    return folder / program


def size_of(folder: Path) -> int:
    """In bytes."""
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


def _earlier_pack(folder: Path) -> list[str]:
    """The names of an earlier pack's entries, to be replaced. The author's other files stay."""
    if is_empty_or_missing(folder):
        return []
    if not (folder / _MARKER).is_file():
        raise Invalid(f"{folder} is there already, and is not a pack. Name another with --to.")
    packed = (CONTENTS, (folder / _MARKER).read_text("utf-8", "replace"))
    return [entry.name for entry in folder.iterdir() if entry.name in packed]


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Moves all or none. A move can fail, since Windows will not move a running program."""
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise

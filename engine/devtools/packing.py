"""A folder that plays one game, on a machine with no Python."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from engine.devtools.dependencies import Dependencies
from engine.devtools.freezing import CONTENTS, freeze
from engine.devtools.writing import is_vacant, slug, writing
from engine.errors import Invalid

_TAKEN = rf"{CONTENTS}|con|prn|aux|nul|com\d|lpt\d"  # Windows keeps the rest for devices
_MARK = Path(CONTENTS, "foldlight-pack.txt")  # holds the name of the program beside the contents


def name_of(owned: Dependencies) -> str:
    name = slug(owned.program.settings.title) or slug(owned.game.stem) or "game"
    return f"{name}-game" if re.fullmatch(_TAKEN, name) else name


def pack_game(owned: Dependencies, folder: Path) -> Path:
    """Gives the program. An earlier pack is replaced only when the new one is whole."""
    with writing(folder):
        place = folder.resolve()
        old = _earlier_pack(folder)
        if any(path.resolve().is_relative_to(place) for path in owned.files):
            raise Invalid(f"The game uses files in {folder}. Pack it to another folder.")
        place.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".packing-", dir=place.parent) as scratch:
            work = Path(scratch)
            game = owned.copy_into(work / "game")
            built = freeze(owned, game.relative_to(work), name_of(owned), work)
            unwanted = shutil.ignore_patterns("__pycache__")
            shutil.copytree(work / "game", built / CONTENTS / "game", ignore=unwanted)
            (program,) = {entry.name for entry in built.iterdir()} - {CONTENTS}
            (built / _MARK).write_text(program, "utf-8")
            if program not in old and os.path.lexists(place / program):
                raise Invalid(f"{folder / program} is not part of the earlier pack. Move it away.")
            place.mkdir(exist_ok=True)
            moves = [(place / name, work / f"old-{name}") for name in old]
            _move_all([*moves, *((built / name, place / name) for name in (CONTENTS, program))])
    return folder / program


def size_of(folder: Path) -> int:
    return sum(path.lstat().st_size for path in folder.rglob("*") if path.is_file())


def _earlier_pack(folder: Path) -> list[str]:
    """The entries to replace. Whatever the author has put beside them stays."""
    if is_vacant(folder):
        return []
    if not (folder / _MARK).is_file():
        raise Invalid(f"{folder} is there already, and is not a pack. Name another with --to.")
    own = (CONTENTS, (folder / _MARK).read_text("utf-8", "replace"))
    return [entry.name for entry in folder.iterdir() if entry.name in own]


def _move_all(moves: list[tuple[Path, Path]]) -> None:
    """Or none of them: Windows will not move a program that is running."""
    done = []
    try:
        for source, target in moves:
            source.rename(target)
            done.append((source, target))
    except BaseException:
        for source, target in reversed(done):
            target.rename(source)
        raise

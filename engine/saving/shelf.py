"""A player's files: persistent variables and slots. With no folder, they are kept in memory."""

import re
import sys
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from engine.declare.assets import contents
from engine.errors import Invalid
from engine.logic.program import Program
from engine.saving import container
from engine.saving.codec import Packer, Unpacker
from engine.world.variables import Variables

_VARIABLES, _WHAT = "variables.data", "file of variables"
_LONGEST_NAME = 200  # characters, when quoted; file systems take 255


def _quoted(text: str) -> str:
    """As every file system takes it."""
    return quote(text, safe=" ", errors="surrogatepass")


def folder_of(program: Program) -> Path:
    from platformdirs import user_data_path

    if len(name := _quoted(program.identity)) > _LONGEST_NAME:
        raise Invalid(f"'{program.identity[:40]}…' is too long for a folder. Give <game> an 'id'.")
    name = name.replace(".", "%2E").replace(" ", "%20")
    return user_data_path("foldlight", appauthor=False) / f"game-{name}"


class Folder(MutableMapping[str, bytes]):
    """It is made when first written to."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __getitem__(self, name: str) -> bytes:
        try:
            return contents(self.path / name)
        except FileNotFoundError:
            raise KeyError(name) from None

    def __contains__(self, name: object) -> bool:
        return (self.path / str(name)).is_file()

    def __setitem__(self, name: str, data: bytes) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        container.write_atomically(self.path / name, data)

    def __delitem__(self, name: str) -> None:
        (self.path / name).unlink()

    def __iter__(self) -> Iterator[str]:
        return (path.name for path in self.path.glob("[!.]*") if path.is_file())

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Shelf:
    lasts = True

    def __init__(self, files: MutableMapping[str, bytes] | None = None) -> None:
        self.files = {} if files is None else files
        self.is_players = isinstance(files, Folder)
        self.written: dict[str, Any] = {}  # each persistent variable, as it was last seen
        self._unwritten: dict[str, Any] = {}  # changes; a write that fails is tried again
        self._is_unread = False  # it began without the player's values, so must not replace them
        self._has_warned = False

    def describe(self, name: str) -> str:
        return str(self.files.path / name) if isinstance(self.files, Folder) else name

    def slot(self, name: str) -> str:
        """Its file. Capitals are quoted too, or on Windows and macOS Ann would overwrite ann."""
        if not name.strip():
            raise Invalid("A save needs a name.")
        quoted = re.sub("%..|([A-Z])", lambda m: f"%{ord(m[1]):X}" if m[1] else m[0], _quoted(name))
        if len(quoted) > _LONGEST_NAME:
            raise Invalid("That name is too long for a save.")
        return f"slot-{quoted}.save"

    @property
    def slots(self) -> list[str]:
        names = (n for n in self.files if n.startswith("slot-") and n.endswith(".save"))
        return sorted(unquote(name[5:-5], errors="surrogatepass") for name in names)

    def set_aside(self, name: str) -> None:
        """Copies a file that was refused to where nothing will overwrite it."""
        data, number = self.files[name], 1
        while self.files.setdefault(f"{name}.refused-{number}", data) != data:
            number += 1

    def recall(self, program: Program) -> dict[str, Any]:
        """The kept values that the game's persistent variables, as they are declared now, take."""
        try:
            kept = self._kept() if program.persistent else {}
        except (OSError, container.Newer) as error:
            self._is_unread = True
            self._warn(error)
            return {}
        found = {}
        for name in kept.keys() & program.persistent:
            with suppress(Invalid, ValueError, TypeError):
                found[name] = Unpacker().stored(program.game.variables[name][0], kept[name])
        return found

    def _kept(self) -> dict[str, Any]:
        if _VARIABLES not in self.files:
            return {}
        try:
            return dict(container.from_bytes(_WHAT, self.files[_VARIABLES])["variables"])
        except container.Newer:
            raise
        except (Invalid, KeyError, TypeError, ValueError):
            self.set_aside(_VARIABLES)
            del self.files[_VARIABLES]
            warn(f"{self.describe(_VARIABLES)} is damaged, and has been set aside.")
            return {}

    def note(self, program: Program, variables: Variables) -> dict[str, Any]:
        """The persistent variables that have changed since the last time."""
        packer, before = Packer([], program.path.parent), self.written
        self.written = {
            name: packer.stored(variables.kinds[name], variables.stored[name])
            for name in program.persistent
        }
        return {name: now for name, now in self.written.items() if now != before.get(name, now)}

    def keep(self, program: Program, variables: Variables) -> None:
        """Others in the file stay, since another version or copy of the game may use them."""
        self._unwritten |= self.note(program, variables)
        if self._unwritten and not self._is_unread:
            try:
                kept = self._kept() | self._unwritten
                self.files[_VARIABLES] = container.to_bytes(_WHAT, {"variables": kept})
                self._unwritten = {}
            except (OSError, container.Newer) as error:
                self._warn(error)

    def _warn(self, error: Exception) -> None:
        if not self._has_warned:
            warn(
                f"Scores and settings cannot be kept in {self.describe(_VARIABLES)}. {cause(error)}"
            )
        self._has_warned = True


def cause(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) else str(error)


def warn(message: str) -> None:
    print(message, file=sys.stderr)

"""A player's files: persistent variables and slots. With no folder, they are kept in memory."""

import sys
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote

from engine.errors import Invalid
from engine.logic.program import Program
from engine.saving import container
from engine.saving.codec import Packer, Unpacker
from engine.world.variables import Variables

_VARIABLES, _WHAT = "variables.data", "file of variables"
_LONGEST_NAME = 200  # characters, when quoted; file systems take 255


def file_name(text: str) -> str:
    """One that every system takes, and that differs for every text."""
    name = quote(text, safe=" ", errors="surrogatepass")
    if len(name) > _LONGEST_NAME:
        raise Invalid(f"'{text[:40]}…' is too long for the name of a file.")
    return name


def folder_of(program: Program) -> Path:
    from platformdirs import user_data_path

    name = file_name(program.identity).replace(".", "%2E").replace(" ", "%20")
    return user_data_path("foldlight", appauthor=False) / f"game-{name}"


class Folder(MutableMapping[str, bytes]):
    """It is made when first written to."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def __getitem__(self, name: str) -> bytes:
        try:
            return (self.path / name).read_bytes()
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
        self._has_failed = False

    def describe(self, name: str) -> str:
        return str(self.files.path / name) if isinstance(self.files, Folder) else name

    def slot(self, name: str) -> str:
        if not name.strip():
            raise Invalid("A slot needs a name.")
        return f"slot-{file_name(name)}.save"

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
        found, kept = {}, self._kept() if program.persistent else {}
        for name in kept.keys() & program.persistent:
            with suppress(Invalid, ValueError, TypeError):
                found[name] = Unpacker().stored(program.game.variables[name][0], kept[name])
        return found

    def _kept(self) -> dict[str, Any]:
        try:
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
        except (OSError, container.Newer) as error:
            self._fail(error)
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
        if changed := self.note(program, variables):
            kept = self._kept() | changed
            try:
                if not self._has_failed:
                    self.files[_VARIABLES] = container.to_bytes(_WHAT, {"variables": kept})
            except OSError as error:
                self._fail(error)

    def _fail(self, error: Exception) -> None:
        if not self._has_failed:
            warn(
                f"Scores and settings cannot be kept in {self.describe(_VARIABLES)}. {cause(error)}"
            )
        self._has_failed = True


def cause(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) else str(error)


def warn(message: str) -> None:
    print(message, file=sys.stderr)

"""Which folder holds a game's saves.

A game with an `id` has the folder of that name. Others go by their title, which two games can
share, so such a folder has a file that says whose it is. A game that finds it taken gets
another, which starts as a copy if the two are versions of one game.
"""

import hashlib
import itertools
import zlib
from collections.abc import Iterator, MutableMapping
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any
from urllib.parse import quote

from engine.compiler.libraries import library_of
from engine.compiler.program import Program
from engine.errors import Invalid
from engine.file_cache import contents
from engine.saving import container
from engine.world.codec import Packer, Unpacker

LONGEST_NAME = 200  # characters, when quoted; file systems take 255
_OWNER, _HAS_ID = ".owner", ".id"
# How much of the owner a game must still have to be a version of it. One that has been moved
# needs less, since there is then no other game that the saves could be wanted for.
_ALIKE, _ALIKE_IF_MOVED = 0.7, 0.3


def quoted_name(text: str) -> str:
    """As every file system takes it."""
    return quote(text, safe=" ", errors="surrogatepass")


class Folder(MutableMapping[str, bytes]):
    """It is made when first written to."""

    def __init__(self, path: Path) -> None:
        self._path = path

    @property
    def path(self) -> Path:
        return self._path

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


class PlayersFolder(Folder):
    def __setitem__(self, name: str, data: bytes) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        container.write_atomically(self.path / name, data, drafts=".*.part")


def players_folder(program: Program) -> Folder:
    from platformdirs import user_data_path

    if len(name := quoted_name(program.identity)) > LONGEST_NAME:
        raise Invalid(f"'{program.identity[:40]}…' is too long for a folder. Give <game> an 'id'.")
    name = name.replace(".", "%2E").replace(" ", "%20")
    path = user_data_path("foldlight", appauthor=False) / f"game-{name}"
    by_title = _FolderByTitle(path, program)
    return PlayersFolder(by_title.for_id()) if program.settings.id else by_title


class _FolderByTitle(PlayersFolder):
    """It becomes this game's with the first write."""

    def __init__(self, first: Path, program: Program) -> None:
        super().__init__(first)
        source = program.catalog.game.thing.origin.source
        self._first, self._is_owned = first, False
        self._file = str(program.path.resolve())
        self._source, self._document = source, program.catalog.document

    @cached_property
    def _text(self) -> str:
        """A hash of the game's file, and of the others that it takes templates and scenes from."""
        parts = [*self._document.templates.values(), *self._document.scenes.values()]
        sources = {part.origin.source for part in parts if not library_of(part.origin)}
        texts = sorted("\n".join(source.lines) for source in sources | {self._source})
        return hashlib.sha256("\n".join(texts).encode()).hexdigest()

    @cached_property
    def _parts(self) -> list[str]:
        """The game's own names and rules, by which another version of it is known."""
        document = self._document
        things = [*document.templates.values(), *document.scenes.values()]
        parts = [*things, *document.game.variables.values()]
        parts += [child for thing in things for child in thing.children if hasattr(child, "name")]
        texts = {part.name for part in parts if part.name and not library_of(part.origin)}  # type: ignore[attr-defined]
        texts |= {rule.origin.quote() for rule in document.rules if not library_of(rule.origin)}
        return sorted(f"{zlib.crc32(text.encode()):x}" for text in texts)

    @property
    def path(self) -> Path:
        if not self._is_owned and (self._path / _OWNER).exists():
            with suppress(OSError):  # the write that follows will say so
                self._choose()
        return self._path

    def __setitem__(self, name: str, data: bytes) -> None:
        if not self._is_owned:
            self._choose()
        if not self._is_owned:
            # Saves from before folders had owners may be another game's, which can still get them.
            self._claim(self._path, {name: self[name] for name in self})
        super().__setitem__(name, data)

    def _owners(self) -> dict[Path, dict[str, Any]]:
        others = self._first.parent.glob(f"{self._first.name}+*")
        return {path: owner for path in (self._first, *sorted(others)) if (owner := _owner(path))}

    def for_id(self) -> Path:
        """A game that takes its title as its `id` keeps the folder that it had by that title."""
        owners = self._owners()
        if marked := [path for path in owners if (path / _HAS_ID).exists()]:
            return marked[0]
        own = (path for path, owner in owners.items() if owner["file"] == self._file)
        path = next(own, None) or self._likest(owners, _ALIKE_IF_MOVED) or self._first
        with suppress(OSError):
            if path in owners:
                (path / _HAS_ID).touch()
        return path

    def _choose(self) -> None:
        owners = self._owners()
        for key, own in (("file", self._file), ("text", self._text)):  # itself, or an exact copy
            for path, owner in owners.items():
                if owner[key] == own:
                    self._path, self._is_owned = path, True
                    if owner["text"] != self._text or not Path(owner["file"]).exists():
                        self._claim(path, owner["unclaimed"])
                    return
        names = (f"{self._first.name}+{number}" for number in itertools.count(2))
        paths = itertools.chain([self._first], map(self._first.with_name, names))
        self._path = next(path for path in paths if path not in owners)
        if inherited := self._inherited(owners):
            PlayersFolder(self._path).update(inherited)
            self._claim(self._path, {})

    def _inherited(self, owners: dict[Path, dict[str, Any]]) -> dict[str, bytes]:
        if self._path == self._first or Folder(self._path):
            return {}
        likest, unclaimed = self._likest(owners, _ALIKE), dict(owners[self._first]["unclaimed"])
        if likest is None or (unclaimed and Path(owners[likest]["file"]).exists()):
            return unclaimed
        return dict(Folder(likest))

    def _likest(self, owners: dict[Path, dict[str, Any]], least: float) -> Path | None:
        """The folder of the version of this game that is most like it."""
        likeness = {
            path: share
            for path, owner in owners.items()
            for share in [len({*owner["parts"]} & {*self._parts}) / (len(owner["parts"]) or 1)]
            if share > (least if Path(owner["file"]).exists() else _ALIKE_IF_MOVED)
        }
        return max(likeness, key=lambda path: (likeness[path], path.stat().st_mtime), default=None)

    def _claim(self, path: Path, unclaimed: dict[str, bytes]) -> None:
        owner = {"file": self._file, "text": self._text, "parts": self._parts}
        packed = Packer([], path).value(unclaimed)
        PlayersFolder(path)[_OWNER] = container.to_bytes("owner", owner | {"unclaimed": packed})
        self._path, self._is_owned = path, True


def _owner(folder: Path) -> dict[str, Any] | None:
    try:
        owner = container.from_bytes("owner", contents(folder / _OWNER))
    except (FileNotFoundError, Invalid):
        return None
    return owner | {"unclaimed": Unpacker().value(owner["unclaimed"])}

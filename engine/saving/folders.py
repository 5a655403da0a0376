"""Which folder holds a game's saves.

A game with an `id` has the folder of that name. Any other is known by its title, which two games
can share, so its folder has an `.owner` file that identifies the game. A game that finds the folder
taken gets another, which starts as a copy if the two are versions of one game.
"""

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
_OWNER = ".owner"
_HAS_ID = ".id"  # an empty file that marks the folder of a game that has since been given an `id`
# The share of a folder owner's features that a game must have to count as a version of it. The bar
# is lower if the owner's file is gone, since no other game can then want the saves.
_MIN_SIMILARITY, _MIN_SIMILARITY_IF_MOVED = 0.7, 0.3


def quoted_name(text: str) -> str:
    """Percent-encodes text into a name that every file system accepts."""
    return quote(text, safe=" ", errors="surrogatepass")


class Folder(MutableMapping[str, bytes]):
    """A directory as a mapping from file names to bytes. The first write creates it."""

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


class PlayerFolder(Folder):
    """A folder that only the engine writes to, so any hidden `.part` file in it is a leftover."""

    def __setitem__(self, name: str, data: bytes) -> None:
        self.path.mkdir(parents=True, exist_ok=True)
        container.write_atomically(self.path / name, data, leftovers=".*.part")


def player_folder(program: Program) -> Folder:
    """The folder in the user's data directory for this game's saves and variables."""
    from platformdirs import user_data_path

    if len(name := quoted_name(program.identity)) > LONGEST_NAME:
        raise Invalid(f"'{program.identity[:40]}…' is too long for a folder. Give <game> an 'id'.")
    name = name.replace(".", "%2E").replace(" ", "%20")
    path = user_data_path("foldlight", appauthor=False) / f"game-{name}"
    by_title = _FolderByTitle(path, program)
    return PlayerFolder(by_title.path_for_id()) if program.settings.id else by_title


class _FolderByTitle(PlayerFolder):
    """The folder of a game that has no `id`. The first write claims it."""

    def __init__(self, base_path: Path, program: Program) -> None:
        super().__init__(base_path)
        source = program.catalog.game.node.origin.source
        self._base_path, self._is_owned = base_path, False
        self._file = str(program.path.resolve())
        self._source, self._document = source, program.catalog.game_def

    @cached_property
    def _source_hash(self) -> str:
        """A hash of the game's file, and of the others that it takes templates and scenes from."""
        import hashlib  # slow to import, and only for games that keep files

        nodes = [*self._document.templates.values(), *self._document.scenes.values()]
        sources = {node.origin.source for node in nodes if not library_of(node.origin)}
        texts = sorted("\n".join(source.lines) for source in sources | {self._source})
        return hashlib.sha256("\n".join(texts).encode()).hexdigest()

    @cached_property
    def _feature_hashes(self) -> list[str]:
        """Hashes of the game's names and rules, by which to recognise another version of it."""
        document = self._document
        definitions = [*document.templates.values(), *document.scenes.values()]
        nodes = [*definitions, *document.game.variables.values()]
        nodes += [
            child
            for definition in definitions
            for child in definition.children
            if hasattr(child, "name")
        ]
        texts = {node.name for node in nodes if node.name and not library_of(node.origin)}  # type: ignore[attr-defined]
        texts |= {rule.origin.quote() for rule in document.rules if not library_of(rule.origin)}
        return sorted(f"{zlib.crc32(text.encode()):x}" for text in texts)

    @property
    def path(self) -> Path:
        if not self._is_owned and (self._path / _OWNER).exists():
            with suppress(OSError):  # the next write reports the error
                self._choose_folder()
        return self._path

    def __setitem__(self, name: str, data: bytes) -> None:
        if not self._is_owned:
            self._choose_folder()
        if not self._is_owned:
            # Files older than `.owner` may be another game's, so a copy is kept for it to inherit.
            self._claim(self._path, {name: self[name] for name in self})
        super().__setitem__(name, data)

    def _owners(self) -> dict[Path, dict[str, Any]]:
        """The contents of `.owner` in each folder that is named after this title."""
        others = self._base_path.parent.glob(f"{self._base_path.name}+*")
        return {
            path: owner
            for path in (self._base_path, *sorted(others))
            if (owner := _read_owner(path))
        }

    def path_for_id(self) -> Path:
        """A game that takes its title as its `id` keeps the folder that it had by that title."""
        owners = self._owners()
        if marked := [path for path in owners if (path / _HAS_ID).exists()]:
            return marked[0]
        same_file = (path for path, owner in owners.items() if owner["file"] == self._file)
        path = (
            next(same_file, None)
            or self._most_similar(owners, _MIN_SIMILARITY_IF_MOVED)
            or self._base_path
        )
        with suppress(OSError):
            if path in owners:
                (path / _HAS_ID).touch()
        return path

    def _choose_folder(self) -> None:
        """Finds the folder that this game owns, or else picks a free one: `title+2` and so on."""
        owners = self._owners()
        # A folder of this same file is preferred to that of an exact copy.
        for key, expected in (("file", self._file), ("text", self._source_hash)):
            for path, owner in owners.items():
                if owner[key] == expected:
                    self._path, self._is_owned = path, True
                    if owner["text"] != self._source_hash or not Path(owner["file"]).exists():
                        self._claim(path, owner["unclaimed"])
                    return
        names = (f"{self._base_path.name}+{number}" for number in itertools.count(2))
        paths = itertools.chain([self._base_path], map(self._base_path.with_name, names))
        self._path = next(path for path in paths if path not in owners)
        if inherited := self._inherited_files(owners):
            PlayerFolder(self._path).update(inherited)
            self._claim(self._path, {})

    def _inherited_files(self, owners: dict[Path, dict[str, Any]]) -> dict[str, bytes]:
        """The files that a new folder starts with: a similar game's, or the unclaimed ones."""
        if self._path == self._base_path or Folder(self._path):
            return {}
        closest = self._most_similar(owners, _MIN_SIMILARITY)
        unclaimed = dict(owners[self._base_path]["unclaimed"])
        if closest is None or (unclaimed and Path(owners[closest]["file"]).exists()):
            return unclaimed
        return dict(Folder(closest))

    def _most_similar(self, owners: dict[Path, dict[str, Any]], threshold: float) -> Path | None:
        """The folder whose owner is most like this game, if any is like enough."""
        similarity = {
            path: share
            for path, owner in owners.items()
            for share in [
                len({*owner["parts"]} & {*self._feature_hashes}) / (len(owner["parts"]) or 1)
            ]
            if share > (threshold if Path(owner["file"]).exists() else _MIN_SIMILARITY_IF_MOVED)
        }
        return max(
            similarity, key=lambda path: (similarity[path], path.stat().st_mtime), default=None
        )

    def _claim(self, path: Path, unclaimed: dict[str, bytes]) -> None:
        """Writes `.owner`. `unclaimed` are files that were in the folder before it had an owner."""
        owner = {"file": self._file, "text": self._source_hash, "parts": self._feature_hashes}
        packed = Packer([], path).value(unclaimed)
        PlayerFolder(path)[_OWNER] = container.to_bytes("owner", owner | {"unclaimed": packed})
        self._path, self._is_owned = path, True


def _read_owner(folder: Path) -> dict[str, Any] | None:
    try:
        owner = container.from_bytes("owner", contents(folder / _OWNER))
    except (FileNotFoundError, Invalid):
        return None
    return owner | {"unclaimed": Unpacker().value(owner["unclaimed"])}

"""Recordings: how a run began, and every input that it had.

A recording is lines of JSON, written as the game runs so that it outlasts any crash. An object
describes the beginning. Then a list is an input, a text is a tick, and a last object ends it.
"""

import io
import json
import sys
import time
import zlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from engine.app.game import Game
from engine.app.session import InputSource
from engine.app.windowless import WindowlessGame
from engine.compiler.program import Program
from engine.errors import Invalid
from engine.file_cache import contents
from engine.runtime.plain import plain
from engine.saving.folders import players_folder
from engine.saving.migrations import migrate
from engine.saving.restoring import switch_program
from engine.saving.store import cause
from engine.world.codec import Packer, Unpacker, array_as_json

VERSION = 2
_SIGN = b'{"foldlight": "recording"'
_CRASHES_KEPT = 5
_ASPECTS = "which entities there are", "where things are", "the variables"
_pack, _unpack = Packer([], Path()).value, Unpacker().value


def pulse(game: WindowlessGame) -> str:
    """A checksum for each of the aspects. A change of looks alone leaves them the same."""
    world, index = game.world, game.world.transform.group.index
    there = zlib.crc32(world.serials.array[index].tobytes(), zlib.crc32(game.scene.encode()))
    where = zlib.crc32(b"".join((c.array[index] + 0.0).tobytes() for c in world.pose_columns[:3]))
    own = game.program.catalog.scenes[game.scene].variables
    shared = game.state.variables.stored, [world.scene_variables.stored[name] for name in own]
    return f"{there:x} {where:x} {zlib.crc32(repr(plain(shared)).encode()):x}"


def beginning(
    seed: int, scene: str | None, variables: Mapping[str, Any], files: Mapping[str, bytes]
) -> dict[str, Any]:
    """Take it before the game is made, which may change the player's files."""
    own = {}
    with suppress(OSError, KeyError):  # the game will say so
        own = {name: files[name] for name in files if name.endswith((".data", ".save"))}
    return {"seed": seed, "scene": scene, "variables": _pack(variables), "files": _pack(own)}


def header(begins: dict[str, Any]) -> dict[str, Any]:
    return {"foldlight": "recording", "version": VERSION, **begins}


def input_entry(call: str, *arguments: Any) -> list[Any]:
    return [call, *map(_pack, arguments)]


def to_line(entry: Any) -> str:
    return json.dumps(entry, default=array_as_json) + "\n"


class Recorder(InputSource):
    def __init__(self, game: WindowlessGame, path: Path, begins: dict[str, Any]) -> None:
        super().__init__(game)
        self.path, self._is_in_tick = path, False
        try:
            if path.exists() and path.stat().st_size and not contents(path).startswith(_SIGN):
                raise Invalid("A file of that name is there already, and is not a recording.")
            self._file = path.open("w", buffering=1, encoding="utf-8")
        except (OSError, Invalid) as error:
            raise Invalid(f"Cannot record to {path}. {cause(error)}") from None
        self._write(header(begins))
        game.state.snapshot_listeners = [self._note_snapshot]

    def _note_snapshot(self) -> None:
        """It affects how bodies go on. One that a rule takes is taken in the replay anyway."""
        if not (self._is_in_tick or self._file.closed):
            self._write(["snapshot"])

    def _write(self, entry: Any) -> None:
        try:
            self._file.write(to_line(entry))
        except OSError as error:
            raise Invalid(f"Cannot record to {self.path}. {cause(error)}") from None

    def take(self, call: str, *arguments: Any) -> None:
        self._write(input_entry(call, *arguments))
        super().take(call, *arguments)

    def step(self) -> None:
        self._is_in_tick = True
        super().step()
        self._write(pulse(self.game))
        self._is_in_tick = False

    def close(self, has_crashed: bool) -> None:
        with self._file:
            if has_crashed:
                replay = f'engine run "{self.game.program.path}" --replay "{self.path}"'
                print(f"To see this crash again: {replay}", file=sys.stderr)
            else:  # Ctrl+C can leave a state that no replay reaches
                self._write({"end": None if self._is_in_tick else self.game.state_hash()})


class CrashRecorder(Recorder):
    """Records every run cheaply, and leaves the file only after a crash. It never stops a game."""

    def __init__(self, game: WindowlessGame, folder: Path, begins: dict[str, Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for old in sorted(folder.glob("*.recording"))[:-_CRASHES_KEPT]:
            old.unlink(missing_ok=True)
        name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{time.time_ns() % 10**9:09}.recording"
        super().__init__(game, folder / name, begins)

    def _write(self, entry: Any) -> None:
        with suppress(Invalid):
            super()._write(entry)

    def step(self) -> None:
        self._is_in_tick = True
        self.game.step()
        self._write("")
        self._is_in_tick = False

    def close(self, has_crashed: bool) -> None:
        with suppress(OSError):
            if has_crashed:
                return super().close(has_crashed)
            self._file.close()
            self.path.unlink()
        return None


def start(
    program: Program,
    seed: int,
    scene: str | None = None,
    variables: Mapping[str, Any] | None = None,
    keep: bool = True,
    record: Path | None = None,
) -> InputSource:
    """A new game, recorded to a file or else in case it crashes."""
    files = players_folder(program) if keep else None
    begins = beginning(seed, scene, variables or {}, files or {})
    game = Game(program, seed, scene, variables, files)
    return Recorder(game, record, begins) if record else crash_recorder(game, begins)


def crash_recorder(game: WindowlessGame, begins: dict[str, Any]) -> InputSource:
    """With no player's folder to write in, nothing is recorded."""
    with suppress(OSError, Invalid):
        if folder := getattr(game.store.files, "path", None):
            return CrashRecorder(game, folder / "crashes", begins)
    return InputSource(game)


class Replay(InputSource):
    """Plays a recording, on copies of the player's files. `parting` says where it went astray."""

    def __init__(self, program: Program, path: Path) -> None:
        self.path, self.parting = path, ""
        try:
            data = contents(path).removeprefix(b"\xef\xbb\xbf")
        except OSError as error:
            raise Invalid(f"Cannot replay {path}. {cause(error)}") from None
        if not data.startswith(_SIGN):
            raise Invalid(f"{path} is not a recording.")
        self._lines, self._at, self.length = io.BytesIO(data), 0, data.count(b'\n"')
        with self._reading():
            begins = self._next()
            self._version = begins["version"]
            if self._version > VERSION:
                raise Invalid("A newer engine recorded it. Upgrade the engine.")
            seed, scene = int(begins["seed"]), begins["scene"]
            variables, files = dict(_unpack(begins["variables"])), dict(_unpack(begins["files"]))
            super().__init__(Game(program, seed, scene, variables, files))
            if "from" in begins:
                switch_program(self.game.state, program, migrate(begins["from"], self._version))
        self._take_inputs()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            raise Invalid(f"{self.path}:{self._at}: {error}") from error
        except (
            *(ValueError, TypeError, LookupError, AttributeError),
            *(ArithmeticError, RecursionError, MemoryError),
        ) as error:
            raise Invalid(f"{self.path}:{self._at}: The recording is damaged.") from error

    def _next(self) -> Any:
        """None past the end, which a crash leaves before its last tick."""
        self._at += 1
        return json.loads(self._lines.readline() or "null")

    def take(self, call: str, *arguments: Any) -> None:
        """The devices have no say."""

    def _take_inputs(self) -> None:
        with self._reading():
            while isinstance(entry := self._next(), list):
                super().take(entry[0], *_checked(entry[0], list(map(_unpack, entry[1:]))))
            if isinstance(entry, dict):
                self.is_over = True
                # The hash of an earlier version covers other things.
                end = entry["end"] if self._version == VERSION else None
                if end not in (None, self.game.state_hash()) and not self.parting:
                    self.parting = "The game played as recorded, but ends in another state."
            self._expected = entry.split() if isinstance(entry, str) else None

    def step(self) -> None:
        self.game.step()
        if self._expected and not self.parting:
            sums = zip(_ASPECTS, self._expected, pulse(self.game).split(), strict=False)
            if differing := [aspect for aspect, then, now in sums if then != now]:
                self.parting = (
                    f"The game parts from the recording at tick {self.game.elapsed}, "
                    f"in {differing[0]}."
                )
        self.is_over = self._expected is None
        self._take_inputs()


def _checked(call: str, arguments: list[Any]) -> list[Any]:
    """Numbers that no device could give would break the game later."""
    match call, arguments:
        case "point", [float() | int() as x, float() | int() as y] if abs(x) + abs(y) < 1e9:
            return arguments
        case "set_stick" | "set_axis", [_, float() | int() as tilt] if abs(tilt) <= 2:
            return arguments
        case "point" | "set_stick" | "set_axis", _:
            raise ValueError("an input is out of range")
    return arguments

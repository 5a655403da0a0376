"""Recording and replay: a run's initial state, and every input that it had.

A recording is JSON Lines, written as the game runs so that it survives a crash. The first line is a
header object. After it, a list is an input, a string is a tick's checksums, and an object ends the
file.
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
from engine.app.session import GameDriver
from engine.app.windowless import WindowlessGame
from engine.compiler.program import Program
from engine.errors import Invalid
from engine.file_cache import contents
from engine.runtime.plain import canonical
from engine.saving.folders import player_folder
from engine.saving.migrations import migrate
from engine.saving.store import error_reason
from engine.world.codec import Packer, Unpacker, array_as_json

VERSION = 2
_MAGIC = b'{"foldlight": "recording"'
_CRASHES_KEPT = 5
_CHECKSUM_SUBJECTS = "which entities there are", "where things are", "the variables"
_pack, _unpack = Packer([], Path()).value, Unpacker().value


def state_checksums(game: WindowlessGame) -> str:
    """A checksum for each of `_CHECKSUM_SUBJECTS`, to detect a replay that goes out of sync."""
    world, index = game.world, game.world.transform.group.index
    entities = zlib.crc32(world.serials.array[index].tobytes(), zlib.crc32(game.scene.encode()))
    poses = zlib.crc32(b"".join((c.array[index] + 0.0).tobytes() for c in world.pose_columns[:3]))
    declared = game.program.catalog.scenes[game.scene].variables
    variables = (
        game.state.variables.stored,
        [world.scene_variables.stored[name] for name in declared],
    )
    return f"{entities:x} {poses:x} {zlib.crc32(repr(canonical(variables)).encode()):x}"


def initial_state(
    seed: int, scene: str | None, variables: Mapping[str, Any], files: Mapping[str, bytes]
) -> dict[str, Any]:
    """A recording's header. Call this before creating the game, which may write to `files`."""
    player_files = {}
    with suppress(OSError, KeyError):  # the game reports unreadable files itself
        player_files = {name: files[name] for name in files if name.endswith((".data", ".save"))}
    return {
        "seed": seed,
        "scene": scene,
        "variables": _pack(variables),
        "files": _pack(player_files),
    }


def first_entry(header: dict[str, Any]) -> dict[str, Any]:
    return {"foldlight": "recording", "version": VERSION, **header}


def input_entry(call: str, *arguments: Any) -> list[Any]:
    return [call, *map(_pack, arguments)]


def to_line(entry: Any) -> str:
    return json.dumps(entry, default=array_as_json) + "\n"


class Recorder(GameDriver):
    """Writes each input, and each tick's checksums, to a file."""

    def __init__(self, game: WindowlessGame, path: Path, header: dict[str, Any]) -> None:
        super().__init__(game)
        self.path, self._is_in_tick = path, False
        try:
            if path.exists() and path.stat().st_size and not contents(path).startswith(_MAGIC):
                raise Invalid("A file of that name is there already, and is not a recording.")
            self._file = path.open("w", buffering=1, encoding="utf-8")
        except (OSError, Invalid) as error:
            raise Invalid(f"Cannot record to {path}. {error_reason(error)}") from None
        self._write(first_entry(header))
        game.state.snapshot_listeners = [self._record_snapshot]

    def _record_snapshot(self) -> None:
        """A snapshot affects physics, so a replay must take one too. Those that rules ask for need
        no entry, since the same rules run in the replay."""
        if not (self._is_in_tick or self._file.closed):
            self._write(["snapshot"])

    def _write(self, entry: Any) -> None:
        try:
            self._file.write(to_line(entry))
        except OSError as error:
            raise Invalid(f"Cannot record to {self.path}. {error_reason(error)}") from None

    def send(self, call: str, *arguments: Any) -> None:
        self._write(input_entry(call, *arguments))
        super().send(call, *arguments)

    def step(self) -> None:
        self._is_in_tick = True
        super().step()
        self._write(state_checksums(self.game))
        self._is_in_tick = False

    def close(self, has_crashed: bool) -> None:
        with self._file:
            if has_crashed:
                replay = f'engine run "{self.game.program.path}" --replay "{self.path}"'
                print(f"To see this crash again: {replay}", file=sys.stderr)
            else:  # Ctrl+C can leave a state that no replay reaches
                self._write({"end": None if self._is_in_tick else self.game.state_hash()})


class CrashRecorder(Recorder):
    """Records without checksums, and keeps the file only after a crash. Ignores write errors."""

    def __init__(self, game: WindowlessGame, folder: Path, header: dict[str, Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        for old in sorted(folder.glob("*.recording"))[:-_CRASHES_KEPT]:
            old.unlink(missing_ok=True)
        name = f"{time.strftime('%Y-%m-%d-%H%M%S')}-{time.time_ns() % 10**9:09}.recording"
        super().__init__(game, folder / name, header)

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
) -> GameDriver:
    """Starts a game. It is recorded to `record`, or else to a file that is kept if it crashes."""
    files = player_folder(program) if keep else None
    header = initial_state(seed, scene, variables or {}, files or {})
    game = Game(program, seed, scene, variables, files)
    return Recorder(game, record, header) if record else crash_recorder(game, header)


def crash_recorder(game: WindowlessGame, header: dict[str, Any]) -> GameDriver:
    """Records nothing if the game has no player's folder to write in."""
    with suppress(OSError, Invalid):
        if folder := getattr(game.store.files, "path", None):
            return CrashRecorder(game, folder / "crashes", header)
    return GameDriver(game)


class Replay(GameDriver):
    """Plays a recording, on copies of the player's files. `divergence` describes any desync."""

    def __init__(self, program: Program, path: Path) -> None:
        from engine.saving.restoring import switch_program

        self.path, self.divergence = path, ""
        try:
            data = contents(path).removeprefix(b"\xef\xbb\xbf")
        except OSError as error:
            raise Invalid(f"Cannot replay {path}. {error_reason(error)}") from None
        if not data.startswith(_MAGIC):
            raise Invalid(f"{path} is not a recording.")
        self._lines, self._line_number = io.BytesIO(data), 0
        self.length = data.count(b'\n"')  # in ticks
        with self._reading():
            header = self._next()
            self._version = header["version"]
            if self._version > VERSION:
                raise Invalid("A newer engine recorded it. Upgrade the engine.")
            seed, scene = int(header["seed"]), header["scene"]
            variables, files = dict(_unpack(header["variables"])), dict(_unpack(header["files"]))
            super().__init__(Game(program, seed, scene, variables, files))
            if "from" in header:  # a save, if the recording began after a live edit
                switch_program(self.game.state, program, migrate(header["from"], self._version))
        self._replay_inputs()

    @contextmanager
    def _reading(self) -> Iterator[None]:
        try:
            yield
        except Invalid as error:
            raise Invalid(f"{self.path}:{self._line_number}: {error}") from error
        except (
            *(ValueError, TypeError, LookupError, AttributeError),
            *(ArithmeticError, RecursionError, MemoryError),
        ) as error:
            raise Invalid(f"{self.path}:{self._line_number}: The recording is damaged.") from error

    def _next(self) -> Any:
        """None at the end of the file. After a crash, the tick that failed has no line."""
        self._line_number += 1
        return json.loads(self._lines.readline() or "null")

    def send(self, call: str, *arguments: Any) -> None:
        """Live input is ignored during a replay."""

    def _replay_inputs(self) -> None:
        """Sends the next tick's inputs, and reads the checksums that it should end with."""
        with self._reading():
            while isinstance(entry := self._next(), list):
                super().send(entry[0], *_checked(entry[0], list(map(_unpack, entry[1:]))))
            if isinstance(entry, dict):
                self.is_over = True
                # Earlier versions hashed different state.
                end = entry["end"] if self._version == VERSION else None
                if end not in (None, self.game.state_hash()) and not self.divergence:
                    self.divergence = "The game played as recorded, but ends in another state."
            self._checksums = entry.split() if isinstance(entry, str) else None

    def step(self) -> None:
        self.game.step()
        if self._checksums and not self.divergence:
            checksums = zip(
                _CHECKSUM_SUBJECTS,
                self._checksums,
                state_checksums(self.game).split(),
                strict=False,
            )
            if differing := [
                subject for subject, recorded, actual in checksums if recorded != actual
            ]:
                self.divergence = (
                    f"The game parts from the recording at tick {self.game.elapsed}, "
                    f"in {differing[0]}."
                )
        self.is_over = self._checksums is None
        self._replay_inputs()


def _checked(call: str, arguments: list[Any]) -> list[Any]:
    """Rejects numbers that no device could produce, which would break the game later."""
    match call, arguments:
        case "point", [float() | int() as x, float() | int() as y] if abs(x) + abs(y) < 1e9:
            return arguments
        case "set_stick" | "set_axis", [_, float() | int() as tilt] if abs(tilt) <= 2:
            return arguments
        case "point" | "set_stick" | "set_axis", _:
            raise ValueError("an input is out of range")
    return arguments

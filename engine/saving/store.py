"""A player's files: persistent variables and slots. With no folder, they are kept in memory."""

import re
import sys
from collections.abc import Collection, MutableMapping
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from engine.compiler.codegen import NO_TRAITS
from engine.compiler.program import Program
from engine.errors import Invalid
from engine.saving import container
from engine.saving.folders import LONGEST_NAME, Folder, quoted_name
from engine.world.codec import Packer, Unpacker
from engine.world.variables import Variables

_VARIABLES, _FILE_TYPE = "variables.data", "file of variables"


class SaveStore:
    lasts = True  # one for the whole game, and not one for each scene

    def __init__(self, files: MutableMapping[str, bytes] | None = None) -> None:
        self.files = {} if files is None else files
        self.is_on_disk = isinstance(files, Folder)
        self.written: dict[str, Any] = {}  # the last seen value of each persistent variable, packed
        self._unwritten: dict[str, Any] = {}  # changes to write; kept for a retry if writing fails
        self._read_failed = False  # if so, writing would replace the player's values with defaults
        self._has_warned = False

    def describe(self, name: str) -> str:
        """A file's name for a message: its full path, if it is on disk."""
        return str(self.files.path / name) if isinstance(self.files, Folder) else name

    def slot_file(self, name: str) -> str:
        """Capitals are percent-encoded too, or on Windows and macOS Ann would overwrite ann."""
        if not name.strip():
            raise Invalid("A save needs a name.")
        quoted = re.sub(
            "%..|([A-Z])", lambda m: f"%{ord(m[1]):X}" if m[1] else m[0], quoted_name(name)
        )
        if len(quoted) > LONGEST_NAME:
            raise Invalid("That name is too long for a save.")
        return f"slot-{quoted}.save"

    @property
    def slots(self) -> list[str]:
        names = (n for n in self.files if n.startswith("slot-") and n.endswith(".save"))
        return sorted(unquote(name[5:-5], errors="surrogatepass") for name in names)

    def read_variables(self, program: Program) -> dict[str, Any]:
        """The stored values that fit the game's persistent variables as they are declared now."""
        try:
            stored = self._read_file() if program.persistent else {}
        except (OSError, container.NewerVersion) as error:
            self._read_failed = True
            self._warn(error)
            return {}
        found = {}
        for name in stored.keys() & program.persistent:
            with suppress(Invalid, ValueError, TypeError):
                found[name] = Unpacker().stored(program.game.variables[name][0], stored[name])
        return found

    def is_unset(self, name: str, program: Program, variables: Variables) -> bool:
        """Whether play has never changed a persistent variable."""
        self.keep(program, variables)
        return name not in self._unwritten and name not in self.read_variables(program)

    def _read_file(self) -> dict[str, Any]:
        if _VARIABLES not in self.files:
            return {}
        try:
            return dict(container.from_bytes(_FILE_TYPE, self.files[_VARIABLES])["variables"])
        except container.NewerVersion:
            raise
        except (Invalid, KeyError, TypeError, ValueError):
            back_up(self.files, _VARIABLES, "refused")
            del self.files[_VARIABLES]
            warn(f"{self.describe(_VARIABLES)} is damaged, and has been set aside.")
            return {}

    def begin(self, program: Program, variables: Variables, given: Collection[str] = ()) -> None:
        """Notes the variables' initial values, to detect changes later.

        A computed initial value, such as a random one, is stored at once, or each run would get
        another. `given` names variables that the caller has overridden, which are not stored.
        """
        self._collect_changes(program, variables)
        computed = {
            name
            for name in program.persistent
            if name not in given and program.game.variables[name][1].traits != NO_TRAITS
        }
        if missing := computed and computed - self.read_variables(program).keys():
            self._unwritten |= {name: self.written[name] for name in sorted(missing)}
            self.keep(program, variables)

    def _collect_changes(self, program: Program, variables: Variables) -> dict[str, Any]:
        """The persistent variables that have changed since the last call."""
        packer, before = Packer([], program.path.parent), self.written
        self.written = {
            name: packer.stored(variables.field_types[name], variables.stored[name])
            for name in program.persistent
        }
        return {name: now for name, now in self.written.items() if now != before.get(name, now)}

    def keep(self, program: Program, variables: Variables) -> None:
        """Writes changed variables. The rest of the file stays, for other versions of the game."""
        self._unwritten |= self._collect_changes(program, variables)
        if self._unwritten and not self._read_failed:
            try:
                stored = self._read_file() | self._unwritten
                self.files[_VARIABLES] = container.to_bytes(_FILE_TYPE, {"variables": stored})
                self._unwritten = {}
            except (OSError, container.NewerVersion) as error:
                self._warn(error)

    def _warn(self, error: Exception) -> None:
        where = self.describe(_VARIABLES)
        if not self._has_warned:
            warn(f"Scores and settings cannot be kept in {where}. {error_reason(error)}")
        self._has_warned = True


def back_up(files: MutableMapping[str, bytes], name: str, reason: str) -> str:
    """Copies a file to a name that nothing will overwrite, and returns that name."""
    data, number = files[name], 1
    while files.setdefault(f"{name}.{reason}-{number}", data) != data:
        number += 1
    return f"{name}.{reason}-{number}"


def error_reason(error: Exception) -> str:
    return f"{error.strerror}." if isinstance(error, OSError) else str(error)


def warn(message: str) -> None:
    print(message, file=sys.stderr)

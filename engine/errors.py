"""Errors in a game's files, each with the file and line where the mistake was written."""

import difflib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

LINE_END = re.compile(r"\r\n|\r|\n")
_SYNONYMS = {  # names from other engines and languages, and ours for the same thing
    "int": "floor",
    "str": "text",
    "float": "number",
    "rand": "random",
    "length": "len",
    "color": "fill",
    "colour": "fill",
    "radius": "circle",
    "src": "image",
    "rotation": "angle",
    "template": "extends",
    "type": "extends",
    "text": "value",
    "value": "to",
    "key": "keys",
    "return": "enter",
    "esc": "escape",
    "update": "tick",
    "collision": "collide",
}
MAX_PROBLEMS = 200  # per report, since each "Did you mean" hint costs a search
OUT_OF_MEMORY = "There is not enough memory for this."
_MAX_MESSAGE_LENGTH = 1000
_MAX_QUOTE_LENGTH = 160


class Source:
    """A file that error messages can quote. Its lines are read only when a message needs them."""

    def __init__(self, path: Path, read: Callable[[], str]) -> None:
        self.path = path
        self.folder = path.absolute().parent
        self._read = read

    @cached_property
    def lines(self) -> list[str]:
        return LINE_END.split(self._read())

    def locate(self, origin: "Origin") -> tuple[int, int]:
        """The origin's line, counting from 1, and column, counting from 0."""
        return origin.index, origin.column


@dataclass(frozen=True, slots=True)
class Origin:
    """A position in a source file."""

    source: Source
    index: int  # the element's index in an XML file; the line number in any other file
    attribute: str | None = None
    # Inside a routine: the `<call>` that led here. It is left out of comparisons, so that a mistake
    # which every call shares is reported once.
    call: "Origin | None" = field(default=None, compare=False)
    column: int = 0

    @classmethod
    def in_file(cls, path: Path, line: int) -> "Origin":
        """A line of a text file, counting from 1."""
        return cls(Source(path, lambda: path.read_text("utf-8-sig", "replace")), line)

    def at(self, attribute: str) -> "Origin":
        return Origin(self.source, self.index, attribute, self.call)

    @property
    def line(self) -> int:
        return self.source.locate(self)[0]

    def quote(self) -> str:
        line, column = self.source.locate(self)
        text = "".join(self.source.lines[line - 1 : line])
        if len(text) > _MAX_QUOTE_LENGTH:
            is_json = text.startswith(('"', "{"), column)
            text = text[column if is_json else max(text.rfind("<", 0, column + 1), 0) :].strip()
            text = text[:_MAX_QUOTE_LENGTH] + "…" * (len(text) > _MAX_QUOTE_LENGTH)
        return text.strip()

    @property
    def brief(self) -> str:
        """`file:line`, without the folder."""
        return f"{self.source.path.name}:{self.line}"

    def __str__(self) -> str:
        return f"{self.source.path}:{self.line}"


@dataclass(frozen=True, slots=True)
class Problem:
    message: str
    origin: Origin | None = None

    def __str__(self) -> str:
        message, half = self.message, _MAX_MESSAGE_LENGTH // 2
        if len(message) > _MAX_MESSAGE_LENGTH:  # keep both ends, since the cause may be at either
            message = f"{message[:half]}…{message[-half:]}"
        if self.origin is None:
            return message
        quote, call = self.origin.quote(), self.origin.call
        text = f"{self.origin}: {message}" + (f"\n    {quote}" if quote else "")
        while call:
            text, call = f"{text}\n    called from {call}: {call.quote()}", call.call
        return text


class GameError(Exception):
    """One or more mistakes in a game, or in the way it is used."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__(*problems)
        self.problems = problems

    def __str__(self) -> str:
        return "\n".join(map(str, self.problems))


class Invalid(GameError):
    """A mistake with no location yet. A caller that knows the location adds it with `at`."""

    def __init__(self, message: str) -> None:
        super().__init__(Problem(message))

    def at(self, origin: Origin | None, prefix: str = "") -> GameError:
        return GameError(Problem(f"{prefix}{self}", origin))


class MissingEntity(Invalid):
    """The game used an entity that is none, destroyed or in a covered scene."""


class UnknownName(Invalid, AttributeError):
    """An entity has no such variable or field. An AttributeError too, so `hasattr` works."""


class _TooManyProblems(GameError):
    """Stops checking once a report is full."""


class Report:
    """Collects mistakes, so that one load can show them all."""

    def __init__(self) -> None:
        self._problems: dict[Problem, None] = {}

    def add(self, origin: Origin | None, message: str) -> None:
        self._add_problem(Problem(message, origin))

    def _add_problem(self, problem: Problem) -> None:
        if len(self._problems) >= MAX_PROBLEMS and problem not in self._problems:
            message = f"Checking stops here, after {MAX_PROBLEMS} mistakes."
            problems, self._problems = self.problems, {}
            raise _TooManyProblems(*problems, Problem(message, problem.origin))
        self._problems[problem] = None

    @contextmanager
    def catching(self, origin: Origin | None, prefix: str = "") -> Iterator[None]:
        """Records a mistake raised inside the block, and carries on after the block."""
        try:
            yield
        except Invalid as error:
            self.add(origin, f"{prefix}{error}")
        except _TooManyProblems:
            raise
        except GameError as error:
            for problem in error.problems:
                self._add_problem(problem)
        except RecursionError:
            self.add(origin, f"{prefix}This is nested too deeply. Split it up.")
        except MemoryError:
            self.add(origin, prefix + OUT_OF_MEMORY)

    @property
    def problems(self) -> list[Problem]:
        return sorted(self._problems, key=_position)

    @property
    def is_clean(self) -> bool:
        return not self._problems

    def raise_any(self) -> None:
        if self._problems:
            problems, self._problems = self.problems, {}
            raise GameError(*problems)


def _position(problem: Problem) -> tuple[str, int]:
    origin = problem.origin
    return (str(origin.source.path), origin.line) if origin else ("", 0)


def suggest(name: str, known: Iterable[str]) -> str:
    """A hint to append to an error: the closest known name, or a list if there are few."""
    choices = {choice.lower(): choice for choice in sorted(known)}
    if synonym := choices.get(_SYNONYMS.get(name.lower(), "")):
        return f" Did you mean '{synonym}'?"
    if close := difflib.get_close_matches(name.lower(), choices, n=1):
        return f" Did you mean '{choices[close[0]]}'?"
    return f" Choose from: {', '.join(choices.values())}." if 0 < len(choices) <= 12 else ""


def unreadable(file: object, error: OSError) -> Invalid:
    return Invalid(f"Cannot read '{file}': {error.strerror}.")


def unknown(what: str, name: str, known: Iterable[str]) -> Invalid:
    return Invalid(f"There is no {what} '{name}'.{suggest(name, known)}")

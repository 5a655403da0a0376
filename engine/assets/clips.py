"""Animation frames. A `FrameSet` has all of a file's, and a `FrameClip` is a sequence of them."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

from engine.errors import Invalid, suggest
from engine.schema.field_types import FieldType, ValueContext
from engine.schema.values import ValueType, type_of, wrong_type

MAX_FRAMES = 10_000  # of a sheet or a clip


class FrameClip(NamedTuple):
    frames: tuple[int, ...]
    loop: bool = True
    fps: float | None = None  # overrides the frames' own durations
    next: str | None = None


def ping_pong(frames: Sequence[int], loop: bool = True) -> tuple[int, ...]:
    """The frames forwards and then backwards, without repeating the first or the last."""
    return (*frames, *frames[-2 : 0 if loop else None : -1])


def clips_by_name(names: Sequence[str]) -> dict[str, FrameClip]:
    """Groups numbered frames: `walk 1` and `walk 2` make the clip `walk`."""
    numbered = defaultdict(list)
    for frame, name in enumerate(names):
        name = name.removesuffix(")")
        stem = name.rstrip("0123456789")
        numbered[stem.rstrip(" _-/.(")].append((int(name[len(stem) :][:18] or 0), frame))
    return {
        name: FrameClip(tuple(frame for _, frame in sorted(frames)))
        for name, frames in numbered.items()
        if name
    }


@dataclass(eq=False)
class FrameSet:
    title: str
    names: Sequence[str]
    clips: Mapping[str, FrameClip] = field(default_factory=dict)
    milliseconds: Sequence[int] | None = None

    def number(self, frame: float | str) -> int:
        """The index of a frame that is given by name or number."""
        if isinstance(frame, str):
            for name in (frame, frame.rpartition(".")[0]):
                if name and name in self.names:
                    return self.names.index(name)
            hint = suggest(frame, filter(None, self.names))
            raise Invalid(f"'{self.title}' has no frame '{frame}'.{hint}")
        if not 0 <= frame < len(self.names):
            last = len(self.names) - 1
            raise Invalid(f"'{self.title}' has the frames 0 to {last}, and no frame {frame:g}.")
        return int(frame)

    def numbers(self, text: str) -> tuple[int, ...]:
        """Parses a list of frames, such as `0-3 7 idle`, into indices."""
        frames: list[int] = []
        for word in re.sub(r"(?<=\d)\s*(?:-|\.\.)\s*(?=\d)", "-", text).replace(",", " ").split():
            if ends := re.fullmatch(r"(\d+)(?:-(\d+))?", word):
                first, last = (self.number(float(end or ends[1])) for end in ends.groups())
                frames += range(first, last + 1) if first <= last else range(first, last - 1, -1)
            else:
                frames.append(self.number(word))
            if len(frames) > MAX_FRAMES:
                raise Invalid(f"A clip has at most {MAX_FRAMES:,} frames.")
        if not frames:
            raise Invalid("'frames' is empty.")
        return tuple(frames)


class HasFrames:
    """The base of a component whose frames an `<animation>` can play."""

    __slots__ = ()
    frame_set_fields: ClassVar[tuple[str, ...]]

    @staticmethod
    def frame_set(*fields: Any) -> FrameSet:
        """The component's frames, given the values of its `frame_set_fields`."""
        raise NotImplementedError


def cache_key(value: Any) -> Any:
    """A cache key for a field's value. A file's is its path, since two files can share a name."""
    return getattr(value, "path", value)


class FrameType(FieldType):
    may_hold_entities = False
    label = "number or name"

    def parse(self, text: str, place: ValueContext) -> Any:
        return float(text) if re.fullmatch(r"\s*-?\d+\s*", text) else text.strip()

    def accept(self, value: Any, place: ValueContext) -> Any:
        if type_of(value) not in (ValueType.NUMBER, ValueType.TEXT):
            raise wrong_type("a frame's number or name", value)
        return super().accept(value, place)

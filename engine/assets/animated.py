"""Reads all the frames of an image file: Aseprite's, or an animated GIF, PNG or WebP."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

from engine.assets.clips import MAX_FRAMES
from engine.assets.images import (
    MAX_IMAGE_SIDE,
    is_aseprite,
    opened_aseprite,
    opened_image,
    premultiplied_image,
    read_image,
)
from engine.errors import Invalid
from engine.file_cache import file_reader

if TYPE_CHECKING:
    from PIL.Image import Image


class AnimatedImage(NamedTuple):
    pictures: Sequence["Image"]  # RGBA with premultiplied alpha
    milliseconds: Sequence[int]
    # As in the JSON that Aseprite exports:
    tags: Sequence[dict[str, Any]] = ()
    slices: Sequence[dict[str, Any]] = ()


@file_reader
def read_animated(path: Path) -> AnimatedImage | None:
    """None for a still image."""
    if is_aseprite(path):
        return _from_aseprite(path)
    return _from_pillow(path) if read_image(path).info["is_animated"] else None


def read_picture(path: Path, number: int | None) -> "Image":
    """One frame of an image file, or the still image for None. Too few frames are repeated."""
    if number is None or not (animated := read_animated(path)):
        return read_image(path)
    return animated.pictures[number % len(animated.pictures)]


def _excess(frame_count: int, size: tuple[int, int]) -> str | None:
    """What is too large about an animation, if anything is."""
    if frame_count > MAX_FRAMES:
        return f"it has over {MAX_FRAMES:,} frames"
    if frame_count * size[0] * size[1] > MAX_IMAGE_SIDE**2:
        return "its frames add up to more than the largest image"
    return None


def _from_aseprite(path: Path) -> AnimatedImage:
    with opened_aseprite(path) as flattener:
        file = flattener.file
        if excess := _excess(len(file.frames), file.size):
            raise Invalid(excess)
        pictures = [premultiplied_image(flattener.picture(n)) for n in range(len(file.frames))]
    # A tag can outlast frames that were deleted.
    last = len(pictures) - 1
    tags = [tag | {end: min(tag[end], last) for end in ("from", "to")} for tag in file.tags]
    return AnimatedImage(pictures, [frame.milliseconds for frame in file.frames], tags, file.slices)


def _from_pillow(path: Path) -> AnimatedImage:
    pictures: list[Image] = []
    durations = []
    with opened_image(path) as file:
        size = file.size
        # A PNG may start with a still picture, for programs that cannot animate it.
        for number in count(bool(file.info.get("default_image"))):
            try:
                file.seek(number)
            except EOFError:
                break
            if file.size != size:
                raise Invalid(f"Frame {number} of '{path.name}' reaches outside the image.")
            if excess := _excess(len(pictures) + 1, size):
                raise Invalid(f"'{path.name}' cannot be read: {excess}.")
            pictures.append(premultiplied_image(file))
            duration = round(file.info.get("duration", 0))
            # Browsers show a frame of 10 ms or less for 100 ms, and files are made to suit them.
            durations.append(min(duration, 65_535) if duration > 10 else 100)
        if not pictures:
            raise Invalid(f"'{path.name}' is damaged: it has no frames.")
    return AnimatedImage(pictures, durations)

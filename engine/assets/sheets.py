"""Reads sprite sheets: where each frame is on an image, from a grid, the image or another file."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path, PureWindowsPath
from typing import Any

from engine.assets.animated import read_animated
from engine.assets.clips import MAX_FRAMES, FrameClip, FrameSet, clips_by_name, ping_pong
from engine.assets.images import MAX_IMAGE_SIDE, Frame, Region, checked_region, read_image
from engine.assets.slices import Slice, read_slices, sliced
from engine.document import MalformedXml, read_xml
from engine.errors import Invalid, suggest, unreadable
from engine.file_cache import contents, file_reader, track
from engine.schema.field_types import NO_CONTEXT, File, FileType, ValueContext, WholeNumber

_FORMATS = "Aseprite's or TexturePacker's JSON, or a <TextureAtlas>"
MAX_TAGGED_FRAMES = 1_000_000  # in all of a file's tags


@dataclass(eq=False)
class SpriteSheet:
    frame_set: FrameSet
    frames: Sequence[Frame]
    image: Path
    slices: Mapping[str, Slice] = field(default_factory=dict)
    _sliced: dict[str, "SpriteSheet"] = field(default_factory=dict)

    def sliced(self, name: str) -> "SpriteSheet":
        """The same frames and clips, showing only what is inside one of Aseprite's slices."""
        if name not in self._sliced:
            title = self.frame_set.title
            if name not in self.slices:
                raise Invalid(f"'{title}' has no slice '{name}'.{suggest(name, self.slices)}")
            try:
                frames = sliced(self.frames, self.slices[name])
            except Invalid as error:
                raise Invalid(f"The slice '{name}' of '{title}' {error}.") from None
            self._sliced[name] = SpriteSheet(self.frame_set, frames, self.image)
        return self._sliced[name]


@file_reader
def image_sheet(image: Path, region: Region | None) -> SpriteSheet:
    """The frames that an image file has of its own. A still image has one."""
    if not (animated := read_animated(image)):
        return grid_sheet(image, region, None, 0)
    region, count = checked_region(image, region), len(animated.pictures)
    frames = [Frame(region, region[2:], picture=number) for number in range(count)]
    frame_set = FrameSet(image.name, [""] * count, milliseconds=animated.milliseconds)
    try:
        frame_set.clips = _clips_from_tags(animated.tags, frame_set)
    except Invalid as error:
        raise Invalid(f"In '{image.name}': {error}") from None
    return SpriteSheet(frame_set, frames, image, read_slices(animated.slices))


@file_reader
def grid_sheet(
    image: Path, region: Region | None, grid: tuple[int, int] | None, spacing: int
) -> SpriteSheet:
    left, top, width, height = checked_region(image, region)
    frame_width, frame_height = size = grid or (width, height)
    starts = [
        range(start, start + length - side + 1, side + spacing)
        for start, length, side in ((left, width, frame_width), (top, height, frame_height))
    ]
    if not 0 < (count := len(starts[0]) * len(starts[1])) <= MAX_FRAMES:
        raise Invalid(
            f"'{image.name}' is {width} by {height}, which a grid of {frame_width} by "
            f"{frame_height} cuts into {count:,} frames. 'grid' is the size of one frame."
        )
    frames = [Frame((x, y, *size), size) for y in starts[1] for x in starts[0]]
    return SpriteSheet(FrameSet(image.name, [""] * len(frames)), frames, image)


@file_reader
def read_sheet(path: Path, image: Path | None) -> SpriteSheet:
    """`image`, if given, overrides the image that the file names."""
    try:
        read = _from_xml if path.suffix.lower() == ".xml" else _from_json
        frame_set, frames, image_name, slices = read(path)
    except MalformedXml as error:
        cause = f"{error.cause}, on line {error.origin.line}"
        raise Invalid(f"'{path.name}' is not {_FORMATS}: {cause}.") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise Invalid(f"'{path.name}' is not {_FORMATS}: {error}.") from None
    except OSError as error:
        raise unreadable(path.name, error) from None
    except KeyError as error:
        raise Invalid(f"'{path.name}' lacks {error}. A sheet is {_FORMATS}.") from None
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        raise Invalid(f"'{path.name}' is not {_FORMATS}.") from None
    except Invalid as error:
        raise Invalid(f"In '{path.name}': {error}") from None
    if not 0 < len(frames) <= MAX_FRAMES:
        raise Invalid(f"'{path.name}' must have from 1 to {MAX_FRAMES:,} frames, as {_FORMATS}.")
    image = image or _image_of(path, image_name)
    if sum(frame.region[2] * frame.region[3] for frame in set(frames)) > MAX_IMAGE_SIDE**2:
        raise Invalid(f"The frames of '{path.name}' add up to more than the largest image.")
    for frame in frames:
        checked_region(image, frame.region)
    return SpriteSheet(frame_set, frames, image, slices)


def _image_of(sheet: Path, name: str) -> Path:
    """Finds a sheet's image: as named, beside the sheet, or as a PNG with the sheet's own name.

    The name is often wrong: exporters write absolute paths, and Kenney's atlases all say
    `sheet.png`.
    """
    basename, same_stem = PureWindowsPath(name).name, sheet.with_suffix(".png").name
    names = [basename, name, same_stem] if Path(name).is_absolute() else [name, basename, same_stem]
    found = next((each for each in names if (sheet.parent / each).is_file()), None)
    advice = "Give <sprite> an 'image'."
    if found is None:  # No "did you mean": a similar name would be another sheet's image.
        for each in names:
            track(sheet.parent / each)
        missing = " or ".join(f"'{each}'" for each in dict.fromkeys([basename, same_stem]))
        raise Invalid(f"'{sheet.name}' names its image. There is no file {missing}. {advice}")
    try:
        file: File = FileType("", read_image).accept(found, ValueContext(sheet.parent))
    except Invalid as error:
        raise Invalid(f"'{sheet.name}' names its image. {error} {advice}") from None
    return file.path


def _frame(box: list[Any], corner: list[Any], size: list[Any], is_turned: bool) -> Frame:
    """`box` is the region on the image; `corner` is its offset in the untrimmed frame's `size`."""
    x, y, width, height, left, top, *full_size = (
        WholeNumber(-1e6, 1e6).accept(round(float(number)), NO_CONTEXT)
        for number in (*box, *corner, *size)
    )
    if min(x, y, width, height) < 0:
        raise Invalid(f"The frame at {x} {y} has a negative place or size.")
    if not (width and height):
        return Frame((0, 0, 1, 1), (full_size[0], full_size[1]), is_empty=True)
    return Frame((x, y, width, height), (full_size[0], full_size[1]), (left, top), is_turned)


def _stem(name: str) -> str:
    return re.sub(r"\.[A-Za-z]\w*$", "", name)


def _from_json(path: Path) -> tuple[FrameSet, list[Frame], str, dict[str, Slice]]:
    document = json.loads(contents(path))
    if "textures" in document:  # as TexturePacker writes it for Phaser
        if len(document["textures"]) != 1:
            raise Invalid("A sheet has one image. Export it without Multipack.")
        document = document["textures"][0] | {"meta": document["textures"][0]}
    listed, meta = document["frames"], document.get("meta", {})
    entries = listed.items() if isinstance(listed, dict) else ((e["filename"], e) for e in listed)
    names, frames, durations = [], [], []
    for name, entry in entries:
        x, y, width, height = (entry["frame"][key] for key in "xywh")
        corner = [entry.get("spriteSourceSize", {}).get(key, 0) for key in "xy"]
        size = [entry.get("sourceSize", entry["frame"])[key] for key in "wh"]
        box = [x, y, height, width] if entry.get("rotated") else [x, y, width, height]
        frames.append(_frame(box, corner, size, bool(entry.get("rotated"))))
        names.append(_stem(name))
        duration = float(entry.get("duration", 100))
        durations.append(WholeNumber(1, 65_535).accept(duration, NO_CONTEXT))
    frame_set = FrameSet(path.name, names, milliseconds=durations)
    frame_set.clips = _clips_from_tags(meta.get("frameTags", ()), frame_set) or clips_by_name(names)
    image = str(meta.get("image", path.with_suffix(".png").name))
    return frame_set, frames, image, read_slices(meta.get("slices", ()))


def _clips_from_tags(tags: Sequence[dict[str, Any]], frame_set: FrameSet) -> dict[str, FrameClip]:
    clips, total = {}, 0
    for tag in tags:
        try:
            clip = clips[str(tag["name"])] = _clip_from_tag(tag, frame_set)
        except Invalid as error:
            raise Invalid(f"{error} That is in the tag '{tag['name']}'.") from None
        if (total := total + len(clip.frames)) > MAX_TAGGED_FRAMES:
            raise Invalid(f"Its tags have over {MAX_TAGGED_FRAMES:,} frames in all.")
    return clips


def _clip_from_tag(tag: dict[str, Any], frame_set: FrameSet) -> FrameClip:
    """The clip for an Aseprite tag. As there, each direction of a ping-pong is one repeat."""
    frames = frame_set.numbers(f"{int(tag['from'])}-{int(tag['to'])}")
    direction = tag.get("direction", "")
    frames = frames[::-1] if "reverse" in direction else frames
    repeats = WholeNumber(0, 1000).accept(int(tag.get("repeat", 0)), NO_CONTEXT)
    is_pingpong = "pong" in direction
    if len(frames) * repeats > MAX_FRAMES:
        raise Invalid(f"With its repeats, a tag has at most {MAX_FRAMES:,} frames.")
    if not repeats:
        return FrameClip(ping_pong(frames) if is_pingpong else frames)
    if not is_pingpong:
        return FrameClip(frames * repeats, loop=False)
    length = (len(frames) - 1) * repeats + 1
    return FrameClip((ping_pong(frames) * repeats)[:length], loop=False)


def _from_xml(path: Path) -> tuple[FrameSet, list[Frame], str, dict[str, Slice]]:
    root = read_xml(path, max_depth=64)
    names, frames = [], []
    # The Starling and Sparrow format
    for entry in (each.attributes for each in root.walk() if each.tag == "SubTexture"):
        box = [entry[key] for key in ("x", "y", "width", "height")]
        is_turned = entry.get("rotated") == "true"
        width, height = box[:1:-1] if is_turned else box[2:]
        corner = [-float(entry.get(key, 0)) for key in ("frameX", "frameY")]
        size = [entry.get("frameWidth", width), entry.get("frameHeight", height)]
        frames.append(_frame(box, corner, size, is_turned))
        names.append(_stem(entry["name"]))
    # TexturePacker's generic XML
    for entry in (each.attributes for each in root.walk() if each.tag == "sprite"):
        box, is_turned = [entry[key] for key in "xywh"], entry.get("r") == "y"
        width, height = box[:1:-1] if is_turned else box[2:]
        corner = [float(entry.get(key, 0)) for key in ("oX", "oY")]
        size = [entry.get("oW", width), entry.get("oH", height)]
        frames.append(_frame(box, corner, size, is_turned))
        names.append(_stem(entry["n"]))
    image = root.get("imagePath", path.with_suffix(".png").name)
    return FrameSet(path.name, names, clips_by_name(names)), frames, image, {}

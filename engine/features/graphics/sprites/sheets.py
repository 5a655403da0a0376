"""Where the frames are on an image: in a grid, or as a JSON or XML file says."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path, PureWindowsPath
from typing import Any

from engine.assets.clips import MOST_FRAMES, FrameClip, FrameSet, clips_by_name, there_and_back
from engine.document import MalformedXml, read_xml
from engine.errors import Invalid, unreadable
from engine.features.graphics.sprites.images import (
    LARGEST_SIDE,
    Frame,
    Region,
    checked_region,
    read_image,
)
from engine.file_cache import asset, contents, note
from engine.schema.field_types import NO_CONTEXT, File, FileType, ValueContext, WholeNumber

_FORMS = "Aseprite's or TexturePacker's JSON, or a <TextureAtlas>"


@dataclass(eq=False)
class Sheet:
    film: FrameSet
    frames: Sequence[Frame]
    image: Path


@asset
def grid_sheet(
    image: Path, region: Region | None, grid: tuple[int, int] | None, spacing: int
) -> Sheet:
    left, top, width, height = checked_region(image, region)
    across, down = grid or (width, height)
    places = [
        range(start, start + whole - side + 1, side + spacing)
        for start, whole, side in ((left, width, across), (top, height, down))
    ]
    if not 0 < len(places[0]) * len(places[1]) <= MOST_FRAMES:
        raise Invalid(
            f"'{image.name}' is {width} by {height}, which a grid of {across} by {down} cuts into "
            f"{len(places[0]) * len(places[1]):,} frames. 'grid' is the size of one frame."
        )
    frames = [Frame((x, y, across, down), (across, down)) for y in places[1] for x in places[0]]
    return Sheet(FrameSet(image.name, [""] * len(frames)), frames, image)


@asset
def read_sheet(path: Path, image: Path | None) -> Sheet:
    """`image` is in place of the one that the file names."""
    try:
        read = _from_xml if path.suffix.lower() == ".xml" else _from_json
        film, frames, image_name = read(path)
    except MalformedXml as error:
        where = f"{error.cause}, on line {error.origin.line}"
        raise Invalid(f"'{path.name}' is not {_FORMS}: {where}.") from None
    except (json.JSONDecodeError, UnicodeError, RecursionError) as error:
        raise Invalid(f"'{path.name}' is not {_FORMS}: {error}.") from None
    except OSError as error:
        raise unreadable(path.name, error) from None
    except KeyError as error:
        raise Invalid(f"'{path.name}' lacks {error}. A sheet is {_FORMS}.") from None
    except (TypeError, ValueError, LookupError, AttributeError, OverflowError):
        raise Invalid(f"'{path.name}' is not {_FORMS}.") from None
    except Invalid as error:
        raise Invalid(f"In '{path.name}': {error}") from None
    if not 0 < len(frames) <= MOST_FRAMES:
        raise Invalid(f"'{path.name}' must have from 1 to {MOST_FRAMES:,} frames, as {_FORMS}.")
    image = image or _image_of(path, image_name)
    if sum(frame.region[2] * frame.region[3] for frame in set(frames)) > LARGEST_SIDE**2:
        raise Invalid(f"The frames of '{path.name}' add up to more than the largest image.")
    for frame in frames:
        checked_region(image, frame.region)
    return Sheet(film, frames, image)


def _image_of(sheet: Path, name: str) -> Path:
    """Exporters write where it was on their machine, and Kenney's atlases all say `sheet.png`."""
    beside, own = PureWindowsPath(name).name, sheet.with_suffix(".png").name
    names = [beside, name, own] if Path(name).is_absolute() else [name, beside, own]
    found = next((each for each in names if (sheet.parent / each).is_file()), None)
    advice = "Give <sprite> an 'image'."
    if found is None:  # with no hint, since a similar name would be that of another sheet's image
        for each in names:
            note(sheet.parent / each)
        missing = " or ".join(f"'{each}'" for each in dict.fromkeys([beside, own]))
        raise Invalid(f"'{sheet.name}' names its image. There is no file {missing}. {advice}")
    try:
        file: File = FileType("", read_image).accept(found, ValueContext(sheet.parent))
    except Invalid as error:
        raise Invalid(f"'{sheet.name}' names its image. {error} {advice}") from None
    return file.path


def _frame(box: list[Any], corner: list[Any], size: list[Any], is_turned: bool) -> Frame:
    """`box` is its place on the image, and `corner` that of what was left after trimming."""
    x, y, width, height, left, top, *whole = (
        WholeNumber(-1e6, 1e6).accept(round(float(number)), NO_CONTEXT)
        for number in (*box, *corner, *size)
    )
    if min(x, y, width, height) < 0:
        raise Invalid(f"The frame at {x} {y} has a negative place or size.")
    if not (width and height):
        return Frame((0, 0, 1, 1), (whole[0], whole[1]), is_empty=True)
    return Frame((x, y, width, height), (whole[0], whole[1]), (left, top), is_turned)


def _stem(name: str) -> str:
    return re.sub(r"\.[A-Za-z]\w*$", "", name)


def _from_json(path: Path) -> tuple[FrameSet, list[Frame], str]:
    document = json.loads(contents(path))
    if "textures" in document:  # as TexturePacker writes it for Phaser
        if len(document["textures"]) != 1:
            raise Invalid("A sheet has one image. Export it without Multipack.")
        document = document["textures"][0] | {"meta": document["textures"][0]}
    listed, meta = document["frames"], document.get("meta", {})
    entries = listed.items() if isinstance(listed, dict) else ((e["filename"], e) for e in listed)
    names, frames, times = [], [], []
    for name, entry in entries:
        x, y, width, height = (entry["frame"][key] for key in "xywh")
        corner = [entry.get("spriteSourceSize", {}).get(key, 0) for key in "xy"]
        size = [entry.get("sourceSize", entry["frame"])[key] for key in "wh"]
        box = [x, y, height, width] if entry.get("rotated") else [x, y, width, height]
        frames.append(_frame(box, corner, size, bool(entry.get("rotated"))))
        names.append(_stem(name))
        times.append(WholeNumber(1, 65_535).accept(float(entry.get("duration", 100)), NO_CONTEXT))
    film = FrameSet(path.name, names, milliseconds=times)
    tags = {str(tag["name"]): _tagged(tag, film) for tag in meta.get("frameTags", ())}
    film.reels = tags or clips_by_name(names)
    return film, frames, str(meta.get("image", path.with_suffix(".png").name))


def _tagged(tag: dict[str, Any], film: FrameSet) -> FrameClip:
    """As in Aseprite, each way of a ping-pong counts as one repeat."""
    frames = film.numbers(f"{int(tag['from'])}-{int(tag['to'])}")
    direction = tag.get("direction", "")
    frames = frames[::-1] if "reverse" in direction else frames
    repeats, turns = (
        WholeNumber(0, 1000).accept(int(tag.get("repeat", 0)), NO_CONTEXT),
        "pong" in direction,
    )
    if len(frames) * repeats > MOST_FRAMES:
        raise Invalid(f"With its repeats, a tag has at most {MOST_FRAMES:,} frames.")
    if not repeats:
        return FrameClip(there_and_back(frames) if turns else frames)
    if not turns:
        return FrameClip(frames * repeats, loop=False)
    return FrameClip(
        (there_and_back(frames) * repeats)[: (len(frames) - 1) * repeats + 1], loop=False
    )


def _from_xml(path: Path) -> tuple[FrameSet, list[Frame], str]:
    root = read_xml(path, max_depth=64)
    names, frames = [], []
    for entry in (each.attributes for each in root.walk() if each.tag == "SubTexture"):
        box = [entry[key] for key in ("x", "y", "width", "height")]
        is_turned = entry.get("rotated") == "true"
        width, height = box[:1:-1] if is_turned else box[2:]
        corner = [-float(entry.get(key, 0)) for key in ("frameX", "frameY")]
        size = [entry.get("frameWidth", width), entry.get("frameHeight", height)]
        frames.append(_frame(box, corner, size, is_turned))
        names.append(_stem(entry["name"]))
    # TexturePacker's own form
    for entry in (each.attributes for each in root.walk() if each.tag == "sprite"):
        box, is_turned = [entry[key] for key in "xywh"], entry.get("r") == "y"
        width, height = box[:1:-1] if is_turned else box[2:]
        corner = [float(entry.get(key, 0)) for key in ("oX", "oY")]
        frames.append(
            _frame(box, corner, [entry.get("oW", width), entry.get("oH", height)], is_turned)
        )
        names.append(_stem(entry["n"]))
    image = root.get("imagePath", path.with_suffix(".png").name)
    return FrameSet(path.name, names, clips_by_name(names)), frames, image

"""Makes the PNG files that turn a flat picture into a lit sprite."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from engine.assets.animated import read_animated, read_picture
from engine.assets.images import read_image
from engine.assets.sheets import grid_sheet
from engine.devtools.files import reporting_write_errors
from engine.devtools.surface_maps import Surface
from engine.errors import Invalid
from engine.features.graphics.sprites.images import read_map

# For each field of <sprite>, what is added to the picture's name.
SUFFIXES = {
    "image": "palette",
    "normal_map": "normals",
    "occlusion_map": "occlusion",
    "shadow_map": "shadow",
}


@dataclass(frozen=True)
class BakeSettings:
    """The options of `engine bake`, whose help describes them."""

    roundness: float
    bumps: float
    height_map: Path | None
    depth: float
    sun_angle: float
    sun_tilt: float
    grid: tuple[int, int] | None
    spacing: int
    palette: bool


class _ColorGroup(NamedTuple):
    members: Any  # indices of colours
    mean: Any
    errors: Any  # for each channel: the sum of the pixels' squared differences from the mean


def bake_files(image: Path, folder: Path, settings: BakeSettings, force: bool) -> dict[str, Path]:
    """Returns the files that it wrote, by the field of <sprite> that each is for."""
    fields = [field for field in SUFFIXES if field != "image" or settings.palette]
    paths = {field: folder / f"{image.stem}_{SUFFIXES[field]}.png" for field in fields}
    sources = list(filter(None, (image, settings.height_map)))
    for source in sources:
        if not source.is_file():
            raise Invalid(f"There is no file {source}.")
    for path in filter(Path.exists, paths.values()):
        if any(map(path.samefile, sources)):
            raise Invalid(f"Baking would write over {path}, which it reads. Rename that file.")
        if not force:
            raise Invalid(f"{path} is there already. To replace it, add --force.")
    animated = None if settings.grid else read_animated(image)  # a grid cuts up the first frame
    count = len(animated.pictures) if animated else 1
    if count > 1 and settings.palette:
        raise Invalid(f"{image} is animated, and --palette is for a still image or a sheet.")
    if settings.height_map:
        read_map(settings.height_map, image)  # checks its size
    baked = [_bake(image, number, settings) for number in range(count)]
    for field, path in paths.items():
        first, *later = (pictures[field] for pictures in baked)
        with reporting_write_errors(path):
            folder.mkdir(parents=True, exist_ok=True)
            # Given durations, Pillow would merge equal frames, and the numbers would not match.
            first.save(path, save_all=bool(later), append_images=later)
    return paths


def _bake(image: Path, number: int, settings: BakeSettings) -> dict[str, Image.Image]:
    """The maps for one of an animated image's pictures, by the field of <sprite>."""
    picture = read_picture(image, number).convert("RGBA")
    source = read_picture(settings.height_map or image, number).convert("RGBA")
    brightness = np.asarray(source.convert("L"), np.float32) / 255
    alpha = np.asarray(picture.getchannel("A"))
    # The engine reads only a normal's red and green. A constant blue costs almost no bytes.
    normals = np.full((*alpha.shape, 3), (128, 128, 255), np.float32)
    occlusion, sunlight = np.ones((2, *alpha.shape), np.float32)
    for frame in grid_sheet(image, None, settings.grid, settings.spacing).frames:
        left, top, width, height = frame.region
        box = np.s_[top : top + height, left : left + width]
        if not alpha[box].any():
            continue
        # Faint pixels, such as a glow or a painted shadow, are not part of the body.
        inside = alpha[box] > alpha[box].max() // 2
        if settings.height_map:
            surface = Surface(brightness[box] * settings.depth, inside)
        else:
            surface = Surface.from_picture(
                brightness[box], inside, settings.roundness, settings.bumps
            )
        normals[box][..., :2] += 127 * surface.normals()
        occlusion[box] = surface.occlusion()
        sunlight[box] = surface.sunlight(settings.sun_angle, settings.sun_tilt)
    maps = {"normal_map": normals, "occlusion_map": 255 * occlusion, "shadow_map": 255 * sunlight}
    pictures = {name: Image.fromarray(each.round().astype(np.uint8)) for name, each in maps.items()}
    return pictures | ({"image": _with_palette(read_image(image))} if settings.palette else {})


def _with_palette(premultiplied: Image.Image) -> Image.Image:
    """The picture in at most 256 colours. One that has no more than that is unchanged.

    This is median cut with alpha, for which Pillow has only a much coarser method.
    """
    packed = np.asarray(premultiplied).view(np.uint32).ravel()
    unique, inverse, counts = np.unique(packed, return_inverse=True, return_counts=True)
    colors = unique.view(np.uint8).reshape(-1, 4).astype(float)

    def group(members: Any) -> _ColorGroup:
        mean = np.average(colors[members], 0, counts[members])
        return _ColorGroup(members, mean, counts[members] @ (colors[members] - mean) ** 2)

    # Clear, translucent and opaque pixels never share a colour, so that the outline stays exact.
    kinds = np.digitize(colors[:, 3], (1, 255))
    groups = [group(np.flatnonzero(kinds == kind)) for kind in np.unique(kinds)]
    while len(groups) < min(256, len(colors)):
        worst = groups.pop(int(np.argmax([each.errors.max() for each in groups])))
        channel = worst.errors.argmax()
        is_above = colors[worst.members, channel] > worst.mean[channel]
        groups += [group(worst.members[is_above]), group(worst.members[~is_above])]
    indices = np.zeros(len(colors), np.uint8)
    for index, each in enumerate(groups):
        indices[each.members] = index
    palette = np.array([each.mean for each in groups])
    palette[:, :3] *= 255 / np.maximum(palette[:, 3:], 1)  # a PNG's alpha is not premultiplied
    result = Image.fromarray(indices[inverse].reshape(premultiplied.size[::-1]))
    result.putpalette(palette.round().astype(np.uint8).tobytes(), "RGBA")
    return result

"""Wide blurs, made cheap by working on ever smaller copies of the picture, as mip levels are."""

import math
from typing import TYPE_CHECKING, Any

from engine.render.programs import glsl
from engine.render.textures import Target

if TYPE_CHECKING:
    from engine.render.renderer import Renderer

_FINEST_GLOW = {"low": 8, "medium": 4, "high": 2}  # game pixels to a texel, by quality


def _filter(
    renderer: "Renderer",
    name: str,
    size: tuple[int, int],
    step: str,
    source: Target,
    **uniforms: Any,
) -> Target:
    """Runs one step of blur.frag into the render target of this name."""
    target = renderer.target(name, size)
    fragment = f"#define {step}\n{glsl('blur.frag', __package__)}"
    renderer.cover(target, fragment, source=source.sampled(smoothly=True), **uniforms)
    return target


def _downsampled(renderer: "Renderer", count: int, threshold: float = 0) -> list[Target]:
    """The picture, then copies of half the size, a quarter, and so on."""
    levels = [renderer.picture]
    threshold /= renderer.picture.headroom
    for level in range(1, count + 1):
        width, height = (math.ceil(side / 2) for side in levels[-1].size)
        name, step = f"half {level}", "FIRST_HALF" if level == 1 else "HALF"
        half = _filter(renderer, name, (width, height), step, levels[-1], threshold=threshold)
        levels.append(half)
    return levels


def _blur_uniforms(renderer: "Renderer", blurred: Target, level: int) -> dict[str, Any]:
    """The uniforms for reading a blur. Sizes were rounded up, so the frame does not fill it."""
    extent = [
        frame_side / (level_side << level)
        for frame_side, level_side in zip(renderer.world_size, blurred.size, strict=True)
    ]
    texture = blurred.sampled(smoothly=True)
    return {"blurred": texture, "blurred_extent": extent, "blurred_headroom": blurred.headroom}


def gaussian(renderer: "Renderer", radius: float) -> dict[str, Any]:
    """Blurs the picture. Returns the uniforms for blur.glsl."""
    deviation = radius * renderer.placement.world_pixel_ratio
    level = max(math.floor(math.log2(deviation / 1.2)), 0)
    blurred = _downsampled(renderer, level)[-1]
    # Shrinking and enlarging blur too, so their variance is taken off.
    extra_variance = (4**level * 5 / 12 - 3 / 4) if level else 0
    sigma = math.sqrt(deviation**2 - extra_variance) / 2**level
    for name, direction in (("blur across", (1, 0)), ("blur down", (0, 1))):
        blurred = _filter(
            renderer, name, blurred.size, "GAUSSIAN", blurred, direction=direction, sigma=sigma
        )
    return _blur_uniforms(renderer, blurred, level)


def glow(renderer: "Renderer", radius: float, threshold: float) -> dict[str, Any]:
    """Averages blurs from fine up to `radius`. Returns the uniforms for bloom.glsl.

    Every step is linear, so that a glow does not flicker as things move.
    """
    ratio = renderer.placement.world_pixel_ratio
    finest = max(round(math.log2(_FINEST_GLOW[renderer.quality] * ratio)), 1)
    widest = max(math.log2(radius * ratio), finest)
    levels = _downsampled(renderer, math.ceil(widest), threshold)
    # At low quality the finest levels are skipped, and their weight goes to the next level.
    finest_at_medium = min(max(round(math.log2(_FINEST_GLOW["medium"] * ratio)), 1), finest)
    weights = {level: min(widest + 1 - level, 1) for level in range(finest, len(levels))}
    weights[finest] += finest - finest_at_medium
    total, wider = sum(weights.values()), None
    for level, weight in reversed(weights.items()):
        name, source = "bloom" if level == finest else f"glow {level}", levels[level]
        mix = weight / total, float(wider is not None)
        so_far = (wider or source).sampled(smoothly=True)
        wider = _filter(renderer, name, source.size, "SUM", source, wider=so_far, weights=mix)
    assert wider
    return _blur_uniforms(renderer, wider, finest)

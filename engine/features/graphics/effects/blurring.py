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


def _halves(renderer: "Renderer", count: int, threshold: float = 0) -> list[Target]:
    """The picture, then copies of half the size, a quarter, and so on."""
    levels = [renderer.picture]
    for level in range(1, count + 1):
        width, height = (-(-side // 2) for side in levels[-1].size)
        step, floor = "FIRST_HALF" if level == 1 else "HALF", threshold / levels[0].headroom
        levels.append(
            _filter(renderer, f"half {level}", (width, height), step, levels[-1], threshold=floor)
        )
    return levels


def _as_input(renderer: "Renderer", blurred: Target, level: int) -> dict[str, Any]:
    """The uniforms for reading a blur. A level's size is rounded up, so the frame fills only
    part."""
    shares = [
        whole / (part << level)
        for whole, part in zip(renderer.screen.size, blurred.size, strict=True)
    ]
    texture = blurred.sampled(smoothly=True)
    return {"blurred": texture, "blurred_extent": shares, "blurred_headroom": blurred.headroom}


def gaussian(renderer: "Renderer", radius: float) -> dict[str, Any]:
    """Blurs the picture. Returns the uniforms for blur.glsl."""
    deviation = radius * renderer.placement.pixel_ratio
    level = max(math.floor(math.log2(deviation / 1.2)), 0)
    blurred = _halves(renderer, level)[-1]
    # Shrinking and enlarging blur too, so their variance is taken off.
    spent = (4**level * 5 / 12 - 3 / 4) if level else 0
    spread = math.sqrt(deviation**2 - spent) / 2**level
    for name, way in (("blur across", (1, 0)), ("blur down", (0, 1))):
        blurred = _filter(
            renderer, name, blurred.size, "GAUSSIAN", blurred, direction=way, sigma=spread
        )
    return _as_input(renderer, blurred, level)


def glow(renderer: "Renderer", radius: float, threshold: float) -> dict[str, Any]:
    """Averages blurs from fine up to `radius`. Returns the uniforms for bloom.glsl.

    Every step is linear, so that a glow does not flicker as things move.
    """
    ratio = renderer.placement.pixel_ratio
    finest = max(round(math.log2(_FINEST_GLOW[renderer.quality] * ratio)), 1)
    widest = max(math.log2(radius * ratio), finest)
    levels = _halves(renderer, math.ceil(widest), threshold)
    # At low quality the finest levels are skipped, and their weight goes to the next level.
    first = min(max(round(math.log2(_FINEST_GLOW["medium"] * ratio)), 1), finest)
    weights = {level: min(widest + 1 - level, 1) for level in range(finest, len(levels))}
    weights[finest] += finest - first
    total, wider = sum(weights.values()), None
    for level, weight in reversed(weights.items()):
        name, own = "bloom" if level == finest else f"glow {level}", levels[level]
        shares = weight / total, float(wider is not None)
        so_far = (wider or own).sampled(smoothly=True)
        wider = _filter(renderer, name, own.size, "SUM", own, wider=so_far, weights=shares)
    assert wider
    return _as_input(renderer, wider, finest)

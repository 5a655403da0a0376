"""CSS colours: as text, packed into an integer, and as premultiplied channels for blending."""

import re
from functools import lru_cache
from typing import Any

import numpy as np

from engine.errors import Invalid, suggest
from engine.schema.values import comma_hint, parse_number

# The colours that fields default to. Pillow knows the other names, but is slow to import.
_DEFAULTS = {"white": "#ffffff", "black": "#000000", "grey": "#808080"}
_DEFAULTS |= dict.fromkeys(("none", "transparent"), "#00000000")


@lru_cache(maxsize=4096)
def pack_color(text: str) -> int:
    """A CSS colour as red, green, blue and alpha bytes, red lowest."""
    name = text.strip().lower()
    if digits := re.fullmatch("#((?:[0-9a-f]{2}){3,4})", _DEFAULTS.get(name, name)):
        return int.from_bytes(bytes.fromhex(digits[1].ljust(8, "f")), "little")
    from PIL import ImageColor

    alpha = None
    if call := re.fullmatch(r"(rgb|hsl)a?\((.*)\)", name):
        # Pillow takes only commas, and would read CSS's 0 to 1 alpha as 0 to 255.
        parts = re.split(r"[\s,/]+", call[2].replace("deg", "").strip())
        if len(parts) == 4:
            last = parts.pop()
            alpha = parse_number(last.removesuffix("%")) / (100 if last.endswith("%") else 1)
        if call[1] == "rgb":
            parts = [str(_channel(part)) for part in parts]
        else:
            parts[0] = f"{parse_number(parts[0]) % 360:f}"
        name = f"{call[1]}({','.join(parts)})"
    try:
        channels = [min(channel, 255) for channel in (*ImageColor.getrgb(name), 255)[:4]]
    except ValueError:
        hint = comma_hint(text) * (text.count(",") > 3) or suggest(name, ImageColor.colormap)
        if re.fullmatch(r"[0-9a-f]{3,8}", name):
            hint = f" Did you mean '#{name}'?"
        raise Invalid(f"'{text}' is not a CSS colour.{hint}") from None
    if alpha is not None:
        channels[3] = round(255 * min(max(alpha, 0), 1))
    return int.from_bytes(bytes(channels), "little")


def _channel(text: str) -> int:
    level = parse_number(text.removesuffix("%")) * (2.55 if text.endswith("%") else 1)
    return round(min(max(level, 0), 255))


class ColorText(str):
    """A colour as `#rrggbb` or `#rrggbbaa`, equal to every other spelling of it."""

    __hash__ = str.__hash__

    def __eq__(self, other: object) -> bool:
        try:
            return isinstance(other, str) and pack_color(str(self)) == pack_color(str(other))
        except Invalid:
            return False

    def __ne__(self, other: object) -> bool:
        return not self == other


def premultiplied(color: str) -> list[float]:
    """RGBA from 0 to 255, with alpha multiplied in, so that a fade to `none` does not darken."""
    red, green, blue, alpha = pack_color(str(color)).to_bytes(4, "little")
    return [red * alpha / 255, green * alpha / 255, blue * alpha / 255, alpha]


def is_color(text: str) -> bool:
    try:
        return pack_color(str(text)) >= 0
    except Invalid:
        return False


def blend(first: str, last: str, t: float) -> int:
    """The packed colour at `t`, from 0 to 1. For one colour, this is far quicker than NumPy."""
    ends = zip(premultiplied(first), premultiplied(last), strict=True)
    *channels, alpha = [a + (b - a) * t for a, b in ends]
    scale = 255 / max(alpha, 1e-9)
    levels = [int(min(each * scale, 255) + 0.5) for each in channels]
    return int.from_bytes([*levels, int(alpha + 0.5)], "little")


def pack_premultiplied(channels: Any) -> Any:
    """The inverse of `premultiplied` for arrays of channels, as packed integers."""
    channels[:3] *= 255 / np.maximum(channels[3], 1e-9)
    red, green, blue, alpha = (np.clip(channels, 0, 255) + 0.5).astype(np.uint32)
    return red | green << 8 | blue << 16 | alpha << 24

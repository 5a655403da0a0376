import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click
from click import FloatRange, IntRange, option
from click.decorators import FC

from engine.cli.games import PATH


def _finite(_: Any, __: Any, value: float) -> float:
    if not math.isfinite(value):
        raise click.BadParameter(f"{value} is not a number")
    return value


def _number(
    name: str, default: float, low: float, high: float, description: str
) -> Callable[[FC], FC]:
    limits = FloatRange(low, high)
    return option(
        name, metavar="N", type=limits, default=default, callback=_finite, help=description
    )


@click.command(epilog="IMAGE is a sprite, a sheet of them, or a texture.")
@click.argument("image", type=PATH)
@_number("--roundness", 0.7, 0, 4, "How much the outline bulges. 1 makes a ball of a disc.")
@_number("--bumps", 3, -50, 50, "How much bright parts stand out. Below 0 they sink.")
@option(
    "--height-map",
    metavar="FILE",
    type=PATH,
    help="Heights, from black to white, in place of those two guesses.",
)
@_number("--depth", 8, -1000, 1000, "Pixels from the height map's black up to its white.")
@_number("--sun-angle", 45, -360, 360, "The angle of the <sun>'s entity. 90 shines straight down.")
@_number("--sun-tilt", 45, 1, 90, "The <sun>'s tilt. A lower sun casts longer shadows.")
@option(
    "--grid",
    metavar="WIDTH HEIGHT",
    type=IntRange(1),
    nargs=2,
    help="The size of a sheet's frames, to bake each by itself.",
)
@option("--spacing", metavar="N", type=IntRange(0), default=0, help="Pixels between those frames.")
@option("--palette", is_flag=True, help="Also writes a copy of the image in 256 colours.")
@option("--to", metavar="FOLDER", type=PATH, help="Where the files go. Else beside the image.")
@option("--force", is_flag=True, help="Replaces the files of an earlier bake.")
def bake(image: Path, to: Path | None, force: bool, **settings: Any) -> None:
    """Makes normal, occlusion and shadow maps for an image, so that lights give it form."""
    from xml.sax.saxutils import quoteattr

    from engine.devtools.baking import BakeSettings, bake_files

    written = bake_files(image, to or image.parent, BakeSettings(**settings), force)
    fields = {name: path.as_posix() for name, path in ({"image": image} | written).items()}
    if settings["grid"]:
        fields["grid"] = "{} {}".format(*settings["grid"])
    if settings["spacing"]:
        fields["spacing"] = str(settings["spacing"])
    # In an attribute, a single brace would begin an expression.
    attributes = [
        f"{name}={quoteattr(value.replace('{', '{{').replace('}', '}}'))}"
        for name, value in fields.items()
    ]
    print(f"Made {len(written)} files. In a game in this folder, write:\n")
    print("  <sprite " + "\n          ".join(attributes) + "/>")

"""The map that every contender of the `tiles` workloads opens."""

import random
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from PIL import Image


@contextmanager
def tile_map(side):
    """A Tiled map of three layers of 16 px tiles: full, a third full and a tenth full."""
    chance, layers = random.Random(1), ""
    for number, share in enumerate((1, 0.33, 0.1), 1):
        tiles = (chance.randint(1, 256) * (chance.random() < share) for _ in range(side**2))
        layers += f'<layer id="{number}" name="l{number}" width="{side}" height="{side}">'
        layers += f'<data encoding="csv">{",".join(map(str, tiles))}</data></layer>'
    with TemporaryDirectory() as folder:
        Image.effect_noise((256, 256), 60).convert("RGBA").save(Path(folder, "tiles.png"))
        (path := Path(folder, "map.tmx")).write_text(
            '<map version="1.10" tiledversion="1.10.2" orientation="orthogonal" infinite="0" '
            f'renderorder="right-down" width="{side}" height="{side}" tilewidth="16" '
            'tileheight="16" nextlayerid="4" nextobjectid="1"><tileset firstgid="1" name="t" '
            'tilewidth="16" tileheight="16" tilecount="256" columns="16">'
            f'<image source="tiles.png" width="256" height="256"/></tileset>{layers}</map>'
        )
        yield path

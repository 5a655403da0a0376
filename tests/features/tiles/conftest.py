import numpy as np
import pytest
from PIL import Image

SET = """<tileset name="t" image="t.png" size="16">
  <tile id="0" name="wall" solid="true"/>
  <tile id="1" name="slope" points="0,16 16,0 16,16"/>
  <tile id="2" name="plank" box="0 0 16 4" oneway="true"/>
  <tile id="3" name="ladder" ladder="true" oneway="true"/>
  <tile id="4-5" name="spikes" box="0 8 16 8" solid="false"><var name="damage" value="2"/></tile>
  <tile id="6" name="steel" solid="true" material="steel"/>
  <tile id="7" name="water" frames="7 8 9" durations="0.1 0.2 0.1"/>
</tileset><material name="steel" carvable="false" friction="0" shadows="false"/>"""
LEGEND = r"#=wall /=slope \=slope+flip_x _=plank H=ladder ^=spikes S=steel ~=water"


@pytest.fixture
def sheet(write):
    """Writes t.png, of 12 by 4 tiles. Red tells the id, and green and blue the x and y within."""
    y, x = np.mgrid[:64, :192]
    image = np.dstack([(y // 16 * 12 + x // 16 + 1) * 5, x % 16 * 16, y % 16 * 16]).astype(np.uint8)
    Image.fromarray(image).save("t.png")
    return image.astype(int)


@pytest.fixture
def tiled(load, sheet):
    """Loads a game whose entity `map` has some art."""

    def tiled(art, scene="", top="", tiles="", entity="", sets=SET, **options):
        content = f'art="{art}" legend="{LEGEND}"' if art else ""
        layer = f'<entity name="map" {entity}><tiles tileset="t" {content} {tiles}/></entity>'
        return load(layer + scene, sets + top, **options)

    return tiled

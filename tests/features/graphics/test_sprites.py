import numpy as np
import pytest
from helpers import pixels
from PIL import Image

ART = np.random.default_rng(0).integers(0, 256, (9, 12, 3), np.uint8)


@pytest.fixture
def art(write):
    Image.fromarray(ART).save("art.png")


def sprite(attributes="", entity='x="20" y="20"'):
    return f'<entity name="e" {entity}><sprite image="art.png" {attributes}/></entity>'


@pytest.mark.parametrize(
    ("attributes", "entity", "expected"),
    [
        ("", "", ART[1:7, 2:10]),
        ('flip_y="true"', "", ART[6:0:-1, 2:10]),
        ("", 'flip_x="true"', ART[1:7, 9:1:-1]),
        ("", 'angle="90"', np.rot90(ART[1:7, 2:10], -1)),
        ('tint="#ff8000"', "", ART[1:7, 2:10] * [1, 128 / 255, 0]),
        ('smooth="false"', 'scale="3"', ART[1:7, 2:10].repeat(3, 0).repeat(3, 1)),
        ('smooth="false" size="16 6"', "", ART[1:7, 2:10].repeat(2, 1)),
    ],
)
def test_a_part_of_an_image_turned_flipped_tinted_or_scaled(
    load, art, attributes, entity, expected
):
    game = load(sprite(f'region="2 1 8 6" {attributes}', f'x="20" y="20" {entity}'))
    height, width = expected.shape[:2]
    frame = np.zeros((600, 800, 3))
    frame[20 - height // 2 : 20 + height // 2, 20 - width // 2 : 20 + width // 2] = expected
    assert np.abs(pixels(game) - frame).max() <= 1


@pytest.mark.parametrize("offset", [0, 0.25, 0.5, 0.73])
def test_pixel_art_is_exact_at_any_offset(load, art, offset):
    picture = pixels(load(sprite('smooth="false"', f'x="{20 + offset}" y="{20 + offset}"')))
    rows, columns = np.nonzero(picture.any(axis=2))
    assert np.array_equal(
        picture[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1], ART
    )


@pytest.mark.parametrize("smooth", ["true", "false"])
def test_abutting_tiles_show_no_crack_and_no_neighbour_at_any_zoom(load, write, smooth):
    sheet = np.tile(np.uint8([255, 0, 255]), (48, 48, 1))
    sheet[15:31, 17:33] = 0, 200, 0
    Image.fromarray(sheet).save("sheet.png")
    game = load(
        f"""<repeat count="2500" as="i"><entity x="{{i % 50 * 16 - 400}}" y="{{i // 50 * 16 - 400}}">
        <sprite image="sheet.png" region="17 15 16 16" smooth="{smooth}" opacity="0.8"/></entity>
        </repeat><entity name="eye"><camera/></entity>""",
        root='size="64 64" background="red"',
    )
    for zoom in (0.1, 0.25, 0.37, 0.5, 0.9, 1, 1.5, 2, 3.3):
        for offset in (0, 0.1, 1 / 3, 0.5, 0.77):
            game["eye"].camera.zoom, game["eye"].x, game["eye"].y = zoom, offset, -offset * 2
            assert np.abs(pixels(game) - [51, 160, 0]).max() <= 1, (zoom, offset)


def test_a_shrunk_image_is_averaged_and_a_soft_one_has_no_dark_fringe(load, write):
    checks = np.indices((64, 64)).sum(axis=0) % 2 * 255
    Image.fromarray(checks.astype(np.uint8)).save("art.png")
    assert (
        np.abs(pixels(load(sprite(entity='x="20" y="20" scale="0.13"')))[18:22, 18:22] - 128).max()
        < 3
    )
    soft = np.zeros((8, 8, 4), np.uint8)
    soft[2:6, 2:6] = 255, 255, 255, 200
    Image.fromarray(soft).save("art.png")
    game = load(sprite(entity='x="20.3" y="20" scale="3" angle="20"'), root='background="white"')
    assert pixels(game).min() >= 254


@pytest.mark.parametrize(
    ("make", "name"),
    [
        (lambda: Image.new("L", (4, 4), 100), "a.png"),
        (lambda: Image.new("RGB", (4, 4), (100,) * 3).quantize(), "a.png"),
        (lambda: Image.fromarray(np.full((4, 4), 100 * 257, np.uint16)), "a.png"),
        (lambda: Image.new("RGB", (4, 4), (100,) * 3), "my pictüre.JPG"),
    ],
)
def test_images_as_people_save_them(load, write, make, name):
    make().save(name)
    game = load(f'<entity x="2" y="2"><sprite image="{name}"/></entity>')
    assert pixels(game)[1, 1].tolist() == [100] * 3


def test_a_region_outside_the_image_is_refused(mistakes, art):
    assert "which is 12 by 9" in mistakes(sprite('region="8 0 8 8"'))[0]


def test_mixed_images_shapes_and_text_are_one_draw_call(load, art):
    regions = """<repeat count="50" as="i"><entity><sprite image="art.png" region="0 0 {i % 9 + 1} 4"/>
    <shape points="0,0 9,0 0,9"/><text value="{i}"/></entity></repeat>"""
    game = load(regions)
    game.draw()
    assert len(game.renderer.draw_lists[0].calls) == 1


def test_images_on_several_atlas_pages_keep_their_order(load, write):
    for name, color, side in (("a", "red", 1200), ("b", "lime", 2500), ("c", "blue", 1200)):
        Image.new("RGB", (side, side), color).save(f"{name}.png")
    game = load(
        "".join(
            f'<entity x="{at * 10 + 20}" y="20"><sprite image="{name}.png" size="40 40"/></entity>'
            for at, name in enumerate("abca")
        )
    )
    assert pixels(game)[20, 5:40:10].argmax(axis=1).tolist() == [0, 1, 2, 0]

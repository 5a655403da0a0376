import numpy as np
import pytest
from helpers import pixels
from PIL import Image, ImageDraw, ImageFont

from engine.assets.fonts.stack import default_face, face_at


def label(attributes, entity=""):
    return f'<entity name="e" x="400" y="300" {entity}><text {attributes}/></entity>'


def ink(picture):
    """The bounds of what is drawn: left, top, right and bottom."""
    return Image.fromarray(picture[..., 0].astype(np.uint8)).getbbox()


def cropped(picture):
    left, top, right, bottom = ink(picture)
    return picture[top:bottom, left:right, 0]


@pytest.mark.parametrize("letter", "gÉЖΩ€")
@pytest.mark.parametrize(
    ("size", "entity", "scale"),
    [(80, "", 1), (40, "", 2), (64, "", 1.25), (20, 'scale="4"', 1), (80, 'vx="17"', 1)],
)
def test_a_glyph_is_freetypes_own_at_its_size_on_screen(load, letter, size, entity, scale):
    game = load(label(f'value="{letter}" size="{size}"', entity))
    game.step()
    reference = Image.new("RGB", (200, 200))
    font = ImageFont.truetype(default_face("regular", False).path, 80)
    ImageDraw.Draw(reference).text((50, 50), letter, "white", font)
    assert np.abs(cropped(pixels(game, scale=scale)) - cropped(np.asarray(reference))).max() <= 1


@pytest.mark.parametrize(("align", "fraction"), [("left", 0), ("center", 0.5), ("right", 1)])
def test_alignment(load, align, fraction):
    game = load(label(f'value="HHHH" size="40" align="{align}"'))
    left, top, right, bottom = ink(pixels(game))
    assert left + (right - left) * fraction == pytest.approx(400, abs=4)
    assert (top + bottom) / 2 == pytest.approx(300, abs=1)
    assert game.eval("text_width(e)") == pytest.approx(right - left, abs=8)


@pytest.mark.parametrize(
    ("value", "lines"), [("one two three four", 2), ("a&#10;&#10;b", 3), ("W" * 12, 3), ("", 1)]
)
def test_wrapping(load, value, lines):
    game = load(label(f'value="{value}" size="20" wrap="100" line_height="1.5"'))
    assert game.eval("text_height(e)") == lines * 30
    assert game.eval("text_width(e)") <= 100
    if value:
        left, top, right, bottom = ink(pixels(game))
        assert right - left <= 100
        assert bottom - top == pytest.approx((lines - 1) * 30 + 15, abs=5)


def test_a_combining_accent_gives_the_same_picture_as_a_composed_one(load):
    composed, combining = (pixels(load(label(f'value="{e}"'))) for e in ("\u00e9", "e\u0301"))
    assert composed.any()
    assert (composed == combining).all()


def test_a_font_file(load, write):
    write(default_face("black", True).path.read_bytes(), "own.ttf")
    own = pixels(load(label('value="Ag" font="own.ttf"')))
    assert (own == pixels(load(label('value="Ag" weight="black" italic="true"')))).all()
    assert (own != pixels(load(label('value="Ag"')))).any()


def test_small_letters_are_evenly_spaced(load):
    game = load(label('value="llllllllll" size="11" tracking="0.25"'), root='background="black"')
    weights = pixels(game)[..., 0].sum(axis=0)
    inked = np.flatnonzero(weights)
    letters = np.split(inked, np.flatnonzero(np.diff(inked) > 1) + 1)
    middles = [np.average(columns, weights=weights[columns]) for columns in letters]
    assert len(middles) == 10 and np.ptp(np.diff(middles)) < 0.5


@pytest.mark.parametrize("align", ["left", "center", "right"])
@pytest.mark.parametrize("anchor", [(0, 0), (0.5, 1), (1, 0.5)])
def test_an_anchor_puts_a_point_of_the_texts_box_on_its_entity(load, align, anchor):
    words = 'value="HHHH&#10;HH" size="40"'
    centred = ink(pixels(load(label(words))))
    game = load(label(f'{words} align="{align}" anchor="{anchor[0]} {anchor[1]}"'))
    shift = np.subtract(0.5, anchor) * game.eval("[text_width(e), text_height(e)]")
    assert ink(pixels(game)) == pytest.approx(centred + np.tile(shift, 2), abs=1)
    for aside, expected in ((45, True), (60, False)):
        game.point(*np.add(shift, (400 + aside, 300)).tolist())
        assert game.eval("picked('e') == e") == expected


def test_a_font_that_is_saved_over_in_place_gives_the_new_letters(load, tmp_path):
    font = tmp_path / "own.ttf"
    font.write_bytes(default_face("thin", False).path.read_bytes())
    game = load(label('value="A" font="own.ttf"'))
    face = face_at(font)
    game.draw()
    font.write_bytes(b"")
    assert face.picture(*face.shape("Ж", False, 0).glyphs, 24).pixels.any()
    font.write_bytes(default_face("black", False).path.read_bytes())
    game["e"].text.value = "Q"
    assert (pixels(game) == pixels(load(label('value="Q" weight="black"')))).all()

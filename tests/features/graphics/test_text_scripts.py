import random
import shutil
import struct
from pathlib import Path

import numpy as np
import pytest
from helpers import pixels
from PIL import Image, ImageDraw, ImageFont, features
from uniseg.graphemecluster import grapheme_cluster_boundaries
from uniseg.linebreak import line_break_boundaries

from engine.assets.fonts import unicode
from engine.assets.fonts.outline import OutlineFace
from engine.assets.fonts.stack import default_face

FONTS = Path(__file__).parents[3] / "games/examples/fonts"
ALL = "arabic.ttf, hebrew.ttf, devanagari.ttf, japanese.otf"


@pytest.fixture(autouse=True)
def _fonts(tmp_path):
    shutil.copytree(FONTS, tmp_path, dirs_exist_ok=True)


def label(value, more=""):
    return f'<entity name="e" x="400" y="300"><text size="40" value="{value}" {more}/></entity>'


def cropped(picture):
    grey = Image.fromarray(np.asarray(picture)[..., 0].astype(np.uint8))
    return np.asarray(grey.crop(grey.getbbox())).astype(int)


def points(game):
    count = len(game["e"].text.value)
    return np.array([game.eval(f"text_point(e, {at})") for at in range(count + 1)])


def lines(game):
    text, ys = game["e"].text.value, points(game)[:-1, 1]
    return [
        "".join(c for c, y in zip(text, ys, strict=True) if y == row) for row in sorted(set(ys))
    ]


@pytest.mark.skipif(not features.check("raqm"), reason="Pillow needs FriBiDi to shape text")
@pytest.mark.parametrize(
    ("font", "text"),
    [
        ("arabic.ttf", "السَّلام عليكم ١٢٣ لا"),
        ("hebrew.ttf", "שָׁלוֹם עולם"),
        ("devanagari.ttf", "क्षत्रिय हिन्दी कर्म"),
        ("japanese.otf", "古い洞窟。"),
    ],
)
def test_a_script_looks_as_raqm_draws_it(load, font, text):
    reference = Image.new("RGB", (800, 200))
    ImageDraw.Draw(reference).text((50, 50), text, "white", ImageFont.truetype(FONTS / font, 40))
    ours, theirs = cropped(pixels(load(label(text, f'font="{font}"')))), cropped(reference)
    assert ours.shape == pytest.approx(theirs.shape, abs=2)
    coarse = (
        np.asarray(Image.fromarray(p.astype(np.uint8)).resize((50, 10))) for p in (ours, theirs)
    )
    assert np.corrcoef([each.ravel() for each in coarse])[0, 1] > 0.95


def test_directions_mix(load):
    text = "של abc 12 עם!"
    xs = points(load(label(text, 'font="hebrew.ttf"')))[:, 0]
    assert "".join(text[at] for at in np.argsort(xs[:-1]) if text[at] != " ") == "!םעabc12לש"


def test_a_colour_does_not_break_joins_and_tracking_leaves_them(load):
    plain = pixels(load(label("عليكم", 'font="arabic.ttf"')))
    styled = label("عل[color=white]ي[/color]كم", 'font="arabic.ttf" tracking="0.3"')
    assert np.array_equal(pixels(load(styled)), plain)


def test_start_follows_each_paragraphs_direction(load):
    game = load(label("abc&#10;שלום", 'font="hebrew.ttf" align="start" wrap="300"'))
    assert points(game)[[0, 4], 0] == pytest.approx([0, 300])


@pytest.mark.parametrize(
    ("text", "wrap", "expected"),
    [
        ("古い洞窟。金貨", 165, ["古い洞", "窟。金貨"]),
        ("古い洞「金貨」", 165, ["古い洞", "「金貨」"]),
        ("a well-known", 200, ["a well-", "known"]),
        ("a b\u00a0cdefg", 140, ["a ", "b\u00a0cdefg"]),
        ("Zau\u00adber\u00adtrank", 170, ["Zau\u00adber\u00ad", "trank"]),
        ("Zau\u00adber\u00adtrank", 130, ["Zau\u00ad", "ber\u00ad", "trank"]),
        ("क्षत्रि", 1, ["क्ष", "त्रि"]),
    ],
)
def test_line_breaks(load, text, wrap, expected):
    game = load(label(text, f'wrap="{wrap}"'), root=f'font="built-in, {ALL}"')
    assert lines(game) == expected


def test_a_soft_hyphen_shows_only_at_a_break(load):
    for wrap, same in (("170", "Zauber-&#10;trank"), ("700", "Zaubertrank")):
        soft = pixels(load(label("Zau&#173;ber&#173;trank", f'wrap="{wrap}"')))
        assert np.array_equal(soft, pixels(load(label(same))))


def test_the_shortcuts_agree_with_unicodes_rules():
    chance = random.Random(1)
    for _ in range(150):
        text = "".join(chance.choices("abcéЖ12    ,.!-(“—★洞。", k=16))
        end = chance.randrange(1, 16)
        breaks = [at for at in line_break_boundaries(text) if at <= end]
        assert unicode.last_line_break(text, 0, end) == max(breaks, default=None), (text, end)
        assert list(unicode.grapheme_bounds(text)) == list(grapheme_cluster_boundaries(text))


def test_fonts_fall_back_to_the_games_and_then_the_built_in_one(load, mistakes):
    game = load(label("ש洞A←♥★✓", 'font="hebrew.ttf"'), root='font="japanese.otf"')
    listed = load(label("ש洞A←♥★✓", 'font="hebrew.ttf, japanese.otf, built-in"'))
    assert np.array_equal(pixels(game), pixels(listed))
    listed.save("slot")
    listed.restore("slot")
    assert listed["e"].text.font == ("hebrew.ttf", "japanese.otf", "built-in")
    assert game["e"].text.font.path.name == "hebrew.ttf"
    (message,) = mistakes(label("ש洞", 'font="hebrew.ttf"'))
    assert "no '洞'" in message and "game.xml:1" in message


def test_bold_is_the_familys_own_or_else_thickened(load, write):
    for weight in ("regular", "bold"):
        write(default_face(weight, False).path.read_bytes(), f"my {weight}.ttf")
    family = pixels(load(label("A[b]g[/b]", 'font="my regular.ttf, my bold.ttf"')))
    assert np.array_equal(family, pixels(load(label("A[b]g[/b]"))))
    plain, thick, slanted = (
        cropped(pixels(load(label(text, 'font="my regular.ttf"'))))
        for text in ("I", "[b]I[/b]", "[i]I[/i]")
    )
    assert thick.sum() > plain.sum() * 1.3 and slanted.shape[1] > plain.shape[1] + 4


FNT = """info face="A b" size=-8 smooth=0
common lineHeight=10 base=8
page id=0 file="my page.png"
chars count=2
char id=72 x=0 y=0 width=4 height=6 xoffset=0 yoffset=2 xadvance=6 page=0 chnl=15
char id=73 x=4 y=0 width=2 height=6 xoffset=1 yoffset=2 xadvance=4 page=0 chnl=15
kerning first=72 second=73 amount=-1"""


def binary_fnt():
    blocks = [
        struct.pack("<hB", -8, 0) + bytes(12),
        struct.pack("<HH", 10, 8) + bytes(11),
        b"my page.png\0",
        struct.pack(
            "<" + "IHHHHhhhBB" * 2, 72, 0, 0, 4, 6, 0, 2, 6, 0, 15, 73, 4, 0, 2, 6, 1, 2, 4, 0, 15
        ),
        struct.pack("<IIh", 72, 73, -1),
    ]
    return b"BMF\3" + b"".join(struct.pack("<BI", n, len(b)) + b for n, b in enumerate(blocks, 1))


XML_FNT = """<?xml version="1.0"?><font><info size="8"/><common lineHeight="10" base="8"/>
<pages><page id="0" file="my page.png"/></pages><chars count="2">
<char id="72" x="0" y="0" width="4" height="6" xoffset="0" yoffset="2" xadvance="6"/>
<char id="73" x="4" y="0" width="2" height="6" xoffset="1" yoffset="2" xadvance="4"/></chars>
<kernings><kerning first="72" second="73" amount="-1"/></kernings></font>"""


@pytest.mark.parametrize("root", ["", 'pixel_art="true"'])
@pytest.mark.parametrize("content", [FNT, XML_FNT, binary_fnt()], ids=["text", "xml", "binary"])
def test_a_bitmap_font(load, write, tmp_path, content, root):
    Image.new("RGB", (6, 6), "white").save(tmp_path / "my page.png")
    write(content, "a.fnt")
    game = load(label("HI", 'font="a.fnt"'), root=root)
    assert game.eval("text_width(e)") == 9 * 5
    assert cropped(pixels(game)).tolist() == [[255] * 20 + [0] * 10 + [255] * 10] * 30
    game["e"].text.value = "H ★"
    assert cropped(pixels(game)).shape[1] > 50


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (FNT, "no file 'my page.png'"),
        ("hello", "not a BMFont"),
        (binary_fnt()[:-3], "not a BMFont"),
    ],
    ids=["page", "text", "binary"],
)
def test_a_broken_bitmap_font(mistakes, write, content, message):
    write(content, "a.fnt")
    (found,) = mistakes(label("H", 'font="a.fnt"'))
    assert message in found and "a.fnt" in found and "game.xml:1" in found


def test_the_built_in_font_shapes_ascii_as_harfbuzz_does():
    face = default_face("regular", False)
    text = "".join(chr(a) + chr(b) for a in range(32, 127) for b in range(32, 127))
    assert face.raw_shape(text, False) == OutlineFace(face.path).raw_shape(text, False)

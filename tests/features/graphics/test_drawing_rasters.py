"""What meshes cannot draw is drawn by resvg, whose picture of the whole file is the reference."""

import base64
import io
import shutil
import sys
from pathlib import Path
from subprocess import run

import numpy as np
import pytest
import resvg_py
from helpers import ROOT, pixels
from PIL import Image

import engine
from engine.assets.fonts.stack import BUILT_IN_FOLDER
from engine.assets.svg import resvg
from engine.devtools.dependencies import find_dependencies
from engine.devtools.live_editing import LiveEditor
from engine.render import raster_cache

DEFS = """<defs><filter id="blur"><feGaussianBlur stdDeviation="3"/></filter>
<filter id="far" filterUnits="userSpaceOnUse" x="0" y="0" width="100" height="100"><feOffset dx="70" dy="70"/></filter>
<pattern id="stripes" patternUnits="userSpaceOnUse" width="20" height="20"><rect width="10" height="20" fill="red"/></pattern>
<pattern id="quarters" width=".5" height=".5"><circle cx="9" cy="9" r="8" fill="lime"/></pattern>
<linearGradient id="ramp" color="lime"><stop stop-color="currentColor"/><stop offset="1" stop-color="blue"/></linearGradient>
<radialGradient id="ring" href="#ramp" fr="0.3"/><mask id="fade"><circle cx="50" cy="50" r="30" fill="grey"/></mask>
<clipPath id="half"><rect width="50" height="100"/></clipPath>
<marker id="dot" overflow="visible"><circle r="3" fill="context-stroke"/></marker></defs>"""
BOX = '<rect x="20" y="20" width="60" height="60" {}/>'
STRIPES = '<rect width="100" height="100" fill="url(#stripes)"/>'
# The marker makes the whole circle a raster.
DISC = '<path d="M10 50a40 40 0 0 0 80 0a40 40 0 0 0 -80 0" fill="red" marker-end="url(#dot)"/>'
AS_DRAWING = '<entity name="it" x="50" y="50"><drawing file="art.svg"/></entity>'
AS_LEVEL = '<level file="art.svg"/>'
RED, BLACK = [255, 0, 0], [0, 0, 0]


def svg(content):
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100">{DEFS}\n{content}</svg>'
    )


def png(color):
    Image.new("RGB", (4, 4), color).save(file := io.BytesIO(), "PNG")
    return file.getvalue()


def embedded(data, kind):
    return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"


@pytest.fixture
def show(load, write):
    def show(content, scene=AS_DRAWING, top="", **options):
        write(svg(content), "art.svg")
        return load(scene, top, 'size="100 100" background="black"', **options)

    return show


def reference(content):
    fonts = {"skip_system_fonts": True, "font_dirs": [str(BUILT_IN_FOLDER)]}
    fonts |= {"font_family": "Roboto", "serif_family": "Roboto"}
    data = resvg_py.svg_to_bytes(svg(content), background="black", dpi=96, **fonts)
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")).astype(int)


LOOKS = {
    "pattern": BOX.format('fill="url(#stripes)" stroke="url(#quarters)" stroke-width="8"'),
    "gradient": BOX.format('fill="url(#ramp)" fill-opacity="0.5" transform="rotate(9)"'),
    "focal radius": BOX.format('fill="url(#ring)"'),
    "fallback": BOX.format('fill="url(#gone) currentColor" color="gold"'),
    "units": '<rect x="1em" y="2ex" width="2em" height="1in" font-size="20" fill="red"/>',
    "mask": BOX.format('fill="white" mask="url(#fade)"'),
    "markers": '<path d="M20 20L80 50" stroke="gold" stroke-width="4" marker-end="url(#dot)"/>',
    "stacking": BOX.format('fill="blue"')
    + '<circle cx="40" cy="40" r="25" fill="red" filter="url(#blur)" opacity="0.8"/>'
    + '<rect x="40" y="40" width="50" height="9" fill="lime"/>',
    "far from its shape": '<rect width="9" height="9" fill="red" filter="url(#far)"/>',
    "clipped group": f'<g clip-path="url(#half)" fill="red"><g filter="url(#blur)">{BOX.format("")}<circle r="30"/></g></g>',
    "clone": f'<g fill="red"><use href="#a" y="9"/></g><defs>{BOX.format("""id="a" filter="url(#blur)" """)}</defs>',
    "shifted clone": f'<use href="#a" x="15" clip-path="url(#half)"/><use href="#a" x="60" y="-50" filter="url(#blur)"/><defs>{BOX.format("""id="a" fill="red" """)}</defs>',
    "dot": '<path d="M50 50z" stroke="red" stroke-width="30" stroke-linecap="round"/>',
    "text": '<style>.a { fill: gold }</style><g font-size="30" font-family="No Such"><text class="a" x="5" y="50">A <tspan font-weight="bold">b</tspan> c</text></g>',
    "faded text": f'<g opacity="0.5">{BOX.format("""fill="blue" """)}<text y="60" font-size="50" fill="red">Hi</text></g>',
    "blend": BOX.format('fill="gold"')
    + '<circle cx="30" cy="30" r="25" fill="red" style="mix-blend-mode:difference"/>',
    "skewed image": f'<image href="{embedded(png("red"), "png")}" width="40" height="60" transform="skewX(30)"/>',
    "svg image": f'<image href="{embedded(svg(DISC).encode(), "svg+xml")}" width="80" height="80"/>',
    "switch": f'<switch>{BOX.format("""systemLanguage="ru" fill="red" """)}<circle r="50" fill="blue"/></switch>',
}


@pytest.mark.parametrize("scene", [AS_DRAWING, AS_LEVEL], ids=["drawing", "level"])
@pytest.mark.parametrize("look", LOOKS)
def test_a_file_looks_as_resvg_draws_it_whole(show, look, scene):
    expected = reference(LOOKS[look])
    is_off = abs(pixels(show(LOOKS[look], scene)) - expected).max(axis=2) > 40
    assert expected.any() and is_off.sum() < 15


@pytest.mark.parametrize("odd", ['fill="bleu"', 'transform="twist(3)"', 'opacity="1mm"'])
def test_a_drawing_passes_over_a_bad_value(show, odd):
    content = f'<g fill="red">{BOX.format(odd)}</g>'
    assert abs(pixels(show(content)) - reference(content)).max() <= 2


def test_plain_shapes_need_no_resvg(write):
    style = "fill:url(#ramp);marker:none;font-variation-settings:normal;-inkscape-stroke:none"
    write(svg(BOX.format(f'style="{style}" data-name="a"')), "art.svg")
    game = write(f'<game><scene name="main">{AS_DRAWING}{AS_LEVEL}</scene></game>')
    code = f"""import engine; engine.load({str(Path(game).absolute())!r}).screenshot()
from engine.assets.svg import resvg; exit(resvg._client.cache_info().currsize)"""
    assert run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0


@pytest.mark.parametrize("scale", [0.3, 12, 300])
def test_a_raster_is_sharp_at_any_size(show, scale):
    x, y = 50 - 24 * scale, 50 - 32 * scale
    game = show(DISC, f'<entity x="{x}" y="{y}" scale="{scale}"><drawing file="art.svg"/></entity>')
    red = pixels(game)[..., 0]
    assert (red == 255).sum() > 300 < (red == 0).sum()
    assert ((red > 20) & (red < 235)).sum() < 200  # an edge of about one pixel


@pytest.mark.parametrize(
    "primitive",
    ['<feDropShadow dx="30" dy="9" flood-color="blue"/>', '<feGaussianBlur stdDeviation="2"/>'],
)
def test_a_filter_wider_than_the_view_has_no_seams(show, primitive):
    dashes = '<path d="M-3000 40L3000 60" stroke="red" stroke-width="40" stroke-dasharray="25" filter="url(#f)"/>'
    content = f'<filter id="f" y="-3" height="7">{primitive}</filter>{dashes}'
    assert (abs(pixels(show(content)) - reference(content)).max(axis=2) > 70).sum() < 15


@pytest.mark.parametrize("scale", [1, 2])
def test_a_pattern_keeps_a_period_that_is_no_whole_number_of_pixels(show, scale):
    pattern = '<pattern id="p" patternUnits="userSpaceOnUse" width="7.3" height="9"><rect width="3" height="9" fill="red"/></pattern>'
    row = pixels(show(pattern + STRIPES.replace("stripes", "p")), scale=scale)[50, :, 0]
    middles = np.arange(13) * 7.3 + 1.5
    assert row[(middles * scale).astype(int)].min() > 200
    assert row[((middles + 3.65) * scale).astype(int)].max() < 30


def frame(game):
    game.draw()
    return np.asarray(game.renderer.image()).astype(int)


def test_a_zoom_shows_the_coarser_picture_until_the_finer_one_comes(show):
    game = show(DISC, AS_DRAWING + '<entity name="eye" x="74" y="82"><camera/></entity>')
    frame(game)
    game["eye"].camera.zoom = 16
    game.step(2)
    coarse = frame(game)
    while jobs := game.renderer.atlas.rasters._jobs:
        jobs[0][-1].result()
        fine = frame(game)
    assert (fine == pixels(game)).all() and (coarse != fine).any()
    assert coarse.mean() == pytest.approx(fine.mean(), rel=0.1)


def test_tiles_are_kept_when_their_texture_grows(show):
    game = show(DISC)
    small = pixels(game)
    assert pixels(game, scale=16)[800, 800].tolist() == RED
    assert game.renderer.atlas.rasters._texture.height > 256 and (pixels(game) == small).all()


def test_tiles_that_are_out_of_view_make_room(show, monkeypatch):
    monkeypatch.setattr(raster_cache, "_MOST_TILES", 50)
    game = show(STRIPES, '<entity name="it" scale="100"><drawing file="art.svg"/></entity>')
    for y in range(-4000, 4000, 500):
        game["it"].x, game["it"].y = 500, y
        game.step()
        assert pixels(game)[50, 50].tolist() == RED
    assert game.renderer.atlas.rasters._texture.height == 256


@pytest.mark.parametrize(
    ("fields", "more", "color"),
    [
        ('tint="grey"', "", [128, 0, 0]),
        ('silhouette="blue"', "", [0, 0, 255]),
        ('opacity="0.5"', "", [128, 0, 0]),
        ('size="200 100" anchor="0.45 0.5"', "", RED),
        ("", '<mask box="20 100"/>', RED),
        ("", '<mask box="2 2"/>', BLACK),
    ],
)
def test_a_raster_is_restyled_as_a_mesh_is(show, fields, more, color):
    game = show(STRIPES, f'<entity x="50" y="50"><drawing file="art.svg" {fields}/>{more}</entity>')
    assert abs(pixels(game)[50, [45, 55 + 10 * ("size" in fields)]] - [color, BLACK]).max() <= 1


def test_a_raster_takes_light(show):
    lamp = '<entity x="45" y="10"><light radius="40"/></entity>'
    red = pixels(show(STRIPES, AS_DRAWING + lamp, settings='ambient="black"'))[..., 0]
    assert red[10, 45] > 200 and red[90, 45] == red[10, 55] == 0


@pytest.mark.parametrize(
    ("end", "color"),
    [('fill="red" transform="translate(60)"', RED), ('fill="blue" x="60"', [128, 0, 128])],
)
def test_between_key_frames_a_raster_moves_and_cross_fades(show, end, color):
    box = '<g><rect width="40" height="99" filter="url(#blur)" {}/></g>'
    animated = AS_DRAWING.replace("/>", '/><animation fps="1" speed="0" time="0.5"/>')
    picture = pixels(show(box.format('fill="red"') + box.format(end), animated))
    assert abs(picture[50, [15, 50, 85]] - [BLACK, color, BLACK]).max() <= 8


def test_an_ignored_object_and_any_selector_count_inside_a_raster(show):
    shapes = BOX.format("") + '<circle r="99" data-name="ignore" fill="lime"/>'
    game = show(
        f'<style>g > :not(circle) {{ fill: red }}</style><g filter="url(#blur)">{shapes}</g>'
    )
    assert pixels(game)[50, 50].tolist() == RED


def test_flowed_text_wraps_in_its_frame(show):
    flowed = '<flowRoot font-size="20" fill="red"><flowRegion><rect x="10" y="10" width="60" height="80"/></flowRegion><flowPara>one two three</flowPara></flowRoot>'
    rows, columns = pixels(show(flowed))[..., 0].nonzero()
    assert columns.min() >= 10 and columns.max() <= 70 and 70 < rows.max() < 85


def test_linked_images_and_fonts_are_watched_and_packed(show, write):
    write(png("red"), "tile.png")
    font = Path(BUILT_IN_FOLDER, "Roboto-Bold.ttf").read_bytes()
    name = "Roboto".encode("utf-16-be"), "Sample".encode("utf-16-be")
    write(font.replace(*name).replace(b"Roboto", b"Sample"), "fonts/own.ttf")
    shutil.copy(Path(BUILT_IN_FOLDER, "Roboto-Thin.ttf"), "unused.ttf")
    text = '<text y="90" font-size="30" fill="lime" font-family="{}">Hi</text>'
    content = '<image href="tile.png" width="50" height="50"/>' + text
    plain, game = pixels(show(content.format("Other"))), show(content.format("Sample"))
    assert pixels(game)[..., 1].sum() > plain[..., 1].sum() * 1.2
    files = {path.name for path in find_dependencies(Path("game.xml")).files}
    assert files == {"game.xml", "art.svg", "tile.png", "own.ttf"}
    game = engine.load("game.xml")
    assert pixels(game)[25, 25].tolist() == RED
    write(png("blue"), "tile.png")
    assert LiveEditor(game).reload([Path("tile.png")])
    assert pixels(game)[25, 25].tolist() == [0, 0, 255]


SLOW = '<filter id="slow"><feTurbulence baseFrequency="0.1" numOctaves="2000000000"/></filter>'


@pytest.mark.parametrize("scene", [AS_DRAWING, AS_LEVEL], ids=["drawing", "level"])
@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<image href="gone.png" width="5" height="5"/>', "There is no file 'gone.png'"),
        ('<image href="https://example.invalid/a.png"/>', "cannot come from the web"),
        ('<use href="other.svg#a"/>', "clone"),
        ("<text>漢</text>", "No font here has '漢'"),
        ('<meshgradient id="m"/>' + BOX.format('fill="url(#m)"'), "A mesh gradient"),
        (SLOW + BOX.format('filter="url(#slow)"') * 9, "This cannot be drawn"),
    ],
    ids=["missing", "web", "other file", "glyph", "mesh", "slow"],
)
def test_what_cannot_be_drawn_is_refused_at_its_line(
    write, mistakes, monkeypatch, content, message, scene
):
    monkeypatch.setattr(resvg, "MAX_SECONDS", 0.3)
    write(svg(content), "art.svg")
    first = mistakes(scene)[0]
    assert f"art.svg:{DEFS.count(chr(10)) + 2}: " in first and message in first


def test_a_cycle_of_masks_is_drawn_or_refused(show):
    masks = "".join(
        f'<mask id="m{n}">{BOX.format(f"""fill="white" mask="url(#m{(n + 1) % 3})" """)}</mask>'
        for n in range(3)
    )
    try:
        pixels(show(masks + BOX.format('mask="url(#m0)"')))
    except engine.GameError as error:
        assert "art.svg" in str(error) and "refers to itself" in str(error)
    assert pixels(show(STRIPES))[50, 45].tolist() == RED


@pytest.mark.parametrize(
    "paint", ['fill="url(#ramp)"', 'fill="url(#stripes)"', 'fill="red" filter="url(#blur)"']
)
def test_terrain_keeps_its_outline_and_its_paint_is_carved_with_it(show, paint):
    carve = '<on event="timer" after="0.1"><carve circle="20" x="50" y="20"/></on>'
    game = show(BOX.format(paint), AS_LEVEL + carve)
    before = pixels(game)
    assert game.eval("solid(20.5, 50) and solid(55, 25) and not solid(19.5, 50)")
    game.step(10)
    after, (y, x) = pixels(game), np.mgrid[:100, :100] + 0.5
    distance = np.hypot(x - 50, y - 20)
    assert before[distance < 19].any() and not after[distance < 19].any()
    assert abs(after - before)[distance > 22].max() <= 2
    snapshot = game.snapshot()
    game.restore(snapshot)
    assert (pixels(game) == after).all()


def test_a_levels_art_survives_a_save_and_follows_a_live_edit(show, write):
    rules = '<on event="timer" after="0.05"><save slot="a"/></on>'
    game = show(STRIPES + LOOKS["text"], AS_LEVEL + rules)
    game.step(9)
    write(Path("game.xml").read_text().replace("<save", "<load"))
    again = engine.load("game.xml")
    again.step(9)
    assert (pixels(again) == pixels(game)).all()
    write(Path("art.svg").read_text().replace('"red"', '"blue"'), "art.svg")
    assert LiveEditor(game).reload([Path("art.svg")])
    assert pixels(game)[90, 45].tolist() == [0, 0, 255]


def test_text_in_a_level_is_not_solid_unless_labelled(show):
    text = '<text x="10" y="{}" font-size="40" fill="red" {}>HH</text>'
    game = show(text.format(40, "") + text.format(90, 'data-engine="solid"'), AS_LEVEL)
    assert game.eval("solid(30, 75) and not solid(30, 25)")


@pytest.mark.parametrize("look", ["gradient", "pattern", "mask"])
@pytest.mark.parametrize("label", ["crate name=it", "name=it"])
def test_art_moves_with_its_entity(show, look, label):
    top = '<template name="crate"><collider/></template>'
    game = show(f'<g data-engine="{label}">{LOOKS[look]}</g>', AS_LEVEL, top)
    game["it"].x += 7
    game.step(2)
    assert (abs(pixels(game)[:, 7:] - reference(LOOKS[look])[:, :-7]).max(axis=2) > 40).sum() < 15


def test_another_fill_replaces_terrains_art(show):
    game = show(BOX.format('fill="url(#ramp)" data-engine="name=it"'), AS_LEVEL)
    game["it"].terrain.fill = "red"
    assert pixels(game)[50, [25, 75]].tolist() == [RED, RED]


def test_a_labels_fill_replaces_a_templates_art(show):
    crate = BOX.format('fill="url(#ramp)" data-engine="crate shape.fill=red"')
    game = show(crate, AS_LEVEL, '<template name="crate"><collider/></template>')
    assert pixels(game)[50, [25, 75]].tolist() == [RED, RED]


def test_decor_needs_no_outline(show):
    content = '<path d="M0 0H90V90L5" fill="red" data-engine="decor"/>'
    assert abs(pixels(show(content, AS_LEVEL)) - reference(content)).max() <= 2


def test_labelled_things_in_a_filtered_group_show_the_filter_each(show):
    marker = '<circle r="15" fill="lime" data-engine="bat"/>'
    ground = BOX.format('fill="red"')
    top = '<template name="bat"><shape box="1 1" fill="none"/></template>'
    game = show(f'<g filter="url(#blur)">{ground}{marker}</g>', AS_LEVEL, top)
    assert game.eval("count('bat') == 1 and solid(50, 50)")
    assert abs(pixels(game) - reference(f'<g filter="url(#blur)">{ground}</g>')).max() < 20


def test_a_layer_can_multiply_labelled_terrain(show):
    shade = '<g style="mix-blend-mode:multiply" data-engine="decor"><rect width="50" height="99" fill="red"/></g>'
    game = show(BOX.format('fill="gold" data-engine="name=it"') + shade, AS_LEVEL)
    assert pixels(game)[50, [10, 30, 70]].tolist() == [BLACK, RED, [255, 215, 0]]

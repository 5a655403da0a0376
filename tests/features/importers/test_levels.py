import base64
import io
import math
import sys
from pathlib import Path
from subprocess import run

import numpy as np
import pytest
import shapely
from helpers import PONG, ROOT, pixels
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import Image

import engine
from engine.geometry import curves
from engine.geometry.outline import Polygon

SPACES = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'
LEVEL = '<level file="cave.svg"/>'
MM = 96 / 25.4
WHITE, RED, BLUE = [255, 255, 255], [255, 0, 0], [0, 0, 255]
TOP = """<material name="ice" friction="0"/><material name="moss" fill="green"/><layer name="back"/>
<template name="thing"><var name="hp" value="1"/></template>
<template name="enemy" extends="thing"><shape box="10 10"/></template>
<template name="crate"><collider/><body/></template>
<template name="lift"><collider/></template>"""
BALL = '<entity name="ball" x="{}" y="{}" vy="{}"><collider circle="2"/><mover response="stop"/></entity>'


def svg(content, page='width="200" height="200"', before=""):
    """The content starts on line 2. `label` is short for Inkscape's attribute."""
    return f"{before}<svg {SPACES} {page}>\n{content.replace(' label=', ' inkscape:label=')}</svg>"


def square(more="", x=0, y=0, side=20):
    return f'<rect x="{x}" y="{y}" width="{side}" height="{side}" {more}/>'


def png():
    """Red, with a blue top left quarter."""
    image, file = Image.new("RGB", (20, 10), "red"), io.BytesIO()
    image.paste("blue", (0, 0, 10, 5))
    image.save(file, "PNG")
    return file.getvalue()


@pytest.fixture
def level(write, load):
    def level(content, scene="", top="", element=LEVEL, settings="", **page):
        write(svg(content, **page), "cave.svg")
        return load(element + scene, TOP + top, 'size="200 200" background="white"', settings)

    return level


@pytest.fixture
def refusals(write, mistakes):
    def refusals(content):
        write(svg(content), "cave.svg")
        return mistakes(LEVEL, TOP)

    return refusals


def area_of(entity):
    area = Polygon(tuple(curves.path(entity.terrain.path))).area
    return shapely.transform(area, lambda points: np.add(points, (entity.x, entity.y)))


def colors(game, *points):
    picture = pixels(game)
    return [picture[y, x].tolist() for x, y in points]


def stops_at(game):
    game.step(60)
    return game["ball"].y


def test_units_nested_mirrors_clones_and_skewed_arcs_land_where_the_standard_says(level):
    game = level(
        """<defs><path id="dome" d="M-10 0 A10 5 0 0 1 10 0 Z"/></defs>
        <g transform="translate(60 10) scale(-1 1)"><g transform="rotate(30) scale(2 1)">
        <use label="name=a" xlink:href="#dome" x="5" y="20" transform="skewX(40)"/></g></g>""",
        page='width="50mm" height="50mm" viewBox="-10 0 100 100"',
    )
    turns = np.linspace(0, math.pi, 500)
    x, y = 10 * np.cos(turns) + 5, 20 - 5 * np.sin(turns)
    x = 2 * (x + y * math.tan(math.radians(40)))
    x, y = x * math.sqrt(0.75) - y / 2, x / 2 + y * math.sqrt(0.75)
    expected = shapely.Polygon(np.column_stack([60 - x + 10, y + 10]) * MM / 2)
    assert area_of(game["a"]).hausdorff_distance(expected) < 0.1


@pytest.mark.parametrize(
    ("page", "bounds"),
    [
        ("", (0, 0, 20, 20)),
        ('width="100%" height="100%" viewBox="10 10 50 50"', (-10, -10, 10, 10)),
        ('width="1in" viewBox="0 0 48 10"', (0, 0, 40, 40)),
        ('width="200" height="100" viewBox="0 0 50 50"', (50, 0, 90, 40)),
        ('width="200" height="100" viewBox="0 0 50 50" preserveAspectRatio="none"', (0, 0, 80, 40)),
    ],
)
def test_the_page_has_the_size_that_a_browser_gives_it(level, page, bounds):
    assert area_of(level(square('label="name=a"'), page=page)["a"]).bounds == pytest.approx(bounds)


def test_a_level_can_be_moved_and_scaled_with_its_templates(level):
    content = square('label="name=a"') + square('label="enemy name=b"')
    game = level(content, element='<level file="cave.svg" x="5" y="7" scale="2"/>')
    assert area_of(game["a"]).bounds == (5, 7, 45, 47)
    assert game.eval("[b.x, b.y, b.scale]") == [25, 27, 2]


@pytest.mark.parametrize(
    ("rule", "middle", "is_hole"),
    [
        ("evenodd", "h120v120H40", True),
        ("nonzero", "h120v120H40", False),
        ("nonzero", "v120h120V40", True),
    ],
)
def test_nested_rings_have_the_same_holes_in_picture_and_collision(level, rule, middle, is_hole):
    rings = f'<path fill="red" fill-rule="{rule}" d="M10 10h180v180H10z M40 40{middle}z M80 80h40v40H80z"/>'
    game = level(rings, BALL.format(100, 50, 100))
    assert colors(game, (20, 100), (60, 100), (100, 100)) == [RED, WHITE if is_hole else RED, RED]
    assert (stops_at(game) == pytest.approx(78, abs=0.3)) == is_hole


def test_an_unclosed_stroke_is_a_solid_line_of_its_own_colour_and_width(level):
    line = '<path d="M0 100H150V20" fill="none" stroke="blue" stroke-width="10"/>'
    game = level(line, BALL.format(100, 0, 200))
    assert colors(game, (50, 94), (50, 96), (50, 104), (140, 80)) == [WHITE, BLUE, BLUE, WHITE]
    assert stops_at(game) == pytest.approx(93, abs=0.3)


def test_strokes_have_their_caps_joins_and_dashes(level):
    game = level("""<g fill="none" stroke="red" stroke-width="10">
    <path label="name=cap" d="M0 0H50" stroke-linecap="square"/><path label="name=sharp" d="M0 0l5 50l5 -50"/>
    <path label="name=dash" d="M0 0H100" stroke-dasharray="20 30"/><path label="name=wide" d="M0 0V9" transform="scale(3 1)"/></g>""")
    assert area_of(game["cap"]).bounds == (-5, -5, 55, 5)
    assert area_of(game["sharp"]).bounds[3] == pytest.approx(50.5, abs=0.1)
    assert area_of(game["dash"]).area == 400
    assert area_of(game["wide"]).bounds == (-15, 0, 15, 9)


def test_a_doctype_classes_and_hidden_layers(level):
    game = level(
        f"""<style><![CDATA[ .b, g .a {{ fill: red }} #c {{ fill: blue }} .off {{ display: none }} ]]></style>
        <g>{square('class="a" fill="green"')}{square('class="b" id="c"', 20)}{square('fill="&sky;"', 40)}</g>
        <g inkscape:groupmode="layer" style="display:none">{square("", 60)}<text>note</text></g>
        {square('class="off"', 80)}{square('visibility="hidden"', 100)}{square('label="ignore"', 120)}""",
        before='<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY sky "blue">]>',
    )
    assert colors(game, *((x, 10) for x in range(10, 140, 20))) == [RED, BLUE, BLUE, *[WHITE] * 4]


def test_a_clip_cuts_terrain(level):
    game = level(f"""
    <g transform="translate(50)">{square('label="name=a" clip-path="url(#clip)"')}</g><clipPath id="clip">{square("", 10, 15)}</clipPath>""")
    assert area_of(game["a"]).bounds == (60, 15, 70, 20)


@pytest.mark.parametrize(
    "link",
    ["my%20art/a.png", "data:image/png;base64," + base64.b64encode(png()).decode()],
    ids=["linked", "embedded"],
)
def test_images_are_sprites_with_their_size_and_mirroring(level, write, link):
    write(png(), "my art/a.png")
    game = level(
        f'<image xlink:href="{link}" x="-100" width="80" height="80" transform="scale(-1 1)"/>',
        BALL.format(50, -10, 200),
    )
    assert colors(game, (90, 25), (30, 25), (90, 55), (90, 10)) == [BLUE, RED, RED, WHITE]
    assert stops_at(game) > 150


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('<image href="gone.png" width="5" height="5"/>', "There is no file 'gone.png'"),
        ('<image href="data:image/png;base64,AAAA"/>', "embedded image is damaged"),
        ('<use href="#gone"/>', "original of this clone"),
        ('<g id="g"><use href="#g"/></g>', "clone of itself"),
        ('<path d="M0 0 L5"/>', "lacks a number"),
        ('<path d="M0 0 L1e999 0 5 5"/>', "too large"),
        (square('transform="twist(3)"'), "not an SVG transform"),
        (square('fill="bleu"'), "Did you mean 'blue'?"),
        (square('fill="url(#gone)"'), "not in this file"),
        ("<g", "not readable as SVG"),
        (square('label="onewya"'), "Did you mean 'oneway'?"),
        (square('label="ice enemey"'), "Did you mean 'enemy'?"),
        (square('label="enemy hpp=3"'), "Did you mean 'hp'?"),
        (square('label="hp=3"'), "no 'hp' to set"),
        (square('label="ice moss"'), "two of a kind"),
        (square('label="material=mud"'), "no material 'mud'"),
        (square('label="crate body.mas=3"'), "Did you mean 'mass'?"),
        (square('label="rope"'), "is a line"),
        (square('label="route=up"'), "labelled 'path=up'"),
    ],
)
def test_what_cannot_be_imported_is_named_with_its_line(refusals, content, message):
    [refusal] = refusals(content)
    assert refusal.startswith("cave.svg:2: ")
    assert message in refusal


def test_a_mistake_in_a_label_has_the_labels_line(refusals):
    [refusal] = refusals(f'<g\n id="g"\n label="z=high">\n{square()}\n<g z="1"/></g>')
    assert refusal.startswith("cave.svg:4: ")


@pytest.mark.parametrize(
    "label",
    [
        "Layer 1",
        "my hill",
        "left side",
        "crates",
        "well",
        "pine",
        "#text24",
        "density: 5",
        "# rope ice",
    ],
)
def test_ordinary_labels_mean_nothing(level, label):
    game = level(square(f'label="{label}" fill="red"', 0, 100), BALL.format(10, 0, 200))
    assert colors(game, (10, 110)) == [RED]
    assert stops_at(game) == pytest.approx(98, abs=0.3)


def test_labels_are_inherited_and_the_inner_one_wins(level):
    game = level(f"""<g inkscape:groupmode="layer" label="Back ice tags=ground hp=7">
    {square('label="name=a" fill="red"')}{square('data-engine="name=b moss tags=soft" fill="red"', 20)}{square('label="enemy name=c"', 40)}</g>""")
    assert game.eval("[a.layer, a.terrain.material, b.terrain.material, c.hp]") == [
        "back",
        "ice",
        "moss",
        7,
    ]
    assert game.eval("[count('ground'), count('soft')]") == [3, 1]
    assert colors(game, (10, 10), (30, 10)) == [RED, [0, 128, 0]]


@pytest.mark.parametrize(
    ("label", "start", "speed", "end"),
    [
        ("decor", 50, 100, 150),
        ("oneway", 50, 100, 97),
        ("one-way", 150, -100, 50),
        ("", 150, -100, 123),
    ],
)
def test_decor_and_one_way(level, label, start, speed, end):
    game = level(
        square(f'label="{label}" stroke="red" stroke-width="2"', 0, 100),
        BALL.format(10, start, speed),
    )
    assert stops_at(game) == pytest.approx(end, abs=0.3)


def test_a_cut_takes_away_and_an_unpainted_solid_is_a_wall(level):
    content = square('fill="red"', 0, 50, 100) + square('label="cut"', 0, 40)
    game = level(content + square('label="solid" fill="none"', 150, 50), BALL.format(10, 0, 200))
    assert colors(game, (10, 55), (30, 55), (160, 60)) == [WHITE, RED, WHITE]
    assert stops_at(game) == pytest.approx(58, abs=0.3)
    game["ball"].x, game["ball"].y, game["ball"].vy = 160, 0, 200
    assert stops_at(game) == pytest.approx(48, abs=0.3)


def test_a_template_takes_the_place_turn_scale_and_mirroring_of_its_marker(level):
    game = level(
        f"""<g label="enemy name=a hp=3 shape.fill=#f00 vx={{2 * 4}}" transform="translate(20 30) rotate(30) scale(-2 2)">
        {square("", -10, -10, 10)}{square("", 0, 0, 10)}<text>boss</text></g>""",
        page='width="100mm" height="100mm" viewBox="0 0 100 100"',
    )
    assert game.eval("[a.x, a.y, a.angle, a.scale]") == pytest.approx(
        [20 * MM, 30 * MM, 30, 2], abs=0.01
    )
    assert game.eval("a.flip_x and a.hp == 3 and a.shape.fill == 'red' and a.vx == 8")
    assert game.eval("count('enemy') == 1 and len(a.children) == 0")


def test_clones_and_the_objects_of_a_layer_are_each_placed(level):
    game = level(f"""{square('id="e" label="enemy name=first hp=2"')}<use href="#e" x="30"/><use href="#e" x="60" label="hp=5"/>
    <g inkscape:groupmode="layer" label="enemy">{square("", 90)}{square("", 120)}</g>""")
    assert [(e.x, e.hp) for e in game.all("enemy")] == [
        (10, 2),
        (40, 2),
        (70, 5),
        (100, 1),
        (130, 1),
    ]


def test_a_named_group_is_one_entity_whose_members_keep_their_labels(level):
    inside = square() + square('label="back"', 20) + square('label="enemy name=b"', 80)
    game = level(f'<g label="name=a tags=rock hp=4">{inside}</g>')
    assert game.eval("[a.x, b.world_x, b.hp, count('rock')]") == [20, 90, 4, 2]
    assert game.eval("b.parent == a and a.children[0].layer == 'back'")


def test_a_template_with_no_form_takes_the_drawn_one(level):
    game = level(
        f"""{square('label="crate name=a body.mass=3" fill="red" stroke="blue" stroke-width="4"', 20, 50)}
        <circle label="crate name=b" cx="100" cy="50" r="10"/>{square("", 0, 150, 200)}
        <g label="crate name=c">{square('fill="blue"', 140, 50)}{square('fill="red"', 160, 50)}</g>""",
        settings='gravity="0 900"',
    )
    assert colors(game, (30, 60), (20, 60), (150, 60), (170, 60)) == [RED, BLUE, BLUE, RED]
    assert game.eval("[a.collider.box, a.body.mass, b.collider.circle, c.collider.box]") == [
        [24, 24],
        3,
        10,
        [40, 20],
    ]
    game.step(120)
    assert game.eval("[a.y, b.y, c.y]") == pytest.approx([138, 140, 140], abs=0.5)


def test_a_template_with_another_look_leaves_the_marker_out_unless_told(level):
    top = '<template name="sign"><text value=""/></template>'
    game = level(
        square('label="sign" fill="red"') + square('label="sign drawn" fill="red"', 20), top=top
    )
    assert colors(game, (10, 10), (30, 10)) == [WHITE, RED]


def test_a_dot_is_a_pivot_and_a_line_is_a_rope(level):
    game = level(
        f"""<rect label="crate name=plank" x="10" y="20" width="60" height="6"/><circle label="pivot" cx="15" cy="23" r="2"/>
        {square('label="crate name=weight"', 140, 50)}<path label="rope length=80" d="M150 10V60" stroke="red" marker-end="url(#a)"/>""",
        settings='gravity="0 900"',
    )
    game.step(40)
    assert math.dist(game.eval("[plank.x, plank.y]"), (15, 23)) == pytest.approx(25, abs=1)
    assert game["weight"].y == pytest.approx(90, abs=2)


def test_an_object_follows_a_path_from_its_nearer_end(level):
    game = level(f"""{square('label="lift name=a route=shaft"', 0, 100)}
    <path label="path=shaft speed=30" d="M50 0V100" stroke="red" stroke-width="9"/>""")
    assert colors(game, (50, 50)) == [WHITE]
    game.step(60)
    assert game.eval("[a.x, a.y]") == pytest.approx([10, 80], abs=1)


def test_a_plain_object_on_a_route_lifts_what_stands_on_it(level):
    lift = square('label="route=up ice oneway"', 0, 100)
    rest = '<path label="path=up speed=30" d="M50 100V0"/><path d="M0 0L9 0L9 0.0001z"/>'
    game = level(
        lift + rest + square('label="crate name=a"', 5, 90, 10), settings='gravity="0 900"'
    )
    game.step(60)
    assert game.eval("[a.y, a.vy]") == pytest.approx([65, -30], abs=2)


def test_an_outline_too_long_for_one_attribute_is_whole(level):
    turns = np.linspace(0, 2 * math.pi, 70_000, endpoint=False)
    points = " ".join(
        f"{1000 + 990 * math.cos(t):.3f},{1000 + 990 * math.sin(t):.3f}" for t in turns
    )
    whole = level(f'<polygon label="name=a" points="{points}"/>')["a"]
    area = sum(area_of(part).area for part in [whole, *whole.children])
    assert area == pytest.approx(math.pi * 990**2, rel=1e-4)


@pytest.mark.parametrize(
    "data", ["M1 2 3 4L5 6h2v-3H1 0V9z l1 1 2-.5", "m1,1 2,0 0,2z m1e1.5-1-1z"]
)
def test_straight_paths_are_read_as_curved_ones_are(data):
    assert curves.path(data) == curves.path(data + "M0 0Q0 0 0 0")[:-1]


ODD = st.sampled_from(["", "0", "-1", "1e999", "1e-30", "1e11", "5%", "x", "0 0", "url(#a)", "#a", "M0 0", "M0 0z", "M0 0L0 0 0 0", "M0 0A0 0 0 0 0 1 1", "scale(0)", "scale(1e11)", "matrix(1)", "round", "{"])  # fmt: skip
NAMES = ["d", "points", "width", "r", "x", "viewBox", "transform", "href", "fill", "stroke-width", "stroke-dasharray", "stroke-linecap", "clip-path", "opacity"]  # fmt: skip


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=150)
@given(
    st.sampled_from(
        [
            "path",
            "rect",
            "circle",
            "polygon",
            "line",
            "use",
            "image",
            "svg",
            "g",
            "text",
            "clipPath",
        ]
    ),
    st.sampled_from(["", "crate", "enemy", "rope", "pivot", "cut", "oneway", "path=p route=p"]),
    st.dictionaries(st.sampled_from(NAMES), ODD, max_size=4),
)
def test_odd_values_load_or_are_refused(level, tag, label, odd):
    fields = {
        "id": "a",
        "label": label,
        "width": 9,
        "height": 9,
        "r": 5,
        "stroke": "red",
        "d": "M0 0H9V9",
    } | odd
    try:
        level(
            f"<{tag} {' '.join(f'{k}={str(v)!r}' for k, v in fields.items())}>{square()}</{tag}>"
        ).step()
    except engine.GameError as error:
        assert all(problem.origin.source.path == Path("cave.svg") for problem in error.problems)


def test_a_game_with_no_level_does_not_import_the_libraries():
    code = f"import engine, sys; engine.load({str(PONG)!r}); sys.exit('svgelements' in sys.modules)"
    assert run([sys.executable, "-c", code], cwd=ROOT, check=False).returncode == 0


def test_an_unchanged_level_follows_its_templates_and_images(write, load):
    picture = '<image xlink:href="a.png" width="80" height="80"/>'
    write(svg(square('label="mark"', 100, 100) + picture), "cave.svg")
    write(png(), "a.png")
    root, template = 'size="200 200" background="white"', '<template name="mark">{}</template>'
    first = load(LEVEL, template.format("<collider/>"), root)
    assert first.eval("solid(102, 102)")
    assert colors(first, (60, 5)) == [WHITE]
    second = load(LEVEL, template.format('<collider circle="2"/>'), root)
    assert not second.eval("solid(102, 102)")
    Image.new("RGB", (30, 30), "red").save("a.png")
    third = load(LEVEL, template.format('<collider circle="2"/>'), root)
    assert colors(third, (60, 5)) == [RED]


@pytest.mark.parametrize(
    "css",
    [
        "rect:first-child { fill: blue }",
        "rect + rect { fill: red } [width='9'] { FILL: /* a; b */ blue }",
        "g > .a:not(.b) { fill: blue } rect { fill: red } rect:hover { fill: red }",
        "@font-face { src: url('data:;{') } #first { fill: red } rect { fill: blue !important }",
    ],
)
def test_css_is_read_as_a_browser_reads_it(load, write, css):
    write(
        f"""<svg xmlns="http://www.w3.org/2000/svg"><style>{css}</style>
        <g><rect id="first" class="a" width="9" height="9" data-engine="name=it"/><rect class="a b" x="50" width="8" height="8"/></g></svg>""",
        "a.svg",
    )
    assert load('<level file="a.svg"/>')["it"].terrain.fill == "blue"


def test_text_that_only_its_spans_place_shows_on_a_huge_page(write, load):
    def picture(side):
        text = '<text font-size="12" fill="white"><tspan x="300" y="200">This way</tspan></text>'
        page = f'xmlns="http://www.w3.org/2000/svg" width="{side}" height="{side}"'
        level = write(f"<svg {page}>{text}</svg>", f"{side}.svg")
        return pixels(load(f'<level file="{level}"/>', root='background="black"'))[..., 0]

    assert picture(500).any() and np.array_equal(picture(500), picture(40_000))

import numpy as np
import pytest
import shapely
from helpers import pixels
from shapely import affinity

Y, X = np.mgrid[:100, :100] + 0.5
INKSCAPE = 'xmlns:inkscape="http://www.inkscape.org/namespaces/inkscape"'


def svg(content):
    return f'<svg xmlns="http://www.w3.org/2000/svg" {INKSCAPE} width="100" height="100">{content}</svg>'


def layers(*contents, names=None):
    return "".join(
        f'<g inkscape:groupmode="layer" inkscape:label="{name}" style="display:{"none" if at else "inline"}">{content}</g>'
        for at, (name, content) in enumerate(
            zip(names or ["go"] * len(contents), contents, strict=True)
        )
    )


@pytest.fixture
def load_drawing(load, write):
    def load_drawing(content, fields="", more="", attributes='x="50" y="50"'):
        write(svg(content), "art.svg")
        return load(
            f'<entity name="it" {attributes}><drawing file="art.svg" {fields}/>{more}</entity>',
            root='size="100 100"',
        )

    return load_drawing


@pytest.fixture
def morph(load_drawing):
    def morph(start, end, fields=""):
        game = load_drawing(layers(start, end), fields, '<animation fps="1" speed="0"/>')

        def at(time):
            game["it"].animation.time = time
            return pixels(game)

        return at

    return morph


def assert_covers(picture, area, slack=1.0, level=255):
    """The picture is `level` inside the area and 0 outside, except within `slack` of its edge."""
    assert abs(picture[shapely.contains_xy(area.buffer(-slack), X, Y)] - level).max() <= 2
    assert not picture[~shapely.contains_xy(area.buffer(slack), X, Y)].any()
    assert picture.sum() / level == pytest.approx(area.area, rel=0.03)


def polygon(points, style='fill="red"'):
    return f'<polygon points="{" ".join(f"{x},{y}" for x, y in points)}" {style}/>'


def test_a_file_is_drawn_as_a_browser_would_with_its_page_centred(load_drawing):
    game = load_drawing(
        """<rect x="10" y="10" width="50" height="30" fill="red" stroke="lime" stroke-width="4"/>
        <circle cx="60" cy="40" r="15" fill="blue" opacity="0.5"/><rect width="99" height="99" display="none"/>""",
        more="<collider/>",
    )
    picture = pixels(game)[[20, 10, 32, 50, 80], [20, 20, 52, 65, 80]]
    assert (
        abs(picture - [[255, 0, 0], [0, 255, 0], [127, 0, 128], [0, 0, 128], [0, 0, 0]]).max() <= 1
    )
    assert game.eval("solid(99, 99) and not solid(101, 99)")


@pytest.mark.parametrize("scale", [0.3, 1, 12, 300])
def test_a_curve_is_round_and_sharp_at_any_zoom(load_drawing, scale):
    x, y = 50 - 24 * scale, 50 - 32 * scale
    game = load_drawing(
        '<circle cx="50" cy="50" r="40" fill="red"/>', attributes=f'x="{x}" y="{y}" scale="{scale}"'
    )
    expected = np.clip(40 * scale - np.hypot(X - x, Y - y) + 0.5, 0, 1)
    assert abs(pixels(game)[..., 0] / 255 - expected).max() < 0.25


STOPS = '<stop offset="0" stop-color="black"/><stop offset="1" stop-color="red"/>'


@pytest.mark.parametrize(
    ("gradient", "expected"),
    [
        (f'<linearGradient id="g">{STOPS}</linearGradient>', X / 100),
        (
            f'<linearGradient id="s">{STOPS}</linearGradient><linearGradient id="g" href="#s" gradientUnits="userSpaceOnUse" x1="20" x2="60" gradientTransform="rotate(90)"/>',
            (Y - 20) / 40,
        ),
        (
            f'<linearGradient id="g" x2="25%" spreadMethod="reflect">{STOPS}</linearGradient>',
            1 - abs(X % 50 - 25) / 25,
        ),
        (f'<radialGradient id="g" r="0.4">{STOPS}</radialGradient>', np.hypot(X - 50, Y - 50) / 40),
    ],
)
def test_gradients(load_drawing, gradient, expected):
    picture = pixels(load_drawing(f'{gradient}<rect width="100" height="100" fill="url(#g)"/>'))
    assert abs(picture[..., 0] - 255 * np.clip(expected, 0, 1)).max() < 3


def test_a_radial_gradients_focus(load_drawing):
    picture = pixels(
        load_drawing(
            f'<radialGradient id="g" fx="0.2">{STOPS}</radialGradient><rect width="100" height="100" fill="url(#g)"/>'
        )
    )
    assert picture[50, [9, 59], 0] == pytest.approx([255 * 10.5 / 20, 255 * 39.5 / 80], abs=2)


ZIG = [(10, 10), (90, 10), (90, 90), (70, 90), (70, 25), (50, 80), (30, 25), (30, 90), (10, 90)]
ZAG = [(10, 50), (50, 45), (90, 10), (90, 30), (60, 60), (90, 90), (45, 70), (30, 95), (10, 70)]


@pytest.mark.parametrize("time", [0, 0.1, 0.37, 0.5, 0.8, 1, 1.25])
def test_a_concave_shape_is_the_polygon_of_its_interpolated_points(morph, time):
    at = morph(*(polygon(points, 'fill="red" opacity="0.5"') for points in (ZIG, ZAG)))
    fraction = 1 - abs(1 - time)
    assert_covers(
        at(time)[..., 0], shapely.Polygon(np.add(ZIG, np.subtract(ZAG, ZIG) * fraction)), level=128
    )


def test_playing_triangulates_nothing_and_keeps_the_draw_list(load_drawing, monkeypatch):
    game = load_drawing(layers(polygon(ZIG), polygon(ZAG)), more="<animation/>")
    first, calls = pixels(game), game.renderer.draw_lists[0].calls
    monkeypatch.delattr(shapely, "constrained_delaunay_triangles")
    pictures = [game.step() or pixels(game) for _ in range(12)]
    assert abs(pictures[-1] - first).max() <= 1 < abs(pictures[2] - first).max()
    assert game.renderer.draw_lists[0].calls is calls


ARM = shapely.box(50, 45, 95, 55)


@pytest.mark.parametrize(
    "posed",
    [
        lambda angle: f'<g transform="rotate({angle} 50 50)">{polygon(ARM.exterior.coords)}</g>',
        lambda angle: polygon(affinity.rotate(ARM, angle, (50, 50)).exterior.coords),
    ],
)
def test_a_limb_swings_about_its_pivot_at_full_length(morph, posed):
    assert_covers(morph(posed(0), posed(150))(0.3)[..., 0], affinity.rotate(ARM, 45, (50, 50)))


def test_a_stroke_keeps_its_width_joins_and_caps_as_it_bends(morph):
    style = (
        'fill="none" stroke="red" stroke-width="10" stroke-linecap="round" stroke-linejoin="round"'
    )
    at = morph(
        f'<path d="M10 80 L50 80 L90 80" {style}/>', f'<path d="M30 80 L50 0 L70 80" {style}/>'
    )
    assert_covers(at(0.75)[..., 0], shapely.LineString([(25, 80), (50, 20), (75, 80)]).buffer(5))


def test_holes_and_shapes_with_other_nodes_morph_too(morph):
    at = morph(
        *(
            f'<path d="M10 10h80v80h-80z M{x} 40h20v20h-20z" fill-rule="evenodd" fill="red"/>'
            for x in (20, 60)
        )
    )
    assert_covers(at(0.5)[..., 0], shapely.box(10, 10, 90, 90) - shapely.box(40, 40, 60, 60))
    at = morph(
        '<circle cx="50" cy="50" r="40" fill="red"/>', polygon([(50, 10), (15, 70), (85, 70)])
    )
    areas = [at(time)[..., 0].sum() / 255 for time in (0, 0.25, 0.5, 0.75, 0.999)]
    assert areas == sorted(areas, reverse=True)
    assert (areas[0], areas[-1]) == pytest.approx((np.pi * 1600, 2100), rel=0.02)


def test_labels_match_shapes_colours_blend_and_a_shape_with_no_partner_fades(morph):
    def box(name, x, fill):
        return f'<rect inkscape:label="{name}" x="{x}" width="20" height="99" fill="{fill}"/>'

    at = morph(
        box("a", 0, "red") + box("b", 40, "white"), box("c", 80, "lime") + box("a", 0, "blue")
    )
    assert abs(at(0.25)[50, [10, 50, 90]] - [[191, 0, 64], [191, 191, 191], [0, 64, 0]]).max() <= 1


def test_a_gradient_moves_with_its_shape(morph):
    gradient = f'<linearGradient id="g">{STOPS}</linearGradient>'
    at = morph(
        *(f'{gradient}<rect x="{x}" width="50" height="99" fill="url(#g)"/>' for x in (0, 50))
    )
    assert at(0.5)[50, [29, 69], 0] == pytest.approx([255 * 4.5 / 50, 255 * 44.5 / 50], abs=2)


def test_layers_names_make_clips_and_one_layer_can_be_shown(load_drawing):
    squares = [f'<rect width="99" height="99" fill="{fill}"/>' for fill in ("red", "lime", "blue")]
    content = layers(*squares, names=["idle", "run 2", "run 1"])
    assert pixels(load_drawing(content))[9, 9].tolist() == [255, 0, 0]
    assert pixels(load_drawing(content, 'frame="run 2"'))[9, 9].tolist() == [0, 255, 0]
    game = load_drawing(content, more='<animation clip="run"/>')
    assert pixels(game)[9, 9].tolist() == [0, 0, 255]
    game["it"].animation.clip = "idle"
    assert pixels(game)[9, 9].tolist() == [255, 0, 0]


SQUARE = '<rect x="20" y="20" width="60" height="60" fill="#ff8000"/>'


@pytest.mark.parametrize(
    ("fields", "middle"),
    [
        ('tint="grey"', (128, 64, 0)),
        ('silhouette="blue"', (0, 0, 255)),
        ('silhouette="#ffffff80" opacity="0.5"', (128, 96, 64)),
    ],
)
def test_tint_and_silhouette(morph, fields, middle):
    assert abs(morph(SQUARE, SQUARE, fields)(0.5)[50, 50] - middle).max() <= 1


def test_outline_only_size_and_wobble(morph, load_drawing):
    square = shapely.box(20, 20, 80, 80)
    assert_covers(morph(SQUARE, SQUARE, 'outline="4"')(0.5)[..., 0], square.boundary.buffer(2))
    assert_covers(pixels(load_drawing(SQUARE, 'outline="4"'))[..., 0], square.boundary.buffer(2))
    assert_covers(
        pixels(load_drawing(SQUARE, 'size="50 100"'))[..., 0], shapely.box(35, 20, 65, 80)
    )
    game = load_drawing(SQUARE, 'wobble="3"')
    tops = [game.step(10) or (pixels(game)[:, 30:70, 0] > 127).argmax(axis=0) for _ in range(2)]
    assert (tops[0].min(), tops[0].max()) == (17, 23) and (tops[0] != tops[1]).any()


def test_a_drawing_can_be_masked_and_can_mask(load_drawing, load):
    assert_covers(
        pixels(load_drawing(SQUARE, more='<mask box="20 99"/>'))[..., 0],
        shapely.box(40, 20, 60, 80),
    )
    scene = '<entity x="50" y="50"><shape box="99 20"/><mask><entity><drawing file="art.svg"/></entity></mask></entity>'
    assert_covers(pixels(load(scene, root='size="100 100"'))[..., 0], shapely.box(20, 40, 80, 60))


@pytest.mark.parametrize(
    ("content", "more", "message"),
    [
        (SQUARE, "<animation/>", "has no layers or groups"),
        (layers(SQUARE), '<animation clip="og"/>', "There is no clip 'og'"),
    ],
)
def test_mistakes(mistakes, write, content, more, message):
    write(svg(content), "art.svg")
    assert message in mistakes(f'<entity><drawing file="art.svg"/>{more}</entity>')[0]


def test_a_limb_that_bends_as_it_turns_keeps_its_length(morph):
    bent = affinity.rotate(shapely.Polygon([(50, 45), (95, 48), (95, 58), (50, 55)]), 150, (50, 50))
    straight = [(50, 45), (95, 45), (95, 55), (50, 55)]
    picture = morph(polygon(straight), polygon(bent.exterior.coords[:4]))(0.5)
    assert picture[..., 0].sum() / 255 == pytest.approx(450, rel=0.05)


@pytest.mark.parametrize(
    "shape",
    [
        '<path d="M10 10h80v80h-80z M10 40h30v20h-30z" fill-rule="evenodd" fill="red"/>',
        '<path d="M10 10h50v50h-50z M40 40h50v50h-50z" fill-rule="evenodd" fill="red"/>',
        '<path d="M50 50h0" stroke="red" stroke-width="30" stroke-linecap="round"/>',
        '<circle cx="50" cy="50" r="30" fill="none" stroke="red" stroke-width="8" stroke-dasharray="20 9"/>',
    ],
)
def test_an_awkward_shape_moves_whole(morph, load_drawing, shape):
    still = pixels(load_drawing(f'<g transform="translate(4)">{shape}</g>'))
    moving = morph(f"<g>{shape}</g>", f'<g transform="translate(8)">{shape}</g>')(0.5)
    assert abs(moving - still).max() < 130 and moving.sum() == pytest.approx(still.sum(), rel=0.01)


def test_figmas_wrapper_is_no_key_frame_and_resizing_makes_no_new_steps(load_drawing):
    frames = "".join(
        f'<g id="{n}"><rect width="99" height="99" fill="{n}"/></g>' for n in ("red", "lime")
    )
    game = load_drawing(f"<g>{frames}</g>", more='<animation time="0.1"/>')
    assert pixels(game)[9, 9].tolist() == [0, 255, 0]
    size = game.renderer.pool.size
    game["it"].drawing.size = 40, 40
    assert (pixels(game)[..., 1] > 127).sum() == 1600 and game.renderer.pool.size < size + 20


TWO = '<rect x="10" y="10" width="50" height="50" fill="red"/><rect x="40" y="40" width="50" height="50" fill="blue"/>'


def assert_fades_as_one(picture):
    assert (
        abs(picture[[20, 50, 80], [20, 50, 80]] - [[128, 0, 0], [0, 0, 128], [0, 0, 128]]).max()
        <= 1
    )


@pytest.mark.parametrize("fields", ['opacity="0.5"', 'tint="#ffffff80"'])
@pytest.mark.parametrize("more", ["", '<mask circle="60"/>'])
def test_a_drawing_fades_as_one_picture(load_drawing, morph, fields, more):
    assert_fades_as_one(pixels(load_drawing(TWO, fields, more)))
    assert_fades_as_one(morph(TWO, TWO, fields)(0.5))


@pytest.mark.parametrize("view", ["flat", "topdown", "isometric"])
@pytest.mark.parametrize("upright", ["true", "false"])
def test_a_fading_drawing_is_a_mix_of_the_picture_with_it_and_without(load, write, view, upright):
    write(svg(TWO), "art.svg")
    game = load(
        f"""<entity><block box="150 150" height="9" fill="green"/><light radius="150"/></entity>
        <entity name="it" x="9" vx="200" elevation="9" angle="20"><drawing file="art.svg" upright="{upright}"/></entity>
        <entity elevation="9" z="1"><shape circle="5"/><camera zoom="1.3"/></entity>""",
        root='size="200 200"',
        settings=f'view="{view}" ambient="#444"',
    )
    game.step()
    pictures = []
    for opacity in (0, 0.4, 1):
        game["it"].drawing.opacity = opacity
        pictures.append(pixels(game, progress=0.5))
    assert abs(pictures[2] - pictures[0]).max() > 100
    assert abs(pictures[1] - (0.6 * pictures[0] + 0.4 * pictures[2])).max() < 4


def test_more_translucent_drawings_than_there_is_room_for_are_still_drawn(load, write, monkeypatch):
    monkeypatch.setattr("engine.features.graphics.masking.fading.MOST_FADED", 10_000)
    write(svg(TWO), "art.svg")
    one = '<entity x="{50 + 100 * i}" y="50"><drawing file="art.svg" opacity="0.5"/></entity>'
    picture = pixels(load(f'<repeat count="2" as="i">{one}</repeat>', root='size="200 100"'))
    assert_fades_as_one(picture)
    assert picture[20, 120, 0] == 128


@pytest.mark.parametrize("opacity", ['opacity="0.5"', 'style="opacity:50%"'])
def test_a_group_fades_as_one_picture(load_drawing, morph, load, opacity):
    group = f"<g {opacity}>{TWO}</g>"
    assert_fades_as_one(pixels(load_drawing(group)))
    level = load('<level file="art.svg"/>', root='size="100 100"')
    assert_fades_as_one(pixels(level))
    assert level.eval("solid(39.9, 50) and solid(40.1, 50)")
    apart = group.replace('x="40" y="40"', 'x="60" y="60"')
    assert_fades_as_one(morph(group.replace('x="40" y="40"', 'x="20" y="20"'), apart)(0.5))


def test_a_translucent_objects_stroke_hides_its_fill(load_drawing):
    square = SQUARE.replace("/>", ' stroke="blue" stroke-width="10" opacity="0.5"/>')
    assert abs(pixels(load_drawing(square))[50, [17, 22]] - [0, 0, 128]).max() <= 1


@pytest.mark.parametrize(
    ("shape", "style"),
    [
        ('<path d="M10 10L90 {0}L90 10L10 90" {1}/>', 'fill="red" fill-rule="evenodd"'),
        ('<path d="M10 10L90 {0}L90 10L10 90" {1}/>', 'fill="none" stroke="#f008" stroke-width="9"'),
        ('<path d="M10 10L50 {0}L90 10" {1}/>', 'fill="none" stroke="red" stroke-width="6" stroke-dasharray="12 8"'),
        ('<path d="M10 50H{0}V60z M10 10H{0}z" {1}/>', 'fill="none" stroke="red" stroke-width="8" stroke-linejoin="bevel"'),
        ('<g clip-path="url(#c)"><circle cx="{0}" cy="50" r="25" {1}/></g>', 'fill="red"'),
    ],
)  # fmt: skip
def test_an_awkward_shape_morphs_between_key_frames(morph, load_drawing, shape, style):
    clip = '<clipPath id="c"><rect x="30" y="30" width="40" height="40"/></clipPath>'
    halfway = pixels(load_drawing(clip + shape.format(70, style)))
    moving = morph(clip + shape.format(50, style), shape.format(90, style))(0.5)
    assert halfway.any() and abs(moving - halfway).max() < 80


@pytest.mark.parametrize("more", ["", "<animation/>"])
def test_a_drawing_that_a_rule_can_spawn_is_meshed_with_the_first_frame(
    load, write, monkeypatch, more
):
    write(svg(layers(polygon(ZIG), polygon(ZAG))), "art.svg")
    game = load(
        '<on event="timer" after="0.1"><spawn extends="holder"/></on>',
        f"""<template name="holder"><entity x="50" y="50" scale="3">
        <drawing file="art.svg" wobble="2"/>{more}</entity></template>""",
        root='size="100 100"',
    )
    empty = pixels(game)
    monkeypatch.delattr(shapely, "constrained_delaunay_triangles")
    game.step(10)
    assert (pixels(game) != empty).any()

"""Paths as drawing programs write them, compared with pictures computed here pixel by pixel."""

import random

import numpy as np
import pytest
import shapely
from helpers import pixels

from engine.geometry import curves

SIZE = 'size="100 100"'
POINTS = shapely.points(*(np.mgrid[:100, :100][::-1] + 0.5))
DRAWING = '<entity><drawing file="art.svg" anchor="0 0"/></entity>'


def svg(content):
    return f'<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100">{content}</svg>'


@pytest.fixture(params=["drawing", "level", "key frames"])
def render_svg(request, load, write):
    def render_svg(content):
        scene = '<level file="art.svg"/>' if request.param == "level" else DRAWING
        if request.param == "key frames":
            content = "".join(f'<g transform="translate({x})">{content}</g>' for x in (-3, 3))
            scene = DRAWING.replace("/>", '/><animation time="0.05"/>')
        write(svg(content), "art.svg")
        return pixels(load(scene, root=SIZE))[..., 0]

    return render_svg


def scribble(seed):
    """One subpath in rounded relative coordinates, with repeated points and lines that return."""
    rng = random.Random(seed)
    seen, words = [50.1 + 49.7j], ["m50.1,49.7"]

    def point():
        fresh = complex(rng.randrange(150, 850), rng.randrange(150, 850)) / 10
        return rng.choice(seen) if rng.random() < 0.25 else fresh

    for remaining in reversed(range(rng.randint(2, 6))):
        command, end = rng.choice("llcsqta"), point() if remaining or seed % 2 else seen[0]
        controls = [point() for _ in range({"c": 2, "s": 1, "q": 1}.get(command, 0))]
        steps = [each - seen[-1] for each in (*controls, end)]
        arc = f"{rng.choice([0, 9, 30])} 20 15 0{rng.randint(0, 1)}" * (command == "a")
        words.append(command + arc + " ".join(f"{s.real:.1f},{s.imag:.1f}" for s in steps))
        seen.append(end)
    return " ".join(words) + "z" * (seed % 3 == 0)


def line_of(data):
    ((points, closed),) = curves.path(data)
    return shapely.LineString(points + points[:1] * closed)


def filled_pixels(data):
    """Masks of the pixels inside the path by winding number, and of those too near an edge."""
    ring = np.array(curves.path(data)[0][0]) @ (1, 1j)
    rays = ring - (shapely.get_coordinates(POINTS) @ (1, 1j))[:, None] + 1e-6j
    turns = np.angle(np.roll(rays, -1, axis=1) / rays).sum(axis=1).reshape(100, 100)
    return abs(turns) > 1, shapely.dwithin(line_of(data + "z" * ("z" not in data)), POINTS, 1.2)


@pytest.mark.parametrize("seed", range(12))
def test_a_stroke_covers_what_is_near_its_line_once(render_svg, seed):
    data = scribble(seed)
    style = 'stroke-width="8" stroke-linecap="round" stroke-linejoin="round"'
    picture = render_svg(f'<path d="{data}" fill="none" stroke="#ff000080" {style}/>')
    distances = shapely.distance(line_of(data), POINTS)
    assert abs(picture[distances < 2.8] - 128).max() <= 2 and not picture[distances > 5.2].any()


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.parametrize(
    "content",
    [
        '<shape path="{}"/>',
        '<terrain path="{}" fill="white"/>',
        '<shape box="999 999"/><mask path="{}"/>',
    ],
)
def test_a_fill_covers_what_its_path_winds_round(load, content, seed):
    data = scribble(seed)
    inside, is_near_edge = filled_pixels(data)
    square = "M-9-9h1v1h-1z" * ("terrain" in content)  # terrain must have some area
    picture = pixels(load(f"<entity>{content.format(data + square)}</entity>", root=SIZE))
    assert (picture[..., 0] == 255 * inside)[~is_near_edge].all()


@pytest.mark.parametrize("seed", range(12))
def test_a_shapes_stroke_follows_lines_that_cross(load, seed):
    parts = scribble(seed), scribble(seed + 100).replace("m50.1,49.7", "M50.1,49.7")
    shape = f'<shape fill="none" stroke="white" stroke_width="3" path="{" ".join(parts)}"/>'
    picture = pixels(load(f"<entity>{shape}</entity>", root=SIZE))[..., 0]
    lines = shapely.MultiLineString(list(map(line_of, parts)))
    on_line = shapely.get_coordinates(lines.segmentize(1)).astype(int)
    x, y = on_line[((on_line >= 0) & (on_line < 100)).all(axis=1)].T
    assert (picture[y, x] > 200).mean() > 0.97
    assert not picture[shapely.distance(lines, POINTS) > 8].any()


NEARLY_CLOSED = "m27.4 57.5c10 -5 20 0 31.0 1.4c0 10 -10 20 -21.5 32.7c-10 -5 -10 -20 -9.5 -34.1z"
LINE = 'fill="none" stroke="red" stroke-width="10"'


@pytest.mark.parametrize(
    ("shape", "ink", "clear"),
    [
        ('<path fill="red" d="m31.7 55.1c10 -5 20 0 30.5 2.8c0 10 -10 20 -22.8 34.3c-10 -5 -10 -20 -7.7 -37.1z"/>', np.s_[60:70, 36:50], np.s_[:50]),
        (f'<path d="{NEARLY_CLOSED}" fill="none" stroke="red" stroke-width="3" stroke-miterlimit="80"/>', np.s_[56, 30:33], np.s_[:50]),
        (f'<circle cx="50" cy="50" r="35" {LINE} stroke-dasharray="55 999"/>', np.s_[74:76, 74:76], np.s_[:49]),
        (f'<path d="M20 20H80V80H20V20" {LINE}/>', np.s_[15:20, 21:25], np.s_[:19, :19]),  # open, so it has no join
        (f'<path d="M20 20H80V80H20z" {LINE} stroke-dasharray="30 40"/>', np.s_[16:19, 16:19], np.s_[:26, 51:74]),
        (f'<path d="M20 50H80H50" {LINE}/>', np.s_[46:54, 21:79], np.s_[:, 81:]),
        (f'<path d="M20 50H80z" {LINE} stroke-linecap="square"/>', np.s_[46:54, 21:79], np.s_[:, :19]),
        (f'<path d="M20 50H80" {LINE} stroke-dasharray="10 0"/>', np.s_[46:54, 21:79], np.s_[:44]),
        (f'<path d="M20 50A0 9 0 0 1 80 50" {LINE}/>', np.s_[46:54, 21:79], np.s_[:44]),
        (f'<path d="M10 50C10 90 40 90 40 50T90 50" {LINE}/>', np.s_[46:54, 50:89], np.s_[:44]),
        (f'<path d="M10 50Q25 90 40 50S90 50 90 50" {LINE}/>', np.s_[46:54, 50:89], np.s_[:44]),
        ('<circle cx="50" cy="50" r="3" fill="none" stroke="red" stroke-width="40"/>', np.s_[36:64, 36:64], np.s_[:26]),
    ],
)  # fmt: skip
def test_awkward_paths_are_drawn_as_svg_says(render_svg, shape, ink, clear):
    picture = render_svg(shape)
    assert picture[ink].min() > 250 and not picture[clear].any()

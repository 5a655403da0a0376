"""`<layer sort="y">`."""

import numpy as np
import pytest
from helpers import pixels

TOP = '<layer name="main" sort="y"/>'
COLORS = {"red": (255, 0, 0), "lime": (0, 255, 0), "blue": (0, 0, 255)}


def square(color, attributes, inside=""):
    return f'<entity name="{color}" tags="thing" {attributes}><shape box="60 60" fill="{color}"/>{inside}</entity>'


def on_top(game):
    """The colour at a point that all the squares cover, which must be what the mouse picks."""
    game.point(20, 20)
    drawn = next(name for name, color in COLORS.items() if (pixels(game)[20, 20] == color).all())
    assert game.eval("picked('thing').shape.fill") == "#{:02x}{:02x}{:02x}".format(*COLORS[drawn])
    return drawn


@pytest.mark.parametrize("inside", ["", '<mask circle="50"/>'])
def test_the_lower_entity_is_in_front_as_they_move(load, inside):
    game = load(
        square("red", 'y="10"', inside) + square("lime", 'y="5" vy="60"'), TOP, 'size="64 64"'
    )
    assert on_top(game) == "red"
    game.step(10)
    assert on_top(game) == "lime"
    game["red"].y = 16
    assert on_top(game) == "red"


@pytest.mark.parametrize(
    ("scene", "expected"),
    [
        (square("red", 'y="5" z="1"') + square("lime", 'y="9"'), "red"),
        (square("red", 'y="5"') + square("lime", 'y="5"'), "lime"),
        (square("red", 'y="5"', square("blue", 'y="9" z="3"')) + square("lime", 'y="9"'), "lime"),
        (square("red", 'y="9"', square("blue", 'y="-9"')) + square("lime", 'y="5"'), "blue"),
        (square("red", 'y="9"', square("blue", 'y="9" z="-1"')) + square("lime", 'y="5"'), "red"),
        (
            square("red", 'y="5"', square("blue", 'y="9" layer="main"')) + square("lime", 'y="9"'),
            "blue",
        ),
    ],
)
def test_z_comes_first_and_children_stay_with_their_parent(load, scene, expected):
    assert on_top(load(scene, TOP, 'size="64 64"')) == expected


def test_the_pieces_on_a_grid_are_sorted_one_by_one(load):
    pieces = square("red", "", '<cell row="1"/>') + square("lime", "", '<cell row="0"/>')
    game = load(
        f'<entity x="10" y="10"><grid size="2 2" cell="8 8"/>{pieces}</entity>', TOP, 'size="64 64"'
    )
    assert on_top(game) == "red"


def test_terrain_is_beneath_and_particles_are_above(load):
    top = (
        TOP
        + '<material name="m" fill="lime"/><particles name="p" speed="0" size="6" color="blue"/>'
    )
    scene = '<entity x="40" y="40"><emitter particles="p" warm="true"/></entity>' + square(
        "red", 'x="20" y="20"'
    )
    picture = pixels(
        load(
            scene + '<entity y="60"><terrain material="m" box="200 200"/></entity>',
            top,
            'size="64 64"',
        )
    )
    assert [tuple(picture[at, at]) for at in (20, 40, 60)] == [
        COLORS[c] for c in ("red", "blue", "lime")
    ]


def test_a_changing_crowd_looks_as_if_each_z_were_its_y(load):
    def crowd(layer, rule):
        top = f"""{layer}<template name="dot" x="{{random(0, 64)}}" y="{{random(0, 64)}}" vy="{{random(-9, 9) * (random() lt 0.1)}}">
            <shape box="9 9" fill="{{choice(['red', 'lime', 'blue', 'white'])}}"/>
            <on event="tick"><destroy if="random() lt 0.002"/></on></template>"""
        scene = '<repeat count="1500"><entity extends="dot"/></repeat><on event="tick"><spawn extends="dot"/></on>'
        game = load(scene, top, 'size="64 64"')
        for _ in range(8):
            game.step()
            for dot in game.all("dot") if rule else ():
                dot.z = dot.y
            yield pixels(game)

    assert np.array_equal(list(crowd(TOP, False)), list(crowd("", True)))

"""A frame that follows only what has changed equals one that is made from nothing."""

import gc

import numpy as np
import pytest
from helpers import pixels
from PIL import Image

from engine.render.painters import ROW_BITS
from engine.render.passes import Detail
from engine.render.renderer import Renderer

ANYWHERE = 'x="{random(0, 320)}" y="{random(0, 240)}" vx="{random(-50, 50)}"'
SOON = '<on event="timer" after="{random(0.1, 3)}"><destroy/></on>'
IN_TURN = '<on event="timer" after="0.5"><destroy/></on>'
SPRITE = '<sprite image="red.png"/>'
TINTED = "<sprite image=\"white.png\" tint=\"{choice(['red', 'blue', 'lime'])}\"/>"
ROUND = '<shape circle="4" fill="gold"/>'
POLYGON = '<shape points="0 0  9 0  9 9  4 3  0 9" fill="teal"/>'


def spawning(*kinds, each=20):
    """Templates from their attributes and content, and a rule that spawns them on every tick."""
    templates = "".join(
        f'<template name="kind{at}" tags="shot" {ANYWHERE} {attributes}>{content}</template>'
        for at, (attributes, content) in enumerate(kinds)
    )
    spawns = "".join(
        f'<repeat count="{each}"><spawn extends="kind{at}"/></repeat>' for at in range(len(kinds))
    )
    return f'<on event="tick">{spawns}</on>', templates


@pytest.fixture
def play(load, write):
    for name in ("red", "white"):
        Image.new("RGBA", (8, 5), name).save(f"{name}.png")
    write("vec4 effect(vec2 at) { return source(at).gbra; }", "swap.glsl")

    def play(*kinds, scene="", each=20, settings=""):
        rule, templates = spawning(*kinds, each=each)
        layers = '<layer name="back"/><layer name="main"/><layer name="front"/>'
        templates += '<particles name="dust"/><particles name="ash"/>'
        game = load(scene + rule, layers + templates, 'size="320 240"', settings)
        game.step(70)
        game.draw()
        return game

    return play


def drawn(renderer):
    """For each layer: each quad's row, colours and corners, and the blend of its draw call."""
    quads, layers = renderer.pool.table.array, []
    for each in renderer.draw_lists:
        entries = each.table.array[: each.size]
        assert each.table.texture.read()[: entries.nbytes] == entries.tobytes()
        corners = quads[entries[:, 1, None] * 5 + range(1, 5), :2]
        blends = [call.blend for call in each.calls for _ in range(call.length)]
        layers.append((entries[:, [0, 2]].tobytes(), corners.tobytes(), blends))
    return layers


def assert_as_if_new(game):
    game.draw()
    kept = game.renderer
    new = Renderer(kept.context, game.scene_instance)
    new.prepare(kept.screen.size, Detail(kept.quality, 1), False)
    assert drawn(kept) == drawn(new)
    for renderer in (kept, new):
        renderer.draw(0.5)
    assert kept.image().tobytes() == new.image().tobytes()


def follow(game, ticks=12, change=lambda: None):
    for _ in range(ticks):
        change()
        game.step()
        game.prepare()
    assert_as_if_new(game)


@pytest.mark.parametrize(
    "kinds",
    [
        [("", SPRITE + IN_TURN)] * 2,
        [('angle="{random(0, 360)}" scale="2"', TINTED + SOON), ('flip_x="true"', SPRITE + SOON)],
        [("", ROUND + SOON), ("", POLYGON + SOON), ("", SPRITE + ROUND + IN_TURN)],
        [('z="{round(random(0, 3))}"', TINTED + SOON), ('z="2"', ROUND + SOON)],
        [('layer="back"', TINTED + SOON), ("", SPRITE + SOON), ('visible="false"', SPRITE + SOON)],
        [("", '<sprite image="red.png" blend="add"/>' + SOON), ("", TINTED + SOON)],
        [('z="1"', f'{SPRITE}{SOON}<entity x="5" z="-1">{TINTED}</entity>')],
        [("", '<text value="ab" size="9"/>' + SOON), ("", TINTED + SOON)],
    ],
)
def test_entities_that_come_and_go(play, kinds):
    game = play(*kinds, scene=f'<entity x="99" y="99" z="1">{POLYGON}</entity>')
    follow(game)
    assert any(each._keys is not None for each in game.renderer.draw_lists), "none was patched"


def test_changes_to_a_few_among_many(play):
    child = f'<entity name="child" x="5">{TINTED}</entity>'
    score = '<entity x="99" y="99"><text value="{tick}"/></entity>'
    game = play(("", TINTED + SOON), ("", ROUND + SOON + child), scene=score)
    random = np.random.default_rng(1)
    edits = [
        lambda entity: setattr(entity, "z", random.integers(-2, 3).item()),
        lambda entity: setattr(entity, "visible", not entity.visible),
        lambda entity: setattr(entity, "layer", random.choice(["back", "main"]).item()),
        lambda entity: setattr(entity, "angle", 45),
        lambda entity: setattr(entity, "scale", 3),
        lambda entity: setattr(game["child"].sprite, "opacity", 0.5),
        lambda entity: setattr(game["child"].sprite, "image", "red.png"),
        lambda entity: game.actions.reparent(game["child"], parent=entity),
        game.destroy,
        lambda entity: game.spawn("kind0", layer="front"),
    ]

    def edit():
        shots = game.all("shot")
        for at in random.integers(len(edits), size=3):
            edits[at](shots.pop(random.integers(len(shots))))
            game.prepare()

    for _ in range(4):
        follow(game, 8, edit)


def test_a_few_with_a_shader_or_a_mask_among_many(play):
    shaded = f'<entity x="50" y="50" z="1" scale="5">{SPRITE}<shader file="swap.glsl"/></entity>'
    follow(play(("", TINTED + SOON), ("", ROUND + SOON), scene=shaded))
    masked = f'<entity x="50" y="50" z="1" scale="5">{SPRITE}<mask circle="2"/></entity>'
    follow(play(("", TINTED + SOON), ("", ROUND + SOON), scene=masked))


def test_particles_stay_over_entities_of_the_same_z(play):
    emitters = "".join(
        f'<entity x="99" y="99" z="{z}"><emitter particles="{name}" rate="30"/></entity>'
        for z in (0, -1)
        for name in ("dust", "ash")
    )
    game = play(("", TINTED + SOON), ("", ROUND + SOON), scene=emitters)
    for _ in range(12):
        game.step()
        game.prepare()
        draw_list = game.renderer.draw_lists[1]
        rows = draw_list.table.array[: draw_list.size, 0] & ROW_BITS
        is_particle = rows == game.scene_instance.owner.row
        assert is_particle[0] and is_particle[-1] and np.count_nonzero(np.diff(is_particle)) == 2


def test_in_a_view_with_height(play):
    still = f'<repeat count="1500"><entity x="{{random(0, 320)}}">{TINTED}</entity></repeat>'
    follow(play(("", ROUND + SOON), scene=still, each=1, settings='view="isometric"'))


def test_new_entities_that_go_between_older_ones(play):
    follow(play(('z="{random(0, 9)}"', TINTED)))


def test_a_layer_that_nothing_enters_or_leaves_is_left_alone(play):
    still = f'<repeat count="9"><entity layer="back" {ANYWHERE}>{SPRITE}</entity></repeat>'
    game = play(("", SPRITE + SOON), scene=still)
    calls = game.renderer.draw_lists[0].calls
    follow(game)
    assert game.renderer.draw_lists[0].calls is calls


def test_all_can_go_a_few_at_a_time(play):
    game = play(("", SPRITE + SOON), each="{20 * (tick lt 70)}")
    follow(game, 190)
    assert not pixels(game).any() and not game.renderer.draw_lists[1].size


def test_earlier_frames_leave_nothing_behind(play):
    game, counts = play(("", SPRITE + IN_TURN), each=40), []
    for _ in range(2):
        for _ in range(60):
            game.step()
            game.prepare()
        gc.collect()
        counts.append(len(gc.get_objects()))
    assert counts[1] - counts[0] < 30

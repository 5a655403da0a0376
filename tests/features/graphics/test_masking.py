import random
import re

import numpy as np
import pytest
from helpers import pixels
from PIL import Image

ROOT = 'size="200 120"'
Y, X = np.mgrid[:120, :200] + 0.5


@pytest.fixture
def seen(load):
    return lambda scene, top="", root="", **more: pixels(load(scene, top, f"{ROOT} {root}", **more))


def box(size="400 400", more="", at='x="0"'):
    """Attributes may be written without their quotes."""
    at, more = (re.sub(r'=([^\s"]+)', r'="\1"', text) for text in (at, more))
    return f'<entity {at}><shape box="{size}" {more}/></entity>'


def within(left, top, right, bottom):
    return (left < X) & (right > X) & (top < Y) & (bottom > Y)


@pytest.fixture
def soft(write):
    y, x = np.mgrid[:64, :64] - 31.5
    alpha = np.clip(255 - np.hypot(x, y) * 8, 0, 255).astype(np.uint8)
    Image.fromarray(np.dstack([(alpha > 0) * np.uint8(255)] * 3 + [alpha])).save("soft.png")
    return alpha


@pytest.mark.parametrize("background", ["white", "#204060"])
def test_a_soft_sprite_is_the_same_through_two_masks(seen, soft, background):
    sprite = '<entity x="0.3" angle="20"><sprite image="soft.png"/></entity>'
    root = f'background="{background}"'
    direct = seen(f'<entity x="100" y="60">{sprite}</entity>', root=root)
    masked = seen(
        f'<entity x="100" y="60"><mask box="100 100"/><entity><mask circle="55"/>{sprite}</entity></entity>',
        root=root,
    )
    assert abs(direct - masked).max() <= 1
    assert masked.min() == 255 if background == "white" else masked.max() > 240


def test_three_half_masks_let_an_eighth_through_and_spare_a_sibling(seen):
    inner = f'<entity><mask box="400 400" opacity="0.5" invert="true"/><entity><mask>{box(more="opacity=0.5")}</mask><shape box="40 40"/></entity></entity>'
    picture = seen(
        f'<entity x="50" y="60"><entity><mask box="80 80" opacity="0.5"/>{inner}</entity>{box("40 40", "fill=#123456", "x=100")}</entity>'
    )
    assert abs(picture[within(30, 40, 70, 80)] - 255 / 8).max() < 1
    assert (picture[within(130, 40, 170, 80)] == (0x12, 0x34, 0x56)).all()
    assert not picture[~within(30, 40, 70, 80) & ~within(130, 40, 170, 80)].any()


@pytest.mark.parametrize(
    "drawable",
    [
        '<shape circle="40" stroke="red" stroke_width="8"/>',
        '<shape spline="-40,0 0,-30 50,10 0,10" opacity="0.6"/>',
        '<sprite image="soft.png"/>',
        '<text value="Mask" size="60"/>',
    ],
)
@pytest.mark.parametrize("invert", [False, True])
def test_any_drawable_masks_by_its_alpha(seen, soft, drawable, invert):
    part = f'<entity x="100" y="60" angle="10">{drawable}</entity>'
    alpha = seen(part)[..., 0] / 255
    picture = seen(
        f'<entity><shape box="400 400" fill="#00c800"/><mask invert="{invert}">{part}</mask></entity>'
    )
    assert abs(picture[..., 1] - 200 * (1 - alpha if invert else alpha)).max() <= 1.5
    assert not picture[..., 0].any()


@pytest.mark.parametrize(
    "drawable",
    [
        '<sprite image="soft.png"/>',
        '<text value="Mask" size="60"/>',
        '<terrain circle="50" fill="red"/>',
    ],
)
def test_any_drawable_is_masked(seen, soft, drawable):
    direct = seen(f'<entity x="100" y="60">{drawable}</entity>')
    masked = seen(f'<entity x="100" y="60">{drawable}<mask box="40 20"/></entity>')
    assert abs(masked - direct * within(80, 50, 120, 70)[..., None]).max() <= 1


def test_parts_of_a_mask_add_cut_and_replace_in_order(seen):
    parts = [
        (20, 80, 'opacity="0.5"'),
        (40, 40, 'blend="erase"'),
        (50, 20, 'opacity="0.2" blend="replace"'),
        (110, 40, 'opacity="0.4" blend="add"'),
    ]
    mask = "".join(box(f"{width} 400", more, f'x="{x + width / 2}"') for x, width, more in parts)
    row = seen(f'<entity><shape box="400 400"/><mask box="20 400">{mask}</mask></entity>')[60, :, 0]
    assert row[[5, 15, 30, 45, 60, 75, 90, 105, 120]] == pytest.approx(
        [255, 0, 128, 0, 51, 0, 128, 0, 102], abs=1
    )


def test_what_is_masked_is_flattened_first_and_keeps_its_place_in_the_order(seen):
    group = f'<entity z="1"><mask box="400 400" opacity="0.5"/><shape box="400 400" fill="red"/>{box("100 400", "fill=blue", "z=9")}</entity>'
    picture = seen(group + box(more='fill="lime"') + box("20 400", at='z="2"'))
    assert picture[60, [5, 30, 150]] == pytest.approx(
        np.array([(255, 255, 255), (0, 127, 128), (128, 127, 0)]), abs=1
    )


@pytest.mark.parametrize("blend", ["add", "multiply", "erase", "replace"])
def test_a_masked_entitys_blend_still_meets_what_is_behind_it(seen, blend):
    scene = (
        box(more='fill="#806040"')
        + '<entity x="100" y="60"><shape box="{}" fill="#4080c0a0" blend="'
        + blend
        + '"/>{}</entity>'
    )
    root = 'background="#102030"'
    assert (
        abs(
            seen(scene.format("90 90", '<mask box="40 20"/>'), root=root)
            - seen(scene.format("40 20", ""), root=root)
        ).max()
        <= 1
    )


def test_a_child_that_adds_still_adds(seen):
    picture = seen(
        box(more='fill="#400000"')
        + f'<entity><mask box="100 400"/>{box(more="fill=#204000 blend=add")}</entity>'
    )
    assert picture[60, [10, 90]].tolist() == [[0x60, 0x40, 0], [0x40, 0, 0]]


def test_a_mask_moves_apart_from_its_content_and_between_ticks(load):
    game = load(
        f"<entity>{box('400 20', at='y=60')}<mask>{box('20 400', at='x=20 vx=2400')}</mask></entity>",
        root=ROOT,
    )
    game.step(2)
    for progress, left in ((0, 50), (0.5, 70), (1, 90)):
        assert (
            pixels(game, progress=progress)[..., 0] == 255 * within(left, 50, left + 20, 70)
        ).all()


def test_windows_nest_twenty_deep(seen):
    scene = '<shape box="400 400"/>'
    for depth in range(20):
        scene = f'<entity x="1"><mask box="60 {100 - depth * 2}"/>{scene}</entity>'
    assert (
        seen(f'<entity x="80" y="60">{scene}</entity>')[..., 0] == 255 * within(70, 29, 111, 91)
    ).all()


def test_a_part_of_a_mask_can_be_masked(seen):
    part = '<entity x="50" y="50"><shape box="60 60"/><mask box="20 20" invert="true"/></entity>'
    picture = seen(f'<entity><shape box="400 400"/><mask>{part}</mask></entity>')
    assert (picture[..., 0] == 255 * (within(20, 20, 80, 80) & ~within(40, 40, 60, 60))).all()


def test_letters_on_the_hud_show_whole_layers_behind_them(seen):
    top = '<layer name="back"/><layer name="main"/><layer name="front"/>'
    world = (
        '<entity x="130" y="60"><camera/></entity>'
        + box("900 900", 'fill="blue"', 'layer="back"')
        + box("60 900", 'fill="red"', 'x="130"')
        + box("900 10", at='layer="front" y="5"')
    )
    letters = '<text value="GO" size="100" weight="black"/>'
    alpha = seen(f'<entity x="100" y="60">{letters}</entity>') / 255
    picture = seen(
        world
        + f'<entity layer="hud" x="100" y="60"><mask layers="back main"><entity>{letters}</entity></mask></entity>',
        top,
    )
    expected = seen(world, top) * np.where(Y[..., None] < 10, 1, alpha)
    assert abs(picture - expected).max() <= 1


def test_two_masks_on_a_layer_multiply_and_an_invisible_one_is_off(load):
    masks = '<entity layer="hud" x="50" y="50"><mask box="60 60" layers="main"/></entity><entity name="b" x="90" y="50"><mask box="60 20" layers="main"/></entity>'
    game = load(box() + masks, root=ROOT)
    assert (pixels(game)[..., 0] == 255 * within(60, 40, 80, 60)).all()
    game["b"].visible = False
    assert (pixels(game)[..., 0] == 255 * within(20, 20, 80, 80)).all()


def test_masked_things_are_lit_where_they_are_and_masks_are_not(seen):
    scene = '<entity x="60" y="40"><light radius="120"/></entity><entity x="100" y="60"><shape box="{}"/>{}</entity>'
    plain = seen(scene.format("80 60", ""), settings='ambient="black"')
    assert (
        abs(
            seen(scene.format("400 400", '<mask box="80 60"/>'), settings='ambient="black"') - plain
        ).max()
        <= 1
    )
    assert plain.max() == 255


def test_rules_change_a_mask_and_spawn_and_destroy_its_parts(load):
    top = '<template name="hole"><matte/><shape box="10 10" blend="erase"/></template>'
    game = load(
        '<entity name="card" x="100" y="60"><shape box="400 400"/><mask box="40 40"/></entity>',
        top,
        ROOT,
    )
    game.draw()
    hole = game.spawn("hole", parent=game["card"])
    game.set("card.mask.box", [60, 20])
    assert (
        pixels(game)[..., 0] == 255 * (within(70, 50, 130, 70) & ~within(95, 55, 105, 65))
    ).all()
    game.destroy(hole)
    game["card"].mask.invert = True
    assert (pixels(game)[..., 0] == 255 * ~within(70, 50, 130, 70)).all()
    game.destroy(game["card"])
    assert not pixels(game).any()


def test_an_heir_changes_or_removes_a_mask(seen):
    top = f'<template name="t" x="100" y="60"><shape box="80 80"/><mask>{box("10 10", "fill=red", "name=hole")}</mask></template>'
    assert (
        seen('<entity extends="t"><mask><entity name="hole" x="20"/></mask></entity>', top)[..., 1]
        == 255 * within(115, 55, 125, 65)
    ).all()
    assert (
        seen('<entity extends="t"><mask remove="true"/></entity>', top)[..., 1]
        == 255 * within(60, 20, 140, 100)
    ).all()


def test_an_empty_mask_and_one_out_of_view_hide_everything(seen):
    assert not seen(
        '<entity><shape box="400 400"/><mask/></entity><entity x="-90"><shape box="900 900"/><mask circle="9"/></entity>'
    ).any()


def test_many_small_masks_take_room_and_calls_by_their_own_area(load):
    chance, expected, scene = random.Random(2), np.zeros((120, 200)), ""
    for _ in range(100):
        x, y, level = chance.randrange(200), chance.randrange(120), chance.randrange(256)
        scene += f'<entity x="{x}" y="{y}"><shape box="900 900" fill="rgb({level},0,0)"/><mask box="12 8">{box("4 4", "blend=erase")}</mask></entity>'
        expected[within(x - 6, y - 4, x + 6, y + 4) & ~within(x - 2, y - 2, x + 2, y + 2)] = level
    game = load(scene, root=ROOT)
    assert (pixels(game)[..., 0] == expected).all()
    (atlas_list,) = game.renderer.offscreen_lists
    assert len(atlas_list.calls) == 2 and len(game.renderer.draw_lists[0].calls) == 1
    assert game.renderer.uniforms["mask_atlas"].size == (256, 256)


@pytest.mark.parametrize("seed", range(6))
def test_a_mask_that_covers_everything_changes_nothing_under_any_camera(load, seed):
    chance = random.Random(seed)

    def place():
        return f'x="{chance.uniform(-40, 40)}" y="{chance.uniform(-30, 30)}" angle="{chance.uniform(0, 360)}" spin="{chance.uniform(-4000, 4000)}" vx="{chance.uniform(-900, 900)}" scale="{chance.uniform(0.4, 1.5)}" flip_x="{chance.random() < 0.5}"'

    drawables = [
        '<shape box="30 6" stroke="red" stroke_width="5"/>',
        '<shape points="10,0 40,5 20,20"/>',
        '<text value="Wg" align="left"/>',
    ]
    scene = "".join(
        f"<entity {place()}><entity {place()}>{drawable}MASK</entity></entity>"
        for drawable in drawables
    )
    scene += f'<entity {place()}><camera zoom="1.2" rotate="true"/></entity>'
    games = [load(scene.replace("MASK", mask), root=ROOT) for mask in ("", '<mask invert="true"/>')]
    for game in games:
        game.step()
    plain, masked = (pixels(game, progress=0.4, scale=1.5) for game in games)
    assert plain.any() and abs(plain - masked).max() <= 3


def test_only_a_mask_holds_entities(mistakes):
    assert (
        "<shape> cannot hold <entity>"
        in mistakes('<entity><shape box="1 1"><entity/></shape></entity>')[0]
    )
    assert (
        "<mask> cannot hold <shape>. A component goes inside an <entity>"
        in mistakes('<entity><mask><shape box="1 1"/></mask></entity>')[0]
    )
    assert "no layer 'man'" in mistakes('<entity><mask layers="man"/></entity>')[0]

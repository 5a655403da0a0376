"""Expected values come from the formulas in docs/light.md, worked out here."""

import math
import random

import moderngl
import numpy as np
import pytest
from helpers import command, pixels
from PIL import Image

import engine

ROOT = 'size="320 240"'
FLOOR = '<entity x="160" y="120"><shape box="900 900" fill="{}"/></entity>'
Y, X = np.mgrid[:240, :320] + 0.5


def linear(byte):
    level = np.asarray(byte) / 255
    return np.where(level > 0.04045, ((level + 0.055) / 1.055) ** 2.4, level / 12.92)


def byte(light):
    light = np.asarray(light, float)
    return 255 * np.minimum(
        np.where(light > 0.0031308, 1.055 * light ** (1 / 2.4) - 0.055, light * 12.92), 1
    )


def fade(x, y, radius):
    far = np.minimum(np.hypot(X - x, Y - y) / radius, 1)
    return (1 - far**2) * (1 - far) ** 2 * (1 + 2 * far)


def lamp(x, y, fields="", attributes=""):
    return f'<entity x="{x}" y="{y}" {attributes}><light {fields}/></entity>'


@pytest.fixture
def lit(load):
    def lit(scene, top="", ambient="black", floor="white", root=ROOT, settings=""):
        return load(FLOOR.format(floor) + scene, top, root, f'ambient="{ambient}" {settings}')

    return lit


def grey(game, **options):
    return pixels(game, **options)[..., 0]


def test_a_light_shows_full_colour_at_its_centre_and_fades_to_nothing(lit):
    seen = pixels(lit(lamp(160, 120, 'radius="100"'), floor="#c86432"))
    assert abs(seen - byte(linear([200, 100, 50]) * fade(160, 120, 100)[..., None])).max() < 2.6
    assert abs(seen[120, 160] - (200, 100, 50)).max() <= 1
    assert not seen[np.hypot(X - 160, Y - 120) > 100].any()


def test_coloured_lights_and_ambient_add_in_linear_space_beyond_white(lit):
    scene = lamp(120, 120, 'color="#ff8000" intensity="3"') + lamp(200, 100, 'color="#40a0ff"')
    light = linear([32, 48, 64]) + linear([255, 128, 0]) * 3 * fade(120, 120, 200)[..., None]
    light += linear([64, 160, 255]) * fade(200, 100, 200)[..., None]
    seen = pixels(lit(scene, ambient="#203040", floor="#606060"))
    assert abs(seen - byte(linear(96) * light)).max() < 2.6
    assert seen[120, 120, 0] > 150


def test_ambient_spares_the_background_unlit_layers_emissive_things_and_the_hud(load):
    boxes = [("", ""), ('layer="sky"', ""), ("", 'emissive="true"'), ('layer="hud"', "")]
    scene = "".join(
        f'<entity x="{20 + 40 * i}" y="20" {a}><shape box="20 20" fill="#ffcc00" {b}/></entity>'
        for i, (a, b) in enumerate(boxes)
    )
    scene += '<entity x="180" y="20"><terrain box="20 20" material="lava"/></entity>'
    top = '<layer name="sky" lit="false"/><material name="lava" fill="#ffcc00" emissive="true"/>'
    seen = pixels(load(scene, top, f'{ROOT} background="#3366aa"', 'ambient="black"'))
    assert seen[20, 20:200:40].tolist() == [[0, 0, 0], *[[255, 204, 0]] * 4]
    assert seen[100, 100].tolist() == [0x33, 0x66, 0xAA]


def test_a_multiplying_thing_does_not_take_the_light_twice(lit):
    game = lit(
        '<entity x="50" y="50"><shape box="20 20" blend="multiply"/></entity>', ambient="grey"
    )
    assert abs(grey(game) - 128).max() <= 1


def test_rules_change_the_ambient_and_a_scene_with_no_light_makes_no_light_map(lit):
    game = lit("", ambient="white")
    assert (grey(game) == 255).all()
    assert game.renderer.light_map is None
    game.set("scene.ambient", "#404040")
    assert (grey(game) == 64).all()


@pytest.mark.parametrize(
    ("attributes", "heading"), [("", 0), ('angle="120"', 120), ('angle="30" flip_x="true"', 210)]
)
def test_a_cone_points_where_its_entity_does(lit, attributes, heading):
    seen = grey(lit(lamp(160, 120, 'cone="80"', attributes)))
    off = abs((np.degrees(np.arctan2(Y - 120, X - 160)) - heading + 180) % 360 - 180)
    assert not seen[off > 41].any()
    assert abs(seen - byte(fade(160, 120, 200)))[off < 24].max() < 2


def test_an_image_shapes_a_light_and_turns_with_it(lit):
    image = Image.new("RGB", (64, 64))
    image.paste((255, 0, 0), (32, 0, 64, 32))
    image.paste((0, 128, 0), (0, 32, 32, 64))
    image.save("panes.png")
    game = lit(lamp(160, 120, 'radius="100" image="panes.png"', 'name="lamp"'))
    quarters = (slice(35, 210, 170), slice(75, 250, 170))
    assert pixels(game)[quarters].tolist() == [[[0, 0, 0], [255, 0, 0]], [[0, 128, 0], [0, 0, 0]]]
    assert not pixels(game)[:, 262:].any()
    game["lamp"].angle = 90
    assert pixels(game)[quarters].tolist() == [[[0, 128, 0], [0, 0, 0]], [[0, 0, 0], [255, 0, 0]]]
    game["lamp"].angle, game["lamp"].flip_x = 0, True
    assert pixels(game)[quarters].tolist() == [[[255, 0, 0], [0, 0, 0]], [[0, 0, 0], [0, 128, 0]]]
    assert game.eval("light_at(75, 35)") == pytest.approx(byte(0.2126) / 255, abs=1e-3)


def room(element, side, turn):
    count = 120 // side
    places = {
        (x, y) for n in range(count + 1) for edge in (0, count) for x, y in ((n, edge), (edge, n))
    }
    blocks = "".join(
        f'<entity x="{x * side - 60}" y="{y * side - 60}"><{element} box="{side} {side}"/></entity>'
        for x, y in sorted(places)
    )
    return f'<entity x="160" y="120" angle="{turn}">{blocks}</entity>'


@pytest.mark.parametrize("quality", ["low", "medium", "high"])
@pytest.mark.parametrize("element", ["occluder", 'terrain fill="white"'])
@pytest.mark.parametrize(("side", "turn"), [(20, 0), (12, 27)])
def test_a_sealed_room_of_blocks_has_lit_faces_and_no_leak(lit, quality, element, side, turn):
    game = lit(
        room(element, side, turn) + lamp(150, 110, 'radius="400" intensity="4"', 'name="lamp"')
    )
    game.quality = quality
    local = (X - 160 + 1j * (Y - 120)) * np.exp(-1j * math.radians(turn))
    out = np.maximum(abs(local.real), abs(local.imag)) - 60 + side / 2  # into the walls
    for x, y in ((150, 110), (160, 120), (190, 135)):
        game["lamp"].x, game["lamp"].y = x, y
        seen = grey(game)
        assert not seen[out > side].any()
        assert seen[out < 0].min() > 250
        assert seen[(out > 0) & (out < 2)].min() > 150


def test_a_wall_of_one_pixel_lets_nothing_through_at_a_coarse_light_map(lit):
    ring = '<entity x="640" y="360"><occluder path="M-99,-99H99V99H-99Z M-98,-98H98V98H-98Z"/></entity>'
    seen = grey(
        lit(
            '<entity x="640" y="360"><shape box="400 400"/></entity>'
            + ring
            + lamp(620, 370, 'radius="600"'),
            root='size="1280 720"',
        )
    )
    assert seen[270:450, 550:730].min() > 200
    seen[260:460, 540:740] = 0
    assert not seen.any()


def test_an_occluder_and_a_light_off_screen_cast_their_shadow_in(lit):
    scene = (
        lamp(-100, 120, 'radius="500" softness="0"')
        + '<entity x="-45" y="120"><occluder box="10 20"/></entity>'
    )
    seen, slope = grey(lit(scene)), abs(Y - 120) / (X + 100)
    assert not seen[slope < 0.195].any()
    assert abs(seen - byte(fade(-100, 120, 500)))[slope > 0.225].max() < 2


@pytest.mark.parametrize("count", [100, 1500])
def test_every_one_of_many_lights_shines_and_casts(lit, count):
    across = round(math.sqrt(count * 4 / 3) + 0.5)
    pitch = 960 // across
    scene = f"""<entity><shape box="2000 2000"/></entity><repeat count="{count}" as="i">
      <entity x="{{(i % {across} + 0.5) * {pitch} // 1}}" y="{{(i // {across} + 0.5) * {pitch} // 1}}">
        <light radius="{pitch / 2}" softness="0"/><entity x="4"><occluder box="2 6"/></entity>
      </entity></repeat>"""
    game = lit(scene, root='size="960 760"')
    game.quality = "high"
    seen = grey(game)
    for i in range(count):
        x, y = int((i % across + 0.5) * pitch), int((i // across + 0.5) * pitch)
        assert seen[y, x] > 250 and seen[y, x - 6] > 60 and seen[y, x + 6] == 0


def test_lights_out_of_view_are_skipped(lit):
    game = lit(
        lamp(160, 120)
        + lamp(-150, 120)
        + lamp(-201, 120)
        + lamp(5000, 0)
        + lamp(0, 0, "", 'visible="false"')
    )
    game.draw()
    lighting = next(p for p in game.renderer.passes if hasattr(p, "batches"))
    assert sum(len(batch.lamps) for batch in lighting.batches) == 2


@pytest.mark.parametrize("softness", [4, 12])
def test_a_soft_shadow_widens_from_its_corner_as_the_lamps_disc_says(lit, softness):
    scene = (
        lamp(20, 120, f'radius="5000" softness="{softness}"')
        + '<entity x="125" y="170"><occluder box="10 100"/></entity>'
    )
    seen = grey(lit(scene))
    for x in (200, 310):
        width = softness * (x - 130) / 110  # of the half of the penumbra that is outside the shadow
        light = linear(seen[119::-1, x]) / fade(20, 120, 5000)[119::-1, x]
        assert not seen[121:, x].any()
        assert (np.diff(light[:40]) > -0.01).all()
        assert np.argmax(light > 0.5) == pytest.approx(width / 2, abs=2.5)
        assert light[int(width) + 5] > 0.98


def test_a_moving_occluder_and_light_are_drawn_between_ticks(lit):
    scene = '<entity x="{}" y="60" {}><occluder box="30 10"/></entity>' + lamp(
        "{}", 10, 'radius="400"', "{}"
    )
    game = lit(scene.format(100, 'vx="2400"', 200, 'vx="-1200"'))
    game.step()
    between = grey(game, progress=0.25)
    assert abs(between - grey(lit(scene.format(110, "", 195, "")))).mean() < 0.1


def test_the_light_map_follows_the_camera_its_zoom_and_the_pixel_ratio(lit):
    scene = (
        lamp(200, 150, 'radius="40"')
        + '<entity x="180" y="140" angle="90"><camera zoom="2" rotate="true"/></entity>'
    )
    game = lit(scene)
    expected = byte(fade(160 + 20, 120 - 40, 80))
    assert abs(grey(game) - expected).max() < 2
    assert abs(grey(game, scale=2).reshape(240, 2, 320, 2).mean((1, 3)) - expected).max() < 4


def test_a_light_on_a_parallax_or_screen_layer_shines_where_its_entity_is_drawn(lit):
    scene = lamp(100, 60, 'radius="30"', 'layer="far"') + lamp(
        250, 200, 'radius="30"', 'layer="hud"'
    )
    game = lit(
        scene + '<entity x="260" y="120"><camera/></entity>', '<layer name="far" parallax="0.5"/>'
    )
    assert abs(grey(game) - byte(fade(50, 60, 30) + fade(250, 200, 30))).max() < 2
    assert game.eval("light_at(100, 60)") == 0


def test_what_casts_no_shadow(lit):
    top = '<material name="glass" shadows="false"/><layer name="far" parallax="0.5"/>'
    things = [
        '><terrain box="9 9" material="glass" fill="white"/>',
        '><terrain box="9 9" solid="false" fill="white"/>',
        'visible="false"><terrain box="9 9"/>',
        'visible="false"><occluder box="9 9"/>',
        'layer="far"><occluder box="9 9"/>',
    ]
    scene = "".join(
        f'<entity x="{100 + 30 * i}" y="90" {thing}</entity>' for i, thing in enumerate(things)
    )
    assert abs(grey(lit(scene + lamp(160, 120), top)) - byte(fade(160, 120, 200))).max() < 2


def test_a_light_shines_out_of_its_own_occluder(lit):
    game = lit('<entity x="160" y="120"><light/><occluder circle="15"/></entity>')
    assert abs(grey(game) - byte(fade(160, 120, 200))).max() < 2


def test_a_sun_casts_parallel_shadows_from_outside_the_view(lit):
    scene = '<entity angle="45"><sun softness="0" intensity="0.5"/></entity><entity x="-100" y="-150"><occluder circle="20"/></entity>'
    game = lit(scene)
    seen, off = grey(game), abs(X - Y - 50) / math.sqrt(2)
    assert not seen[off < 19].any()
    assert abs(seen[off > 27] - byte(0.5)).max() < 1
    assert [round(game.eval(f"light_at({x}, 50)") * 255) for x in (100, 200)] == [
        0,
        round(float(byte(0.5))),
    ]


def test_shadows_and_light_at_agree_with_what_is_solid_after_carving(lit):
    chance = random.Random(4)
    scene = '<entity x="160" y="130"><terrain box="400 100" fill="white"/></entity>' + lamp(
        160, 20, 'radius="900" softness="0" depth="0"'
    )
    top = '<on event="dig"><carve x="{event.x}" y="{event.y}" circle="{event.r}"/></on><on event="never"><emit event="dig"><var name="x" value="0"/><var name="y" value="0"/><var name="r" value="0"/></emit></on>'
    game = lit(scene, top.replace('event="never"', 'event="start" if="false"'))
    assert not grey(game)[90:].any()
    holes = [
        (chance.uniform(0, 320), chance.uniform(80, 180), chance.uniform(8, 26)) for _ in range(70)
    ]
    for x, y, r in holes:
        game.emit("dig", x=x, y=y, r=r)
        game.draw()
    seen, verdicts = grey(game), []
    for x, y in zip(X[::7, ::7].ravel(), Y[::7, ::7].ravel(), strict=True):
        ray = (160 + 20j) + np.linspace(0, 1, 300) * complex(x - 160, y - 20)
        sunk = np.min(
            [50 - abs(ray.imag - 130), *(abs(ray - complex(a, b)) - r for a, b, r in holes)], axis=0
        ).max()
        if abs(sunk) > 3.5:
            verdicts.append(sunk < 0)
            assert (
                (seen[int(y), int(x)] > 100)
                == (sunk < 0)
                == (game.eval(f"light_at({x}, {y})") > 0.4)
            )
    assert 0.3 < np.mean(verdicts) < 0.8


def test_light_at_matches_the_picture_and_needs_no_opengl(lit, monkeypatch):
    scene = lamp(100, 100, 'cone="200" intensity="0.8" softness="0"') + lamp(
        250, 60, 'shadows="false" intensity="0.3"'
    )
    game = lit(
        scene + '<entity x="170" y="100"><occluder box="60 40"/></entity>', ambient="#303030"
    )
    points = [
        (100, 110),
        (60, 100),
        (130, 150),
        (150, 100),
        (190, 100),
        (230, 100),
        (250, 60),
        (5, 230),
    ]
    with monkeypatch.context() as patch:
        patch.setattr("engine.render.context.current", None)
        levels = [game.eval(f"light_at({x + 0.5}, {y + 0.5})") * 255 for x, y in points]
    seen = grey(game)
    assert levels == pytest.approx([seen[y, x] for x, y in points], abs=8)
    assert levels[-1] == pytest.approx(48)


def test_drawing_light_leaves_the_game_as_it_was(lit):
    scene = (
        room('terrain fill="white"', 20, 10)
        + lamp(160, 120)
        + '<entity x="160" y="120" vx="300" vy="170"><collider circle="4"/><occluder circle="4"/><body/></entity>'
    )
    drawn, plain = lit(scene), lit(scene)
    for _ in range(20):
        drawn.draw()
        drawn.step()
        plain.step()
    assert drawn.state_hash() == plain.state_hash()


def test_a_template_with_a_light_is_placed_by_a_drawing(lit, write):
    write(
        '<svg xmlns="http://www.w3.org/2000/svg" width="320" height="240"><g data-engine="torch light.radius=50" transform="translate(100 80) scale(2)"><circle r="5"/></g></svg>',
        "l.svg",
    )
    game = lit('<level file="l.svg"/>', '<template name="torch"><light/></template>')
    assert abs(grey(game) - byte(fade(100, 80, 100))).max() < 2


@pytest.fixture
def dome(write):
    y, x = (np.mgrid[:80, :80] - 39.5) / 40
    inside = np.hypot(x, y) < 1
    normals = np.dstack([x, -y, np.sqrt(np.maximum(1 - x * x - y * y, 0))])
    Image.fromarray((128 + 127 * normals).round().astype(np.uint8)).save("normals.png")
    Image.fromarray(np.uint8(np.dstack([inside * 128] * 3 + [inside * 255]))).save("dome.png")
    return '<sprite image="dome.png" normal_map="normals.png" {}/>'


@pytest.mark.parametrize(
    "attributes", ["", 'angle="70"', 'flip_x="true"', 'angle="200" flip_x="true"']
)
@pytest.mark.parametrize("fields", ["", 'flip_y="true"'])
@pytest.mark.parametrize("mask", ["", '<mask box="200 200"/>'])
def test_a_domes_highlight_faces_the_light_however_it_is_turned(
    lit, dome, attributes, fields, mask
):
    scene = f'<entity x="160" y="120" {attributes}>{dome.format(fields)}{mask}</entity>'
    seen = grey(lit(scene + lamp(230, 70, 'radius="600" height="100"'), floor="#808080"))
    nx, ny = (X - 160) / 40, (Y - 120) / 40
    core = np.hypot(nx, ny) < 0.9
    facing = np.sqrt(np.maximum(1 - nx**2 - ny**2, 0)) + (nx * (230 - X) + ny * (70 - Y)) / 100
    expected = byte(linear(128) * fade(230, 70, 600) * np.where(core, np.maximum(facing, 0), 1))
    assert abs(seen - expected)[(core & (facing > 0.3)) | (np.hypot(nx, ny) > 1.1)].max() < 4


def test_a_materials_normal_map_and_a_low_sun(lit):
    Image.new("RGB", (8, 8), "#808080").save("rock.png")
    Image.new("RGB", (8, 8), (128 + 76, 128, 230)).save("tilt.png")
    top = '<material name="rock" texture="rock.png" normal_map="tilt.png"/>'
    scene = '<entity x="160" y="120"><terrain box="200 200" material="rock"/></entity><entity name="sky" angle="180"><sun tilt="60" shadows="false"/></entity>'
    game, tilt = lit(scene, top), 0.6 / math.tan(math.radians(60))
    assert abs(grey(game)[30:200, 70:250] - byte(linear(128) * (0.8 + tilt))).max() < 2
    game["sky"].angle = 0
    assert abs(grey(game)[30:200, 70:250] - byte(linear(128) * (0.8 - tilt))).max() < 2


def test_the_hemisphere_tints_what_faces_up_and_down(lit, dome):
    game = lit(
        f'<entity x="160" y="120">{dome.format("")}</entity>',
        settings='ambient_sky="blue" ambient_ground="red"',
    )
    seen, level = pixels(game), float(byte(linear(128) * 29.5 / 40))
    assert seen[90, 160] == pytest.approx((0, 0, level), abs=2)
    assert seen[149, 160] == pytest.approx((level, 0, 0), abs=2)
    assert not seen[10, 10].any()


def test_occlusion_dims_the_ambient_and_baked_shadow_dims_the_sun_but_neither_a_lamp(lit):
    for name, level in (("white", 255), ("quarter", 64), ("half", 128)):
        Image.new("L", (40, 40), level).save(f"{name}.png")
    scene = '<entity x="160" y="120"><sprite image="white.png" occlusion_map="quarter.png" shadow_map="half.png"/></entity>'
    seen = pixels(
        lit(
            scene + '<entity><sun color="lime"/></entity>' + lamp(160, 120, 'color="blue"'),
            ambient="red",
        )
    )
    assert seen[120, 160] == pytest.approx(byte([64 / 255, 128 / 255, 1]), abs=1.5)
    assert seen[10, 10, :2].tolist() == [255, 255]


@pytest.mark.parametrize("attributes", ["", 'angle="30" scale="2.3"', 'scale="0.3"'])
def test_a_mapped_palette_image_takes_five_bytes_a_pixel_and_looks_the_same(lit, attributes):
    y, x = np.mgrid[:64, :64]
    image = Image.fromarray(
        np.uint8(np.dstack([x * 4, y * 4, x * 0 + 90, (x > 8) * 255]))
    ).quantize(200)
    image.save("indexed.png")
    image.convert("RGBA").save("full.png")
    Image.new("RGB", (64, 64), (128, 128, 255)).save("n.png")
    Image.new("L", (64, 64), 255).save("w.png")
    games = [
        lit(
            f'<entity x="160" y="120" {attributes}><sprite image="{name}.png" normal_map="n.png" occlusion_map="w.png" shadow_map="w.png"/></entity>',
            ambient="white",
        )
        for name in ("indexed", "full")
    ]
    difference = abs(pixels(games[0]) - pixels(games[1]))
    assert difference.mean() < 0.1 if "0.3" in attributes else difference.max() <= 1
    assert [
        sum(plane.components for plane in g.renderer.atlas.pages[0].values()) for g in games
    ] == [5, 8]


@pytest.mark.parametrize(
    ("scene", "top", "message"),
    [
        ("<entity><occluder/></entity>", "", "<occluder> needs one of"),
        ('<entity><light cone="400"/></entity>', "", "no more than 360"),
        (
            '<entity><sprite image="a.png" normal_map="b.png"/></entity>',
            "",
            "'b.png' is 3 by 2, and must have the size of 'a.png', which is 2 by 2",
        ),
        ("", '<material name="m" normal_map="a.png"/>', "'normal_map' goes with a 'texture'"),
    ],
)
def test_mistakes(mistakes, scene, top, message):
    Image.new("RGB", (2, 2)).save("a.png")
    Image.new("RGB", (3, 2)).save("b.png")
    assert message in mistakes(scene, top)[0]


def test_quality_sets_the_size_of_the_light_map(lit):
    game, sizes = lit(lamp(0, 0), root='size="1280 720"'), []
    for game.quality in ("low", "medium", "high"):
        game.draw()
        sizes.append(game.renderer.light_map.size)
    assert sizes == [(299, 168), (422, 238), (1280, 720)]
    with pytest.raises(engine.GameError, match="Did you mean 'high'"):
        game.quality = "hihg"


@pytest.mark.parametrize("refused", [{"nu2"}, {"f4"}, {"nu2", "f4", "f2"}])
def test_a_driver_without_deep_formats_gets_a_simpler_picture(lit, monkeypatch, refused):
    make = moderngl.Context.framebuffer

    def framebuffer(context, texture):
        if texture.dtype in refused:
            raise moderngl.Error("the framebuffer is not complete (UNSUPPORTED)")
        return make(context, texture)

    monkeypatch.setattr(moderngl.Context, "framebuffer", framebuffer)
    scene = (
        lamp(160, 120)
        + '<entity x="220" y="120"><occluder box="9 40"/><mask circle="5"/><shape box="9 9"/><heat size="9 9"/><bloom intensity="0.01"/></entity>'
    )
    seen, expected = grey(lit(scene)), byte(fade(160, 120, 200))
    assert abs(seen - expected)[:, 60:190].max() < 8
    assert (seen[120, 260] < 5) == ("f4" not in refused)


def test_show_displays_a_render_target(lit, dome):
    scene = f'<entity name="porthole" x="160" y="120">{dome.format("")}<mask circle="30"/></entity>'
    lit(scene + lamp(60, 60, 'radius="50"'), floor="red")

    def shown(target):
        assert (
            command(
                "run",
                "game.xml",
                "--headless",
                "--quality",
                "high",
                "--show",
                target,
                "--screenshot",
                "s.png",
            ).returncode
            == 0
        )
        return np.asarray(Image.open("s.png")).astype(int)

    assert abs(shown("light")[..., 1] - byte(fade(60, 60, 50))).max() < 1.5
    assert shown("normals")[120, 180] == pytest.approx((128 + 65, 129, 255), abs=2)
    assert shown("porthole")[120, 125:200:10, 1].tolist() == [0, *[255] * 6, 0]
    assert (
        "no render target 'lihgt'. Did you mean 'light'?"
        in command("run", "game.xml", "--headless", "--show", "lihgt").stderr
    )


def test_a_frame_follows_light_at_when_no_occluder_is_near(lit):
    far_off = '<entity x="5000"><occluder circle="9"/></entity>'
    game = lit(lamp(160, 120) + far_off)
    assert game.eval("light_at(160, 120)") == 1
    assert grey(game)[120, 160] > 250


def test_a_sun_stays_out_of_a_cave_whose_roof_is_thicker_than_its_reach(lit):
    game = lit(
        '<entity angle="80"><sun range="100"/></entity>'
        '<entity x="160" y="-1500"><terrain box="9000 3200" fill="white"/></entity>'
    )
    assert not grey(game).any()
    assert game.eval("[light_at(160, 50), light_at(160, 200)]") == [0, 0]


def test_light_at_sees_a_suns_shadow_from_as_far_as_the_view_does(lit):
    game = lit(
        '<entity angle="90"><sun range="100"/></entity>'
        '<entity x="160" y="-80"><occluder box="100 10"/></entity>'
    )
    assert grey(game)[230, 160] == game.eval("light_at(160, 230)") == 0


@pytest.mark.parametrize("x", [100, 128])
def test_a_thin_wall_shades_a_thick_one_just_behind_it(lit, x):
    game = lit(
        lamp(x - 40, 60, 'radius="400"')
        + f'<entity x="{x}" y="120"><terrain box="4 600" fill="white"/></entity>'
        + f'<entity x="{x + 106}" y="120"><terrain box="200 600" fill="white"/></entity>'
    )
    assert not grey(game)[:, x + 4 :].any()
    assert game.eval(f"light_at({x + 8}, 60)") == 0


def test_a_lamp_that_grazes_a_corner_leaves_no_hard_edge_in_the_open(lit):
    block = '<entity x="210" y="170"><occluder box="100 100"/></entity>'
    game = lit(lamp(158.5, 119, 'radius="2000" softness="8"') + block)
    game.quality = "high"
    seen = grey(game)
    assert abs(np.diff(seen[:119, 230])).max() < 15
    assert abs(np.diff(seen[190, :158])).max() < 15


@pytest.mark.parametrize("roof", ["terrain", "occluder"])
@pytest.mark.parametrize(("height", "fields"), [(1200, ""), (9000, ""), (900, 'range="600"')])
def test_a_far_roof_shades_at_any_zoom(lit, roof, height, fields):
    x = 160 - height / math.tan(math.radians(70))
    game = lit(
        f'<entity angle="70"><sun softness="0" {fields}/></entity>'
        f'<entity x="{x - 1000}" y="{120 - height}"><{roof} box="2000 2"/></entity>'
        '<entity name="eye" x="160" y="120"><camera/></entity>'
    )
    for zoom in (0.4, 1, 4, 30):
        game["eye"].camera.zoom = zoom
        seen = grey(game)
        assert seen[120, 60] == 0 and (seen[120, 300] == 255 or zoom > 4)
    assert game.eval("[light_at(150, 120), light_at(170, 120)]") == [0, 1]


def test_a_sun_leaves_out_what_is_beyond_its_range(lit):
    game = lit(
        '<entity angle="90"><sun range="100"/></entity><entity y="-3000"><terrain box="9000 99"/></entity>'
    )
    assert grey(game).min() == 255 * game.eval("light_at(160, 120)") == 255


@pytest.mark.parametrize(
    "shining", [lamp(20, 26, 'radius="1500"'), '<entity angle="-4"><sun/></entity>']
)
@pytest.mark.parametrize(
    "wall",
    [
        '<entity x="600"><terrain box="1600 32" fill="white"/></entity>',
        '<entity x="400" y="13"><occluder box="1600 6"/></entity>',
        '<repeat count="50" as="i"><entity x="{32 * i - 100}"><occluder box="32 32"/></entity></repeat>',
    ],
)
@pytest.mark.parametrize("angle", [0, 2])
def test_a_grazed_wall_is_smooth(lit, shining, wall, angle):
    floor = '<entity><shape box="3000 3000"/></entity>'
    game = lit(
        f'{floor}<entity y="300" angle="{angle}">{wall}{shining}</entity>', root='size="960 540"'
    )
    for game.quality in ("low", "medium", "high"):
        light = grey(game)[280:380, 200:700]
        heights = light.sum(axis=0) / light[-1]  # of what is lit in each column
        straight = np.polyval(np.polyfit(range(500), heights, 3), range(500))
        assert heights.min() > 20 and abs(heights - straight).max() < 0.7
        assert angle or abs(np.diff(light)).max() < 25


def test_a_lamp_in_one_tile_of_a_wall_does_not_shine_along_inside_it(lit):
    wall = '<repeat count="11" as="i"><entity x="{32 * i}" y="120"><occluder box="32 32"/></entity></repeat>'
    seen = grey(lit(wall + lamp(160, 120)))
    assert seen[80, 160] > 200 and not seen[112:128, 210:].any()


def test_a_light_with_an_image_and_a_cone_casts_shadows(lit):
    Image.new("RGB", (8, 8), "white").save("white.png")
    box = '<entity x="150" y="120"><occluder box="10 20"/></entity>'
    seen = grey(lit(lamp(100, 120, 'image="white.png" cone="180"') + box))
    assert seen[120, [130, 200]].tolist() == [255, 0]

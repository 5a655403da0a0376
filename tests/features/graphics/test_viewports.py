import numpy as np
import pytest
from helpers import LOG, note, pixels
from PIL import Image

from engine.features.audio.sounds import SoundQueue
from engine.render.passes import Detail
from engine.render.textures import Target

RED, LIME, BLUE, BLACK, WHITE = [255, 0, 0], [0, 255, 0], [0, 0, 255], [0, 0, 0], [255] * 3
ROOT = 'size="200 100"'
PLAYERS = """
<entity name="one" x="1000"><shape box="10 10" fill="red"/><camera viewport="0 0 100 100"/></entity>
<entity name="two" x="-3000"><shape box="10 10" fill="lime"/><camera viewport="100 0 100 100"/></entity>
"""
BLURRED = """<svg xmlns="http://www.w3.org/2000/svg" width="3000" height="400">
<filter id="f"><feGaussianBlur stdDeviation="2"/></filter>
<path d="M0 190h3000v20h-3000z" fill="gold" filter="url(#f)"/></svg>"""
SPOT = '<entity x="{x}" y="{y}" {more}><shape circle="14" fill="{fill}"/></entity>'
PLACES = (-600, 10), (700, -5)


def spots(more="", fill="orange"):
    return "".join(SPOT.format(x=x + 9, y=y, more=more, fill=fill) for x, y in PLACES)


def at_each(content):
    return "".join(f'<entity x="{x - 12}" y="{y + 7}">{content}</entity>' for x, y in PLACES)


# The scene's content, what is beside the scene, its settings, and the game's.
SCENES = {
    "light": (
        spots() + at_each('<light radius="70"/><entity x="20" y="-20"><shape box="6 6"/><occluder/></entity>'),
        "", 'ambient="#223" background="gray"', "",
    ),
    "masks": (at_each('<shape box="50 50" fill="red"/><mask circle="15"/>'), "", "", ""),
    "effects": (spots() + '<entity><bloom threshold="0.2"/><vignette/></entity>' + at_each('<shockwave radius="20"/>'), "", "", ""),
    "terrain": (at_each('<terrain box="300 20" fill="peru"/>'), "", "", ""),
    "particles": (at_each('<emitter particles="dust" rate="200"/>'), '<particles name="dust" speed="90" life="1"/>', "", ""),
    "cones": (at_each('<vision range="40" fill="yellow"/>'), "", "", ""),
    "repeats": (SPOT.format(x=20, y=20, more='layer="sky"', fill="teal"), '<layer name="sky" repeat="60 60"/>', "", ""),
    "topdown": (at_each('<block box="20 20" height="60"/>') + spots(), "", 'view="topdown"', ""),
    "pixel art": (spots('vx="7"') + at_each('<light radius="70"/>'), "", 'ambient="#445"', 'pixel_art="true"'),
    "tiles": (
        '<entity x="-800" y="-8"><tiles tileset="set" legend="#=0 o=1" art="' + " ".join(["#o." * 70] * 3) + '"/></entity>',
        '<tileset name="set" image="tiles.png" size="8"/>', "", 'pixel_art="true"',
    ),
    "hills": ('<entity><landscape size="2400 600" material="land"/></entity>', '<material name="land" texture="tiles.png"/>', 'view="isometric"', ""),
    "rasters": ('<entity><drawing file="blurred.svg"/></entity>', "", "", ""),
    "translucent drawings": (at_each('<drawing file="two.svg" opacity="0.5"/>'), "", "", ""),
}  # fmt: skip


@pytest.mark.parametrize("name", SCENES)
def test_each_half_equals_a_game_of_that_size_with_its_camera_alone(load, write, name):
    content, top, settings, root = SCENES[name]
    write(BLURRED, "blurred.svg")
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (8, 16, 3), np.uint8)).save(
        "tiles.png"
    )
    write(
        '<svg xmlns="http://www.w3.org/2000/svg" width="30" height="30"><path d="M0 0h20v20H0z" '
        'fill="red"/><path d="M10 10h20v20H10z" fill="blue"/></svg>',
        "two.svg",
    )
    cameras = [
        f'<entity x="{x}" y="{y}" vx="11" angle="{angle}"><camera rotate="true" shake="9" {{}}/></entity>'
        for (x, y), angle in zip(PLACES, (0, 30), strict=True)
    ]

    def frame(cameras, size):
        game = load(content + cameras, top, f'size="{size}" {root}', settings, seed=1)
        game.step(9)
        return pixels(game, scale=2, progress=0.5)

    both = cameras[0].format('viewport="0 0 120 80"') + cameras[1].format('viewport="120 0 120 80"')
    halves = np.split(frame(both, "240 80"), 2, axis=1)
    for half, camera in zip(halves, cameras, strict=True):
        alone = frame(camera.format(""), "120 80")
        assert alone.std(axis=(0, 1)).max() > 2
        assert abs(half - alone).max() <= 2


def test_only_the_tiles_that_some_view_sees_are_listed(load, write):
    Image.new("RGB", (8, 8), "red").save(write("", "a.png"))
    art = " ".join(["#" * 600] * 4)
    game = load(
        f'{PLAYERS}<entity x="-3200" z="-1"><tiles tileset="set" legend="#=0" art="{art}"/></entity>',
        '<tileset name="set" image="a.png" size="8"/>',
        ROOT,
    )
    assert pixels(game)[60, [5, 195]].tolist() == [RED, RED]
    assert sum(each.size for each in game.renderer.draw_lists) < 200


def test_each_isometric_view_has_its_own_drawing_order(load):
    game = load(
        """<entity x="-2" y="-2"><shape box="20 20" fill="red" upright="true"/></entity>
        <entity x="2" y="2"><shape box="20 20" fill="lime" upright="true"/></entity>
        <entity><camera viewport="0 0 100 100"/></entity>
        <entity angle="180"><camera rotate="true" viewport="100 0 100 100"/></entity>""",
        root=ROOT,
        settings='view="isometric"',
    )
    for _ in range(2):
        assert pixels(game)[50, [50, 150]].tolist() == [LIME, RED]


def test_a_second_player_joins_and_leaves(load):
    game = load(
        """<entity name="one"><shape box="10 10" fill="red"/>
          <camera viewport="0 0 200 100" bounds="-20 -50 900 50"/>
          <on event="timer" after="0.02"><tween name="self.camera.viewport" to="[0, 0, 100, 100]" seconds="0.5"/>
          <spawn name="two" x="500"><shape box="10 10" fill="lime"/>
          <camera viewport="100 0 100 100" background="blue"/></spawn></on></entity>""",
        root=ROOT,
    )
    assert pixels(game)[50, [20, 150]].tolist() == [RED, BLACK]
    game.step(15)
    assert game["one"].camera.viewport[2] == pytest.approx(150, abs=4)
    snapshot = game.snapshot()
    game.step(20)
    after, state = pixels(game), game.state_hash()
    assert after[50, [20, 99, 100, 150]].tolist() == [RED, BLACK, BLUE, LIME]
    game.restore(snapshot)
    game.step(20)
    assert (pixels(game) == after).all() and game.state_hash() == state
    game["two"].camera.enabled = False
    assert pixels(game)[50, 150].tolist() == BLACK


def test_a_minimap_has_its_own_layers_and_leaves_the_main_camera_in_charge(load):
    game = load(
        """<entity name="hero" x="500"><shape box="10 10" fill="red"/><camera/><light radius="400"/>
          <entity layer="marks"><shape box="50 50" fill="lime"/></entity></entity>
        <entity name="far" x="700" layer="ground"><shape box="50 50" fill="blue"/></entity>
        <entity name="map" x="500"><camera viewport="140 0 60 40" zoom="0.1" layers="ground" lit="false"/></entity>""",
        '<layer name="ground"/><layer name="marks" camera="map"/>',
        ROOT,
        'ambient="black"',
    )
    picture = pixels(game)
    assert picture[50, 100, 0] > 200 and picture[50, 115].tolist() == BLACK
    assert picture[20, [170, 190]].tolist() == [LIME, BLUE]
    assert game.functions.screen_x(game["far"]) == 300
    assert game.functions.screen_x(game["far"], "map") == pytest.approx(50)
    game.input.point(190, 20)
    assert game.functions.mouse_x() == pytest.approx(700) and game.functions.picked("far")
    assert game.functions.mouse_x("world", "hero") == pytest.approx(590)
    game["far"].x = 600
    game.input.point(170, 20)
    assert game.functions.picked("hero") is None  # its own layer is not on the map


@pytest.mark.parametrize("root", ["", 'pixel_art="true"'])
def test_each_player_has_a_hud_and_one_lies_over_all(load, root):
    game = load(
        PLAYERS
        + f"""<entity name="button" layer="second"><rect anchor="top_right" width="20" height="20"/>
          <shape fill="blue"/><widget/><on event="click">{note(2)}</on></entity>
        <entity layer="first" x="95" y="90"><shape box="60 10" fill="blue"/><mask box="40 10"/></entity>
        <entity layer="hud" x="100" y="5"><shape box="20 6"/></entity>""",
        f'{LOG}<layer name="first" space="screen" camera="one"/><layer name="second" space="screen" camera="two"/>',
        f"{ROOT} {root}",
    )
    game.step()
    picture = pixels(game, scale=3)[1::3, 1::3]
    assert picture[10, [175, 185]].tolist() == [BLACK, BLUE]
    assert picture[90, [70, 80, 99, 100]].tolist() == [BLACK, BLUE, BLUE, BLACK]
    assert picture[5, [95, 105]].tolist() == [WHITE, WHITE]
    game["two"].camera.viewport = (100, 50, 60, 50)
    game.step()
    assert pixels(game)[60, [135, 145, 159, 160]].tolist() == [BLACK, BLUE, BLUE, BLACK]
    for down in (True, False):
        game.input.point(150, 60)
        game.input.set_button("mouse_left", down)
        game.step()
    assert game.vars.log == [2]
    game.destroy(game["two"])
    assert not (pixels(game)[:70] == BLUE).all(axis=2).any()


def test_an_effect_on_a_players_hud_is_in_that_view_alone(load):
    game = load(
        PLAYERS + '<entity layer="first"><fade color="blue" amount="1"/></entity>',
        '<layer name="first" space="screen" camera="one"/>',
        ROOT,
    )
    assert pixels(game)[50, [50, 150]].tolist() == [BLUE, LIME]


def test_pointing_goes_through_the_view_under_the_mouse(load):
    rule = f'</entity><entity x="-2980"><shape box="10 10"/><on event="click">{note("round(mouse_x())")}</on>'
    game = load(PLAYERS.replace("</entity>", rule + "</entity>", 1), LOG, ROOT)
    for x in (72, 172):
        game.input.point(x, 50)
        for down in (True, False):
            game.input.set_button("mouse_left", down)
            game.step()
    assert game.vars.log == [-2978]
    assert [game.functions.screen_x(game[name]) for name in ("one", "two")] == [50, 150]


def test_confine_and_sounds_go_by_the_nearest_view(load):
    game = load(
        PLAYERS
        + """<entity name="ball" x="-2900"><confine/><on event="timer" after="0.05"><play sound="tick"/></on></entity>""",
        '<sound name="tick" range="100"/>',
        ROOT,
    )
    game.step(3)
    assert game["ball"].x == -2950
    [request] = game.scene_instance.resource(SoundQueue)
    assert (request.volume, request.pan) == (0.5, 0.75)


def test_an_overlay_and_a_slow_machine_keep_the_views(load):
    game = load(
        PLAYERS,
        '<scene name="pause"><entity layer="hud" x="100" y="5"><shape box="9 9"/></entity></scene>',
        ROOT,
    )
    game.push("pause")
    game.step()
    picture = pixels(game)
    assert [*picture[50, [50, 150]].tolist(), picture[5, 100].tolist()] == [RED, LIME, WHITE]
    game.pop()
    game.step()
    game.compositor.prepare((200, 100), Detail("low", 0.55), False)
    game.compositor.draw(1)
    assert np.asarray(game.renderer.image())[50, [50, 150]].tolist() == [RED, LIME]


MONITOR = """
<entity x="900"><shape box="20 10" fill="red" /><entity y="-10"><shape box="20 10" fill="lime"/></entity>
  <camera texture="feed" background="blue"/></entity>
<entity name="feed" x="30" y="50"><render_texture size="40 40"/></entity>
<entity x="140" y="50"><sprite texture="feed" size="80 80" smooth="false"/></entity>"""


@pytest.mark.parametrize("root", ["", 'pixel_art="true"'])
def test_a_camera_draws_into_a_texture_that_sprites_show(load, root):
    game = load(MONITOR, root=f"{ROOT} {root}")
    picture = pixels(game)
    assert picture[[25, 32, 40, 50], 30].tolist() == [BLACK, BLUE, LIME, RED]
    assert picture[[14, 30, 50], 140].tolist() == [BLUE, LIME, RED]
    game["feed"].render_texture.size = (20, 10)
    assert pixels(game)[14, 140].tolist() == RED
    game.destroy(game["feed"])
    assert not pixels(game).any()


def test_a_camera_sees_its_own_texture_as_empty(load):
    game = load(
        """<entity x="100" y="50"><camera texture="feed" background="blue"/></entity>
        <entity name="feed" x="100" y="50"><render_texture size="40 40" tint="#808080"/></entity>""",
        root=ROOT,
    )
    for _ in range(3):
        assert pixels(game)[50, 100].tolist() == [0, 0, 128]


def test_mistakes(mistakes, write):
    Image.new("RGB", (2, 2)).save(write("", "a.png"))
    for content, cause in {
        '<camera viewport="0 0 0.5 1"/>': "in the game's pixels",
        '<camera layers="skie"/>': "skie",
        '<camera viewport="0 0 9 9" texture="it"/>': "texture",
        '<sprite texture="it"/>': "needs a 'size'",
        '<sprite texture="it" image="a.png" size="9 9"/>': "does not go with",
        '<render_texture size="9000 9"/>': "4",
    }.items():
        [message] = mistakes(f'<entity name="it">{content}</entity>')
        assert "game.xml:1" in message and cause in message
    [message] = mistakes("", '<layer name="a" camera="nobody"/>')
    assert "nobody" in message


def test_a_hud_is_cut_to_its_viewport_between_a_windows_bars(load):
    game = load(
        PLAYERS + '<entity layer="second" y="90"><shape box="900 10" fill="blue"/></entity>',
        '<layer name="second" space="screen" camera="two"/>',
        ROOT,
    )
    game.compositor.prepare((200, 100), Detail("low", 0.5), False)
    game.compositor.draw(1)
    window = Target(game.renderer.context, (300, 100))
    game.renderer.present(window.framebuffer, window.size)
    rows = np.frombuffer(window.framebuffer.read(components=3), np.uint8).reshape(100, 300, 3)
    assert rows[10, [149, 150, 249, 250]].tolist() == [BLACK, BLUE, BLUE, BLACK]
    assert rows[50, [100, 200]].tolist() == [RED, LIME]


def test_a_round_minimap_and_a_translucent_one(load):
    game = load(
        """<entity x="900"><shape box="900 900" fill="red"/><camera/></entity>
        <entity><shape box="10 900" fill="lime"/><camera texture="map" background="blue"/></entity>
        <entity name="map" layer="hud" x="30" y="30"><render_texture size="40 40"/><mask circle="20"/></entity>
        <entity><camera viewport="150 0 50 50" background="#00000080"/></entity>""",
        root=ROOT,
    )
    picture = pixels(game)
    assert picture[[12, 30, 30], [12, 15, 30]].tolist() == [RED, BLUE, LIME]
    assert picture[20, [155, 175]].tolist() == [[127, 0, 0], LIME]


@pytest.mark.parametrize("root", [ROOT, f'{ROOT} pixel_art="true"'])
@pytest.mark.parametrize("transition", ["fade", "dissolve", "wipe", "slide", "iris"])
def test_a_transition_takes_split_screens_as_whole_pictures(load, transition, root):
    def frames(before, after):
        game = load(before, f'<scene name="next" background="navy">{after}</scene>', root)
        game.draw()
        game.actions.goto(scene="next", transition=transition, seconds=0.2)
        for _ in range(5):
            game.step(3)
            yield pixels(game)

    box = '<entity x="{}" y="50"><shape box="10 10" fill="{}"/></entity>'
    plain = box.format(50, "red") + box.format(150, "lime")
    split = list(frames(PLAYERS, PLAYERS.replace("red", "gold")))
    for got, expected in zip(split, frames(plain, plain.replace("red", "gold")), strict=True):
        assert abs(got - expected).max() <= 1
    assert (split[1] != split[-1]).any()

"""`<game pixel_art>`: whatever the camera does between pixels, the picture only shifts."""

import shutil

import numpy as np
import pytest
from helpers import pixels, tap
from PIL import Image

from engine.app.auto_quality import LEVELS
from engine.app.window import first_window_size
from engine.assets.fonts.pixel import pixel_face
from engine.assets.fonts.stack import default_face
from engine.render.view import Letterbox

ROOT = 'size="96 64" pixel_art="true"'
PLAIN = {
    "sprites": """<entity x="30.3" y="20.5"><sprite image="7x5.png"/></entity>
        <entity x="41.5" y="20" flip_x="true"><sprite image="8x6.png"/></entity>
        <entity x="55" y="24" angle="33"><sprite image="8x6.png"/></entity>
        <entity x="40" y="40" scale="1.5"><sprite image="7x5.png"/></entity>
        <entity x="60" y="40" scale="0.5"><sprite image="8x6.png"/></entity>""",
    "shapes": """<entity x="30" y="22"><shape circle="6.5" fill="red" stroke="white" stroke_width="1"/></entity>
        <entity x="50.4" y="22" angle="20"><shape box="11 7" fill="lime"/></entity>
        <entity x="30" y="36"><line points="0,0 17,5 25,-3" width="1"/></entity>
        <entity x="50" y="45"><text value="Hi 7" size="10"/></entity>""",
    "terrain": """<entity><terrain material="rock" points="-300,30 20,30 140,70 140,300 -300,300"/></entity>""",
    "panel": '<entity x="45.5" y="30"><sprite image="8x6.png" border="2" size="31 18" tiled="true"/></entity>',
    "mask": """<entity x="45" y="30" scale="3"><sprite image="8x6.png"/><mask circle="3"/></entity>""",
    "light": """<entity x="48" y="32"><shape box="400 400" fill="white"/></entity>
        <entity x="40" y="30"><light radius="40" color="orange"/></entity>
        <entity x="55" y="30"><sprite image="8x6.png" normal_map="8x6.png"/></entity>""",
    "particles": '<entity x="48" y="32"><emitter particles="dust" rate="60" warm="true"/></entity>',
    "effect": '<entity x="48" y="32" scale="4"><sprite image="7x5.png"/><grade saturation="0.3"/></entity>',
}
TOP = """<material name="rock" texture="7x5.png" shadows="false"/>
    <particles name="dust" speed="5 15" size="3" color="white"/>"""


@pytest.fixture(autouse=True)
def images(write):
    """No two pixels of an image have the same colour."""
    found = {}
    for width, height in ((7, 5), (8, 6)):
        y, x = np.mgrid[:height, :width]
        found[width] = np.dstack([40 + 30 * x, 40 + 30 * y, 200 + 0 * x])
        Image.fromarray(found[width].astype(np.uint8)).save(f"{width}x{height}.png")
    return found


def enlarged(picture, scale):
    return picture.repeat(scale, axis=0).repeat(scale, axis=1)


def corner_of(picture, color):
    """The left and top of the pixels of a colour."""
    y, x = (picture == color).all(axis=2).nonzero()
    return int(x.min()), int(y.min())


def camera_scene(load, name, camera="", attributes="", settings=""):
    eye = f'<entity name="eye" x="48" y="32" {attributes}><camera {camera}/></entity>'
    return load(PLAIN[name] + eye, TOP, ROOT, settings + ' ambient="#444"' * (name == "light"))


def mismatch(picture, expected):
    """The fraction of pixels that differ by more than the rounding of light."""
    return (abs(picture - expected).max(axis=2) > 1).mean()


def shifted_mismatch(picture, reference, margin, shifts):
    """The least mismatch of the picture's middle with the reference at one of these shifts."""
    height, width = picture.shape[:2]
    middle = picture[margin:-margin, margin:-margin]
    return min(
        mismatch(
            middle, reference[margin + y : height - margin + y, margin + x : width - margin + x]
        )
        for x, y in shifts
    )


@pytest.mark.parametrize("name", PLAIN)
def test_a_camera_between_pixels_only_shifts_the_picture(load, name):
    game = camera_scene(load, name)
    reference = pixels(game)
    assert reference.std() > 5
    assert np.array_equal(pixels(game, scale=3), enlarged(reference, 3))
    for step in range(25):
        x, y = step * 0.125, step * -0.11
        game["eye"].x, game["eye"].y = 48 + x, 32 + y
        shift = int((x + 0.37) // 1), int((y + 0.37) // 1)
        assert shifted_mismatch(pixels(game), reference, 4, [shift]) == 0, (x, y)


@pytest.mark.parametrize("name", PLAIN)
def test_a_gliding_camera_shifts_the_same_picture_by_the_windows_pixels(load, name):
    reference = enlarged(pixels(camera_scene(load, name)), 4)
    game = camera_scene(load, name, 'glide="true"')
    for step in range(9):
        game["eye"].x, game["eye"].y = 48 + step / 4, 32 - step // 2 / 4
        wrong = shifted_mismatch(pixels(game, scale=4), reference, 12, [(step, -(step // 2))])
        assert wrong <= (5e-5 if name == "shapes" else 0)  # a pixel or two at the line's join


@pytest.mark.parametrize(
    ("camera", "attributes", "settings"),
    [
        ('zoom="2"', "", ""),
        ('zoom="1.5"', "", ""),
        ('zoom="0.75"', "", ""),
        ('rotate="true"', 'angle="90"', ""),
        ('rotate="true"', 'angle="25"', ""),
        ("", "", 'view="isometric"'),
        ("", "", 'view="topdown"'),
    ],
)
def test_a_zoomed_or_turned_view_does_not_shimmer(load, camera, attributes, settings):
    game = camera_scene(load, "sprites", camera, attributes, settings)
    reference, shifts = pixels(game), [(x, y) for x in range(-4, 5) for y in range(-4, 5)]
    for step in range(12):
        game["eye"].x, game["eye"].y = 48 + step * 0.13, 32 + step * 0.07
        assert shifted_mismatch(pixels(game), reference, 4, shifts) == 0, step


def test_a_shaken_view_stays_on_the_grid(load):
    game = camera_scene(load, "shapes", 'shake="3"')
    reference, shifts = pixels(game), [(x, y) for x in range(-6, 7) for y in range(-6, 7)]
    for _ in range(6):
        game.step()
        assert shifted_mismatch(pixels(game, progress=0.4), reference, 6, shifts) == 0


@pytest.mark.parametrize("size", ["96 64", "95 63"])
@pytest.mark.parametrize(("width", "height"), [(7, 5), (8, 6)])
def test_a_sprite_never_loses_or_doubles_a_column(load, images, size, width, height):
    scene = f'<entity name="it"><sprite image="{width}x{height}.png"/></entity><entity><camera/></entity>'
    game = load(scene, root=f'size="{size}" pixel_art="true"')
    for step in range(32):
        game["it"].x, game["it"].y, game["it"].flip_x = step / 8, step / 16, step % 3 == 0
        picture = pixels(game)
        y, x = picture.any(axis=2).nonzero()
        drawn = picture[y.min() : y.max() + 1, x.min() : x.max() + 1]
        assert np.array_equal(drawn, images[width][:, :: -1 if step % 3 == 0 else 1])


@pytest.mark.parametrize("x", [20, 20.5])
def test_an_odd_sprites_middle_pixel_is_the_one_that_its_entity_is_in(load, images, x):
    game = load(f'<entity x="{x}" y="{x}"><sprite image="7x5.png"/></entity>', root=ROOT)
    assert np.array_equal(pixels(game)[18:23, 17:24], images[7])


@pytest.mark.parametrize("glide", ["false", "true"])
@pytest.mark.parametrize("zoom", [1, 1.3, 2, 0.7])
def test_sprites_side_by_side_and_terrain_have_no_seams(load, zoom, glide):
    scene = f"""<repeat count="{24 * 12}" as="i">
        <entity x="{{10000.3 + i % 24 * 7 - 84}}" y="{{i // 24 * 5 - 60}}"><sprite image="7x5.png"/></entity></repeat>
      <entity x="10000" y="96"><terrain material="rock" box="600 200"/></entity>
      <entity name="eye"><camera zoom="{zoom}" glide="{glide}"/></entity>"""
    game = load(scene, TOP, ROOT)
    for step in range(16):
        game["eye"].x, game["eye"].y = 9995 + step * 0.31, step * 0.17
        assert (pixels(game, scale=2)[..., 2] == 200).all()


def film(game, ticks, scale, each_tick):
    """The left of the red hero, and of the green post, in frames that fall between ticks."""
    found = []
    for tick in range(ticks):
        each_tick(tick)
        game.step()
        for progress in (0.3, 0.75):
            picture = pixels(game, progress=progress, scale=scale)
            found.append([corner_of(picture, color)[0] for color in ((255, 0, 0), (0, 255, 0))])
    return np.transpose(found)


HERO = """<entity x="20" y="10"><shape box="4 4" fill="lime"/></entity>
    <entity name="hero" x="0.2"><shape box="5 5" fill="red"/>{}</entity>"""


@pytest.mark.parametrize(("glide", "scale"), [("false", 1), ("true", 4)])
@pytest.mark.parametrize(
    "options", ["", 'offset="3.4 0"', 'smoothing="0.2"', 'dead_zone="9 9"', 'zoom="1.5"']
)
@pytest.mark.parametrize("holder", ["{}", "<entity>{}</entity>"])
def test_a_followed_hero_never_steps_back_on_the_screen_nor_does_the_ground(
    load, glide, scale, options, holder
):
    game = load(HERO.format(holder.format(f'<camera glide="{glide}" {options}/>')), root=ROOT)
    game["hero"].vx = 37
    hero, post = film(game, 40, scale, lambda _: None)
    assert (np.diff(hero) >= 0).all() and (np.diff(post) <= 0).all()
    assert post[0] - post[-1] > 12 * scale
    if "smoothing" not in options and "dead_zone" not in options:
        assert len(set(hero)) == 1
    if scale > 1:
        assert np.diff(post).min() > -scale


def test_a_trailing_camera_comes_to_rest_without_shaking(load):
    game = load(HERO.format('<camera smoothing="0.15"/>'), root=ROOT)
    hero, post = film(game, 80, 1, lambda tick: setattr(game["hero"], "vx", 47 * (tick < 30)))
    assert (np.diff(hero[:60]) >= 0).all() and (np.diff(hero[60:]) <= 0).all()
    assert (np.diff(post) <= 0).all() and abs(hero[-1] - 46) <= 1


@pytest.mark.parametrize(("glide", "scale"), [("false", 1), ("true", 4)])
def test_a_lift_does_not_shake_under_the_hero(load, glide, scale):
    scene = f"""<entity x="0.45" y="9" vx="23"><collider/><shape box="30 4" fill="lime"/></entity>
        <entity name="hero"><shape box="5 5" fill="red"/><collider/><platformer/><camera glide="{glide}"/></entity>"""
    game = load(scene, root=ROOT, settings='gravity="0 500"')
    game.step(30)
    start, first = game["hero"].x, pixels(game, scale=scale)
    for _ in range(15):
        game.step()
        assert np.array_equal(pixels(game, progress=0.6, scale=scale), first)
    assert game["hero"].x > start + 5
    assert corner_of(first, (0, 255, 0))[1] == corner_of(first, (255, 0, 0))[1] + 5 * scale


def test_a_carried_light_steps_with_its_hero(load):
    scene = """<entity><shape box="400 400"/></entity>
        <entity vx="23" vy="11"><camera/><entity x="3"><light radius="30" cone="70"/></entity></entity>"""
    game = load(scene, root=ROOT, settings='ambient="black"')
    first = pixels(game)
    for _ in range(10):
        game.step()
        assert first.any() and mismatch(pixels(game, progress=0.6), first) == 0


def test_the_camera_shows_nothing_beyond_its_bounds(load):
    floor = '<entity x="60" y="0" z="-1"><shape box="120 64" fill="blue"/></entity>'
    game = load(floor + HERO.format('<camera smoothing="0.1" bounds="0 -32 120 32"/>'), root=ROOT)
    game["hero"].x = 60.4
    for speed in (71, -83):
        game["hero"].vx = speed
        for _ in range(40):
            game.step()
            assert pixels(game, progress=0.6).any(axis=2).all()


def test_a_child_keeps_its_offset(load):
    child = '<entity x="6.5" y="0.3"><shape box="2 2" fill="lime"/></entity>'
    scene = f'<entity x="20" y="20" vx="13" vy="7"><shape box="4 4" fill="red"/>{child}</entity>'
    hero, child = film(load(scene, root=ROOT), 20, 1, lambda _: None)
    assert len(set(hero)) > 3 and set(child - hero) == {7}


@pytest.mark.parametrize(("glide", "scale"), [("false", 1), ("true", 4)])
def test_parallax_and_drifting_layers_keep_their_pixels_and_their_direction(
    load, images, glide, scale
):
    top = '<layer name="far" parallax="0.3" repeat="8 6" drift="-5 0"/><layer name="main"/>'
    scene = f"""<entity layer="far"><sprite image="8x6.png"/></entity>
        <entity vx="23"><camera glide="{glide}" smoothing="0.1"/></entity>"""
    game, tile, lefts = load(scene, top, ROOT), enlarged(images[8], scale), []
    for _ in range(25):
        game.step()
        picture = pixels(game, progress=0.5, scale=scale)
        rolls = [(y, x) for y in range(6 * scale) for x in range(8 * scale)]
        found = next(
            r
            for r in rolls
            if np.array_equal(np.roll(tile, r, (0, 1)), picture[: 6 * scale, : 8 * scale])
        )
        assert np.array_equal(picture[:, 8 * scale :], picture[:, : -8 * scale])
        lefts.append(found[1])
    steps = -np.diff(lefts) % (8 * scale)
    assert steps.max() <= 2 and steps.sum() >= 3 * scale


@pytest.mark.parametrize(
    "drawable",
    [
        '<shape circle="9.3"/>',
        '<shape points="0,-14 17,9 -11,13"/>',
        '<shape points="0,0 30,9 30,9.3"/>',
        '<shape box="13.4 0.2"/>',
        '<line points="0,0 20,7 9,15" width="2.5"/>',
        '<text value="Größe, Привет" size="13" weight="bold" italic="true"/>',
        '<text value="Own font" size="14" font="own.ttf"/>',
    ],
)
def test_nothing_has_grey_edges(load, drawable):
    shutil.copy(default_face("regular", False).path, "own.ttf")
    game = load(f'<entity x="48.3" y="30.6">{drawable}</entity>', root=ROOT)
    assert np.unique(pixels(game)).tolist() == [0, 255]


@pytest.mark.parametrize("diameter", range(1, 12))
def test_a_circle_is_symmetrical_and_as_wide_as_it_should_be(load, diameter):
    shape = f'<shape circle="{diameter / 2}" stroke="red" stroke_width="1"/>'
    picture = pixels(load(f'<entity x="20" y="20">{shape}</entity>', root=ROOT))
    y, x = picture.any(axis=2).nonzero()
    circle = picture[y.min() : y.max() + 1, x.min() : x.max() + 1]
    assert circle.shape[:2] == (diameter, diameter)
    assert np.array_equal(circle, circle[::-1]) and np.array_equal(circle, circle.swapaxes(0, 1))


def test_a_thin_line_has_one_pixel_in_each_column(load):
    picture = pixels(
        load('<entity x="10" y="10"><line points="0,0 60,37" width="1"/></entity>', root=ROOT)
    )
    assert (picture[:, 11:69, 0].sum(axis=0) == 255).all()


def test_text_is_measured_as_it_is_drawn_and_comes_in_whole_sizes(load):
    game = load('<entity name="it" x="48" y="32"><text value="HIH" size="24"/></entity>', root=ROOT)
    y, x = pixels(game).any(axis=2).nonzero()
    assert (np.ptp(x) + 1, np.ptp(y) + 1) == (30, 14)
    assert game.eval("text_width(it)") == 32  # with the gap after the last letter


def test_the_built_in_font_tells_all_its_characters_apart():
    face, characters = pixel_face(False, False), [*map(chr, range(33, 127)), *"éèêëíñÖ←→↑↓♥★✓"]
    glyphs = [face.picture(character, 10) for character in characters]
    assert len({(image.tobytes(), image.shape, top) for image, _, top in glyphs}) == len(characters)


@pytest.mark.parametrize("mask", ["", '<mask circle="30"/>'])
def test_only_a_sharp_layer_has_the_windows_resolution(load, mask):
    scene = f"""<entity layer="fine" x="70" y="32"><shape circle="12"/>{mask}</entity>
        <entity layer="hud" x="24" y="32"><shape circle="12"/>{mask}</entity>"""
    game = load(
        scene, '<layer name="fine" sharp="true"/><scene name="over" background="none"/>', ROOT
    )
    picture = pixels(game, scale=4)
    assert np.array_equal(picture[:, :192], enlarged(pixels(game)[:, :48], 4))
    assert len(np.unique(picture[:, 192:])) > 20
    game.push("over")
    game.step()
    assert np.array_equal(pixels(game, scale=4), picture)


def test_a_sharp_layer_is_on_the_screen(mistakes):
    (message,) = mistakes(top='<layer name="a" sharp="true" space="world"/>')
    assert "game.xml:1" in message and "fixed to the screen" in message


@pytest.mark.parametrize("name", ["wipe", "slide", "iris"])
def test_a_transition_keeps_to_the_grid(load, name):
    rule = (
        f'<on event="timer" after="0.05"><goto scene="next" transition="{name}" seconds="1"/></on>'
    )
    game = load(PLAIN["terrain"] + rule, TOP + '<scene name="next" background="teal"/>', ROOT)
    for _ in range(20):
        game.step()
        picture = pixels(game, scale=3)
    assert game.scene == "next" and picture.std() > 5
    assert np.array_equal(picture, enlarged(picture[::3, ::3], 3))


@pytest.mark.parametrize("glide", ["false", "true"])
def test_automatic_quality_never_blurs_the_games_pixels(load, glide):
    game = camera_scene(load, "light", f'glide="{glide}"')
    expected = pixels(game, scale=4)
    for detail in LEVELS:
        game.auto_detail = detail
        game.draw(pixels=(384, 256))
        assert mismatch(np.asarray(game.renderer.image()), expected) == 0
    assert game.renderer.world_size == game.size


def test_the_mouse_points_at_what_is_drawn_under_it(load, images):
    scene = '<entity name="it" x="50" y="30"><sprite image="8x6.png"/></entity><entity x="48.45" y="31.7"><camera/></entity>'
    game = load(scene, root=ROOT)
    drawn = pixels(game).any(axis=2)
    for y, x in np.ndindex(10, 12):
        game.point(44.1 + x, 25.1 + y)
        assert (game.eval("picked('it')") is not None) == drawn[25 + y, 44 + x]


@pytest.mark.parametrize("size", ["320 180", "160 144", "256 224", "640 360"])
def test_the_pause_menus_fit_and_work(load, size):
    top = '<include library="pause"/>' + "".join(
        f'<control name="c{n}" keys="{n}"/>' for n in range(9)
    )
    game = load(top=top, root=f'size="{size}" pixel_art="true"')
    tap(game, "escape")
    game.click("Settings")
    game.step(3)
    picture = pixels(game)
    assert not (picture[[0, -1]].any() or picture[:, [0, -1]].any())
    assert (picture == (0xEE, 0xF1, 0xFF)).all(axis=2).sum() > 500  # text, in its full colour
    game.click("Back")
    game.step(3)
    assert game.scene == "pause"


@pytest.mark.parametrize(
    ("window", "box"),
    [
        ((1280, 720), (0, 0, 1280, 720)),
        ((1366, 768), (43, 24, 1280, 720)),
        ((160, 120), (0, 15, 160, 90)),
    ],
)
def test_the_picture_is_enlarged_by_a_whole_number_or_shrunk_to_fit(window, box):
    assert Letterbox.fit((320, 180), window, pixel_art=True) == box


@pytest.mark.parametrize(
    ("screen", "density", "points"),
    [
        ((1920, 1080), 1, (1280, 720)),
        ((1366, 768), 1, (960, 540)),
        ((2560, 1440), 1.5, (1280, 720)),
        ((360, 200), 1, (320, 180)),
    ],
)
def test_the_window_opens_at_a_whole_multiple_that_fits(screen, density, points):
    assert first_window_size((320, 180), screen, density, pixel_art=True) == points

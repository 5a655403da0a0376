import numpy as np
import pytest
from helpers import pixels

from engine.app.timestep import FixedTimestep
from engine.render import context
from engine.render.textures import Target
from engine.render.view import Letterbox

RED, GREEN = 0, 1
ROOT = 'size="200 40"'


def centre_of(picture, channel):
    """The x of the centroid of one colour channel."""
    weights = picture[..., channel].sum(axis=0)
    return (weights * (np.arange(len(weights)) + 0.5)).sum() / weights.sum()


def frames(game, hertz, count):
    pacer = FixedTimestep()
    for frame in range(1, count + 1):
        game.step(pacer.advance(1 / hertz, 60))
        yield frame / hertz, pixels(game, progress=pacer.progress)


@pytest.mark.parametrize("hertz", [75, 144, 165])
@pytest.mark.parametrize("camera", ['<camera follow="hero"/>', ""])
def test_a_followed_entity_is_steady_and_the_world_glides_at_any_frame_rate(load, hertz, camera):
    game = load(
        f"""<entity name="hero" vx="137"><shape box="6 6" fill="red"/>{"" if camera else "<camera/>"}
        </entity><entity x="60" y="12"><shape box="6 6" fill="lime"/></entity><entity>{camera}</entity>""",
        root=ROOT,
    )
    for time, picture in frames(game, hertz, 60):
        assert centre_of(picture, RED) == pytest.approx(100, abs=0.01)
        shown = max(time - 1 / 60, 0)  # the picture is always one tick behind
        assert centre_of(picture, GREEN) == pytest.approx(160 - 137 * shown, abs=0.02)


@pytest.mark.parametrize("hertz", [75, 144, 165])
def test_a_screen_wrap_leaves_no_streak_for_an_entity_or_its_child(load, hertz):
    game = load(
        """<entity x="170" y="10" vx="240"><shape box="4 4" fill="red"/>
        <entity y="20"><shape box="4 4" fill="lime"/></entity>
        <on event="tick" if="self.x gt 185"><set name="self.x" to="10"/></on></entity>""",
        root=ROOT,
    )
    seen = [centre_of(p, c) for _, p in frames(game, hertz, hertz // 5) for c in (RED, GREEN)]
    assert all(x >= 169.9 or 9.9 <= x < 45 for x in seen)
    assert min(seen) < 15


def test_zoom_parallax_screen_layers_and_the_mouse(load):
    game = load(
        """<entity x="130" y="20"><camera zoom="2"/></entity>
        <entity x="140" y="20"><shape box="4 4" fill="red"/></entity>
        <entity x="100" y="20" layer="far"><shape box="4 4" fill="lime"/></entity>
        <entity x="10" y="20" layer="hud"><shape box="4 4" fill="blue"/></entity>
        <on event="start"><point x="120" y="30"/></on>""",
        '<layer name="far" parallax="0.5"/>',
        root=ROOT,
    )
    picture = pixels(game)
    assert [centre_of(picture, channel) for channel in range(3)] == [120, 70, 10]
    assert (picture.sum(axis=(0, 1)) / 255).tolist() == [64, 64, 16]
    assert game.eval("[mouse_x(), mouse_y(), mouse_x('screen')]") == [140, 25, 120]


def test_the_camera_stays_where_what_it_followed_was_destroyed(load):
    game = load(
        """<entity name="hero" vx="60"/><entity><camera follow="hero"/></entity>
        <entity><shape box="4 4"/></entity>""",
        root=ROOT,
    )
    game.step(30)
    game.destroy(game["hero"])
    game.step(30)
    assert centre_of(pixels(game), RED) == pytest.approx(70)


@pytest.mark.parametrize(
    ("window", "box"),
    [
        ((200, 100), (0, 0, 200, 100)),
        ((250, 125), (0, 0, 250, 125)),
        ((400, 200), (0, 0, 400, 200)),
        ((500, 200), (50, 0, 400, 200)),
        ((250, 326), (0, 100, 250, 125)),
    ],
)
def test_the_whole_picture_is_sharp_between_black_bars_and_clicks_land(load, window, box):
    game = load(
        '<entity x="160" y="20"><shape box="80 40" fill="red"/></entity>',
        root='size="200 100" background="blue"',
    )
    left, top, width, height = letterbox = Letterbox.fit(game.size, window)
    assert letterbox == box
    screen = Target(context.current(), window).framebuffer
    screen.clear(1, 1, 1, 1)
    game.draw(pixels=(width, height))
    game.renderer.present(screen, window)
    expected = np.zeros((window[1], window[0], 3))
    expected[top : top + height, left : left + width] = 0, 0, 255
    expected[top : top + height * 2 // 5, left + width * 3 // 5 : left + width] = 255, 0, 0
    shown = np.frombuffer(screen.read((0, 0, *window)), np.uint8).reshape(expected.shape)[::-1]
    assert (shown == expected).all()
    assert letterbox.to_view(left + width * 0.6, top + height * 0.4, game.size) == (120, 40)


def hero_with_camera(load, camera, attributes='vx="120"', root=ROOT):
    return load(
        f'<entity name="hero" {attributes}><shape box="4 4" fill="red"/><camera {camera}/></entity>',
        root=root,
    )


@pytest.mark.parametrize("hertz", [75, 144, 165])
@pytest.mark.parametrize("rate", [30, 60])
def test_smoothing_trails_by_the_same_steady_distance_at_any_rate(load, hertz, rate):
    game = hero_with_camera(load, 'smoothing="0.25"', root=f'{ROOT} rate="{rate}"')
    game.step(rate * 4)
    assert [centre_of(p, RED) for _, p in frames(game, hertz, 12)] == pytest.approx(
        [130] * 12, abs=0.02
    )


def test_a_dead_zone_and_bounds(load):
    game = hero_with_camera(load, 'dead_zone="40 10" bounds="-100 -99 200 99"')
    seen = [game.step(ticks) or centre_of(pixels(game), RED) for ticks in (5, 25, 50)]
    assert seen == pytest.approx([110, 120, 160])


def test_a_shake_dies_away(load):
    game = hero_with_camera(load, 'shake="10"', "")
    offsets = [game.step() or abs(centre_of(pixels(game), RED) - 100) for _ in range(60)]
    assert 3 < max(offsets) < 10
    assert offsets[-1] == 0


def test_the_view_turns_with_its_entity_and_so_does_the_mouse(load):
    game = load(
        """<entity angle="90"><camera rotate="true"/></entity><on event="start"><point x="130" y="20"/></on>
        <entity y="30"><shape box="4 4" fill="red"/></entity>""",
        root=ROOT,
    )
    assert centre_of(pixels(game), RED) == pytest.approx(130)
    assert game.eval("[mouse_x(), mouse_y()]") == pytest.approx([0, 30])


@pytest.mark.parametrize("view", ["flat", "topdown"])
@pytest.mark.parametrize("trailing", ["", 'smoothing="0.2"', 'dead_zone="40 40"'])
@pytest.mark.parametrize(
    ("attributes", "fields"),
    [("", 'shake="30"'), ('spin="1500"', 'rotate="true"'), ('angle="30" vx="-300"', 'rotate="true" shake="30" zoom="0.7"')],
)  # fmt: skip
def test_nothing_outside_the_bounds_shows(load, view, trailing, attributes, fields):
    game = load(
        f"""<entity x="500" y="500"><shape box="1002 1002" fill="blue"/></entity>
        <entity name="eye" x="20" y="980" {attributes}><camera bounds="0 0 1000 1000" {fields} {trailing}/></entity>""",
        root='size="200 100" background="red"',
        settings=f'view="{view}"',
    )
    for _ in range(6):
        game.step()
        game["eye"].camera.zoom *= 0.95
        assert max(pixels(game, progress=progress)[..., 0].max() for progress in (0, 0.5, 1)) < 128


def test_a_turned_camera_goes_as_near_to_its_bounds_as_it_can(load):
    camera = '<camera bounds="0 0 1000 1000" rotate="true"/>'
    game = load(f'<entity name="eye" y="500" angle="90">{camera}</entity>', root='size="200 100"')
    assert game.eval("[screen_x(eye), screen_y(eye)]") == pytest.approx([100, 100])

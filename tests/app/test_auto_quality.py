import itertools

import numpy as np
import pytest
from helpers import ROOT, pixels

import engine
from engine.app.auto_quality import LEVELS, AutoQuality, FrameTime
from engine.render.passes import Detail

_COSTS = {"high": 2.0, "medium": 1.3, "low": 1.0}


def levels_on(renderer, drawing, ticking=0.002, seconds=120):
    """Plays on a model of a machine with a 60 Hz display. `drawing` is the time at `low`."""
    auto, now, levels = AutoQuality.for_hardware(renderer), 0, []
    while now < seconds:
        cost = drawing(now, auto.detail) if callable(drawing) else drawing
        cost *= _COSTS[auto.detail.quality] * auto.detail.resolution**2
        interval = max(ticking + cost, 1 / 60)
        auto.add(FrameTime(interval, ticking + cost, cost))
        now += interval
        levels.append(auto.detail)
    return [level for level, _ in itertools.groupby(levels)]


def test_a_good_card_keeps_the_best_picture_through_hitches():
    assert levels_on("GeForce", lambda now, _: 0.2 if now % 2 < 0.02 else 0.001) == [Detail("high")]


def test_resolution_is_lowered_last_and_only_to_keep_thirty_frames():
    assert levels_on("Intel HD", 0.025) == list(LEVELS[:3])
    assert levels_on("llvmpipe (LLVM 15)", 0.1) == list(LEVELS[2:6])
    assert levels_on("llvmpipe (LLVM 15)", 1.0)[-1] == Detail("low", 0.4)


def test_a_slow_simulation_does_not_spoil_the_picture():
    assert levels_on("GeForce", 0.002, ticking=0.05) == [Detail("high")]


def test_it_rises_again_when_the_load_passes():
    levels = levels_on("llvmpipe", lambda now, _: 0.1 if now < 10 else 0.002)
    assert min(level.resolution for level in levels) == 0.5 and levels[-1] == Detail("high")


def test_it_does_not_flicker_when_the_next_level_is_dearer_than_it_guesses():
    levels = levels_on("llvmpipe", lambda _, d: 0.002 if d.quality == "low" else 0.03, seconds=600)
    assert len(levels) <= 9 and levels[-1] == Detail("low")


def frame(game, detail):
    game.auto_detail = detail
    game.draw()
    return np.asarray(game.renderer.image()).astype(int)


@pytest.mark.parametrize("name", ["masks", "lights", "normal_maps", "effects", "views", "lines"])
def test_a_smaller_world_is_the_same_picture_blurred(name):
    game = engine.load(ROOT / f"games/examples/{name}.xml")
    game.step(20)
    before, still = game.state_hash(), pixels(game)
    full, small = frame(game, Detail("low")), frame(game, Detail("low", 0.4))
    difference = (full - small).reshape(-1, 20, 48, 20, 3).mean(axis=(1, 3))
    assert abs(difference).max() < 50 and abs(difference).mean() < 1.5 and (full != small).any()
    assert game.state_hash() == before and abs(pixels(game) - still).max() <= 1


def test_the_hud_stays_sharp_with_its_masks(load):
    game = load(
        """<entity x="100" y="150"><shape circle="30"/><mask circle="20"/></entity>
        <entity layer="hud" x="100" y="40"><text value="Sharp"/></entity>
        <entity layer="hud" x="200" y="40"><shape circle="30"/><mask box="31 21"/></entity>""",
        root='size="300 200"',
    )
    full, small = frame(game, Detail("low")), frame(game, Detail("low", 0.25))
    assert np.array_equal(full[:100], small[:100]) and full[:100].max() == 255
    assert small[150, 100].min() == 255 and small[150, 127].max() < 60


def test_a_small_world_is_whole_in_a_window_under_an_overlay_and_in_a_transition(load):
    game = load(
        """<entity x="100" y="150"><shape circle="30"/></entity>
        <entity layer="hud" x="100" y="40"><shape box="40 20" fill="red"/></entity>
        <on event="timer" after="0.5"><goto scene="menu" transition="fade" seconds="9"/></on>""",
        '<scene name="menu" background="none"/>',
        'size="300 200" background="black"',
    )
    small = Detail("low", 0.5)
    expected = frame(game, small)
    game.draw()
    window = game.renderer.context.simple_framebuffer((400, 200))
    game.renderer.present(window, (400, 200))
    shown = np.frombuffer(window.read(viewport=(50, 0, 300, 200)), np.uint8)
    assert np.array_equal(shown.reshape(200, 300, 3)[::-1], expected)
    game.push("menu")
    game.step()
    assert frame(game, small)[40, 100].tolist() == [255, 0, 0]
    game.reset()
    game.draw()
    game.step(32)
    fading = frame(game, small)
    assert game.scene == "menu" and fading[40, 100, 0] > 240 and fading[150, 100].min() > 240

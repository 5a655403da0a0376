import json

import numpy as np
import pytest
from helpers import LOG, note, pixels
from PIL import Image

import engine
from engine import file_cache

ROOT = 'size="32 32"'
GRID = 'image="strip.png" grid="8 8"'


@pytest.fixture(autouse=True)
def strip(write):
    """Six frames of 8 by 8 in two rows, whose red is 40 times their number."""
    reds = np.kron(np.arange(6).reshape(2, 3) * 40, np.ones((8, 8)))
    Image.fromarray(np.uint8(np.dstack([reds, reds * 0 + 255, reds * 0]))).save("strip.png")


def sprite_entity(content, sprite=GRID):
    return f'<entity name="it" x="16" y="16"><sprite {sprite}/>{content}</entity>'


def frame_on_screen(game):
    red, green, _ = pixels(game)[16, 16]
    assert green == 255 and red % 40 == 0
    return red // 40


def frames_played(game, count, ticks=6):
    """The frame on screen at the start of each of `count` intervals of `ticks`."""
    return [(frame_on_screen(game), game.step(ticks))[0] for _ in range(count)]


def aseprite(layout, tags=(), durations=(100,) * 6):
    frames = [
        {
            "filename": f"f {n}.ase",
            "frame": {"x": n % 3 * 8, "y": n // 3 * 8, "w": 8, "h": 8},
            "duration": ms,
        }
        for n, ms in enumerate(durations)
    ]
    listed = frames if layout == "array" else {frame.pop("filename"): frame for frame in frames}
    return json.dumps({"frames": listed, "meta": {"image": "strip.png", "frameTags": tags}})


def test_a_grid_shows_any_frame_and_gives_a_collider_its_size(load):
    game = load(sprite_entity("<collider/>", f'{GRID} frame="4"'), root=ROOT)
    assert frame_on_screen(game) == 4 and (pixels(game)[..., 1] > 0).sum() == 64
    game["it"].sprite.frame = 2
    assert frame_on_screen(game) == 2 and game.eval("solid(19, 16) and not solid(21, 16)")


@pytest.mark.parametrize(
    ("animation", "expected"),
    [
        ("<animation/>", [0, 1, 2, 3, 4, 5, 0, 1]),
        ('<animation fps="5" speed="4" time="0.2"/>', [1, 3, 5, 1, 3, 5, 1, 3]),
        ('<animation clip="a"><clip name="a" frames="5 - 3, 0"/></animation>', [5, 4, 3, 0] * 2),
        (
            '<animation clip="a"><clip name="a" frames="1-3" pingpong="true"/></animation>',
            [1, 2, 3, 2] * 2,
        ),
        (
            '<animation clip="a"><clip name="a" frames="1 2" fps="5" loop="false"/></animation>',
            [1, 1] + [2] * 6,
        ),
        (
            '<animation clip="a"><clip name="a" frames="1 2" next="b"/><clip name="b" frames="4 5"/></animation>',
            [1, 2] + [4, 5] * 3,
        ),
    ],
)
def test_clips(load, animation, expected):
    assert frames_played(load(sprite_entity(animation), root=ROOT), 8) == expected


@pytest.mark.parametrize("layout", ["array", "hash"])
@pytest.mark.parametrize(
    ("tag", "expected"),
    [
        ({"direction": "forward"}, [1, 2, 2, 3, 1, 2, 2, 3]),
        ({"direction": "reverse"}, [3, 2, 2, 1, 3, 2, 2, 1]),
        ({"direction": "pingpong"}, [1, 2, 2, 3, 2, 2, 1, 2]),
        ({"direction": "pingpong_reverse"}, [3, 2, 2, 1, 2, 2, 3, 2]),
        ({"direction": "forward", "repeat": "1"}, [1, 2, 2, 3, 3, 3, 3, 3]),
        ({"direction": "pingpong", "repeat": "2"}, [1, 2, 2, 3, 2, 2, 1, 1]),
    ],
)
def test_aseprites_tags_directions_and_times(load, write, layout, tag, expected):
    text = aseprite(
        layout, [{"name": "Walk on", "from": 1, "to": 3, **tag}], [30, 100, 200, 100, 70, 70]
    )
    write(text.encode("utf-8-sig"), "s.json")
    assert (
        frames_played(
            load(sprite_entity('<animation clip="Walk on"/>', 'sheet="s.json"'), root=ROOT), 8
        )
        == expected
    )


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("suffix", ["json", "xml"])
def test_a_trimmed_and_turned_frame_lies_where_it_did_before(load, write, suffix, turned):
    whole = np.zeros((12, 16, 3), np.uint8)
    whole[2:6, 9:15] = np.random.default_rng(0).integers(1, 255, (4, 6, 3))
    Image.fromarray(whole).save("whole.png")
    Image.fromarray(np.rot90(whole[2:6, 9:15], -turned)).save("s.png")
    frame = {"frame": {"x": 0, "y": 0, "w": 6, "h": 4}, "rotated": turned}
    frame |= {"spriteSourceSize": {"x": 9, "y": 2}, "sourceSize": {"w": 16, "h": 12}}
    write(json.dumps({"frames": {"a.png": frame}}), "s.json")
    write(
        f"""<TextureAtlas imagePath="s.png"><SubTexture name="a.png" x="0" y="0" width="{6 - 2 * turned}"
        height="{4 + 2 * turned}" frameX="-9" frameY="-2" frameWidth="16" frameHeight="12"
        rotated="{str(turned).lower()}"/></TextureAtlas>""",
        "s.xml",
    )
    for extra in ("", 'flip_y="true" size="32 24" smooth="false"'):
        sprites = (f'sheet="s.{suffix}" frame="a" {extra}', f'image="whole.png" {extra}')
        assert np.array_equal(
            *(pixels(load(sprite_entity("", sprite), root=ROOT)) for sprite in sprites)
        )


def test_numbered_names_in_an_atlas_make_clips_and_its_image_can_be_replaced(load, write, mistakes):
    entries = (
        f'<SubTexture name="{name}.png" x="{x}" y="8" width="8" height="8"/>'
        for name, x in [("run10", 0), ("run2", 8), ("hat", 16)]
    )
    write(f'<TextureAtlas imagePath="lost.png">{"".join(entries)}</TextureAtlas>', "s.xml")
    assert "There is no file 'lost.png'" in mistakes(sprite_entity("", 'sheet="s.xml"'))[0]
    sprite = 'sheet="s.xml" image="strip.png"'
    assert frames_played(load(sprite_entity('<animation clip="run"/>', sprite), root=ROOT), 3) == [
        4,
        3,
        4,
    ]
    assert frame_on_screen(load(sprite_entity("", sprite + ' frame="hat.png"'), root=ROOT)) == 5


CLIPS = '<animation><clip name="idle" frames="0 1"/><clip name="hit" frames="3-5" loop="false"/></animation>'


def test_a_state_chooses_its_clip_and_the_end_is_an_event(load):
    states = f"""<state name="idle"/><on event="clip_end">{note("[event.clip, tick]")}</on>
        <state name="hit"><on event="clip_end"><become state="idle"/></on></state>"""
    game = load(sprite_entity(CLIPS + states), LOG, ROOT)
    assert frames_played(game, 3) == [0, 1, 0]
    game["it"].state = "hit"
    game.step()
    assert frames_played(game, 4) == [3, 4, 5, 0]
    assert game.eval("game.log") == [["idle", 12], ["hit", 37]]


def test_a_rule_that_keeps_setting_a_clip_does_not_restart_it_and_drawing_changes_nothing(load):
    scene = sprite_entity(
        CLIPS
        + """<on event="tick" if="tick gt 8"><set name="self.animation.clip" to="'hit'"/></on>"""
    )
    game, undrawn = load(scene, root=ROOT), load(scene, root=ROOT)
    game.step(9)
    assert frames_played(game, 5) == [3, 4, 5, 5, 5]
    undrawn.step(39)
    assert game.state_hash() == undrawn.state_hash() and game.eval("frame_of(it)") == 5
    game["it"].animation.clip = "idle"
    assert frame_on_screen(game) == 0


def test_an_entity_overrides_one_clip_of_its_template_and_keeps_the_others(load):
    top = f'<template name="t" x="16" y="16"><sprite {GRID}/>{CLIPS}</template>'
    scene = (
        '<entity extends="t"><animation clip="hit"><clip name="hit" fps="20"/></animation></entity>'
    )
    assert frames_played(load(scene, top, ROOT), 3) == [3, 5, 5]


def test_a_crowd_is_one_draw_call_whose_list_is_kept_as_it_plays(load):
    game = load(
        f"""<repeat count="40" as="i"><entity x="{{i * 8 + 4}}" y="4"><sprite {GRID}/>
        <animation time="{{i % 6 / 10}}"/></entity></repeat>""",
        root='size="320 8"',
    )
    game.draw()
    calls = game.renderer.draw_lists[0].calls
    game.step(12)
    assert (pixels(game)[4, 4::8, 0] // 40).tolist() == [(i + 2) % 6 for i in range(40)]
    assert game.renderer.draw_lists[0].calls is calls and len(calls) == 1


def test_zoomed_out_frames_keep_their_own_colour_and_masks_clip_them(load):
    game = load(sprite_entity('<animation time="0.4"/><mask box="4 90"/>'), root=ROOT)
    assert (pixels(game)[..., 1] > 0).sum() == 32
    game["it"].mask.box, game["it"].scale = (90, 90), 0.25
    assert frame_on_screen(game) == 4


@pytest.mark.parametrize(
    ("content", "sprite", "message"),
    [
        (
            '<animation clip="idel"><clip name="idle" frames="0"/></animation>',
            GRID,
            "Did you mean 'idle'",
        ),
        (
            '<animation>\n<clip name="a" frames="4-6"/></animation>',
            GRID,
            "game.xml:2: 'strip.png' has the frames 0 to 5",
        ),
        ('<animation><clip name="a"/></animation>', GRID, "needs 'frames'"),
        ('<animation><clip name="a" frames="1" next="b"/></animation>', GRID, "no clip 'b'"),
        ('<animation><clip name="a" frames="1" fsp="2"/></animation>', GRID, "Did you mean 'fps'"),
        ("<animation/>", 'image="strip.png"', "needs a 'grid' or a 'sheet'"),
        ('<clip name="a"/>', GRID, "It goes inside <animation>"),
        ("", 'image="strip.png" grid="30 8"', "the size of one frame"),
        ("", f'{GRID} frame="6"', "no frame 6"),
        ("", 'sheet="strip.png"', "is not Aseprite's"),
        ("", 'sheet="game.xml"', "A sheet is"),
    ],
)
def test_mistakes(mistakes, content, sprite, message):
    assert message in mistakes(sprite_entity(content, sprite))[0]


@pytest.mark.parametrize(
    "text",
    [
        "[]",
        '{"frames": [1]}',
        '{"frames": {"a": {}}}',
        aseprite("hash", durations=[0]),
        aseprite("hash", [{"name": "a", "from": 0, "to": 9}]),
    ],
)
def test_a_damaged_sheet_is_named(mistakes, write, text):
    write(text, "s.json")
    assert "'s.json'" in mistakes(sprite_entity("", 'sheet="s.json"'))[0]


def test_a_file_is_read_once_and_freed_with_the_last_scene_that_needs_it(load, write, monkeypatch):
    for name in ("shot", "both", "end"):
        Image.new("RGB", (1500, 1500), "red").save(f"{name}.png")
    write(aseprite("hash"), "s.json")
    opened, real = [], Image.open
    monkeypatch.setattr(
        Image, "open", lambda path, **extra: opened.append(path.name) or real(path, **extra)
    )
    both = '<entity><sprite image="both.png"/></entity>'
    game = load(
        sprite_entity("", 'sheet="s.json"')
        + both * 2
        + '<on event="timer" after="1"><spawn><sprite image="shot.png"/></spawn></on>',
        f'<scene name="last">{both}<entity><sprite image="end.png"/></entity></scene>',
        ROOT,
    )

    def cached():
        return {
            path.name
            for path in file_cache.cached_files()
            if path.parent == game.program.path.absolute().parent
        }

    for _ in range(2):
        game.step(61)
        game.draw()
        game.goto("main")
    assert cached() == {"s.json", "strip.png", "both.png", "shot.png"}
    assert sorted(opened) == ["both.png", "end.png", "shot.png", "strip.png"]
    game.goto("last")
    game.step()
    game.draw()
    assert cached() == {"both.png", "end.png"} and len(game.renderer.atlas.pages) == 2
    other = engine.load("game.xml")
    assert (
        cached() == {"s.json", "strip.png", "both.png", "shot.png", "end.png"}
        and other.scene == "main"
    )


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "s.xml",
            '<TextureAtlas imagePath="C:\\art\\strip.png"><sprite n="go (1).png" x="8" y="0" w="8" h="8"/></TextureAtlas>',
        ),
        (
            "s.json",
            '{"textures": [{"image": "/art/strip.png", "frames": [{"filename": "go_1", "frame": {"x": 8, "y": 0, "w": 8, "h": 8}}]}]}',
        ),
    ],
)
def test_texturepackers_other_formats(load, write, name, text):
    assert (
        frame_on_screen(
            load(sprite_entity('<animation clip="go"/>', f'sheet="{write(text, name)}"'), root=ROOT)
        )
        == 1
    )


def test_a_clip_ends_when_a_higher_fps_carries_it_past_its_end(load):
    game = load(
        sprite_entity(
            CLIPS.replace("<animation>", '<animation clip="hit">')
            + f'<on event="clip_end">{note("tick")}</on>'
        ),
        LOG,
    )
    game.step(10)
    game["it"].animation.fps = 100
    game.step(10)
    assert game.eval("game.log") == [11]


def test_a_clip_with_no_name_is_a_mistake(write, mistakes):
    Image.new("RGB", (16, 8)).save("two.png")
    parts = '<sprite image="two.png" grid="8 8"/><animation><clip frames="0 1"/></animation>'
    assert mistakes(f"<entity>{parts}</entity>") == ["game.xml:1: <clip> needs 'name'."]


def test_the_clip_of_a_state_shows_as_soon_as_python_spawns_the_entity_or_sets_the_state(load):
    top = f'<template name="hurt" x="16" y="16"><sprite {GRID}/>{CLIPS}<state name="hit"/><state name="idle"/></template>'
    game = load("", top, ROOT)
    entity = game.spawn("hurt")
    assert frame_on_screen(game) == 3
    entity.state = "idle"
    assert frame_on_screen(game) == 0


def test_an_atlas_that_names_a_missing_image_takes_the_png_of_its_own_name(load, write, mistakes):
    atlas = '<TextureAtlas imagePath="strips.png"><SubTexture name="a" x="8" y="0" width="8" height="8"/></TextureAtlas>'
    write(atlas, "strip.xml"), write(atlas, "other.xml")
    assert frame_on_screen(load(sprite_entity("", 'sheet="strip.xml"'), root=ROOT)) == 1
    (message,) = mistakes(sprite_entity("", 'sheet="other.xml"'))
    assert "no file 'strips.png' or 'other.png'" in message and "strip.png" not in message

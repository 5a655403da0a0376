import numpy as np
import pytest
from helpers import LOG, note, pixels
from PIL import Image

import engine
from engine.features.graphics.render_textures import PaintedTextures

ROOT = 'size="120 100" background="#204"'
FLOOR = '<entity name="floor" x="60" y="50"><render_texture size="120 100"/></entity>'
DOT = '<template name="dot"><shape box="10 10" fill="red"/></template>'
RED, BACK = [255, 0, 0], [34, 0, 68]
SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="40" height="30">
<linearGradient id="g"><stop stop-color="red"/><stop offset="1" stop-color="gold"/></linearGradient>
<filter id="f"><feGaussianBlur stdDeviation="1"/></filter>
<path d="M2 2h30v20H2z" fill="url(#g)" stroke="white" stroke-width="2"/>
<circle cx="28" cy="20" r="7" fill="cyan" opacity="0.6"/>
<circle cx="10" cy="20" r="6" fill="lime" filter="url(#f)"/></svg>"""
LOOKS = {
    "shape": '<shape box="40 24" corner="6" fill="orange" stroke="cyan" stroke_width="4"/>',
    "gradient": '<shape circle="22" gradient="radial-gradient(white, #ff000000)" opacity="0.7"/>',
    "sprite": '<sprite image="a.png" grid="16 16" frame="1" size="32 48" anchor="0.3 0.5" tint="#ffc"/>',
    "silhouette": '<sprite image="a.png" silhouette="#ffffff80" flip_y="true"/>',
    "panel": '<sprite image="a.png" border="4" size="50 40"/>',
    "text": '<text value="Hi 5" size="30" fill="gold"/>',
    "styled text": '<text value="H[color=red]i[/color] 57" shown="4" size="30" stroke="blue" stroke_width="2" shadow="#0008"/>',
    "drawing": '<drawing file="a.svg" size="60 45"/>',
    "line": '<line points="-20 -10, 0 15, 25 -5" width="6" color="lime"/>',
    "additive": '<shape circle="20" fill="#480" blend="add"/>',
    "children": """<shape circle="15"/><entity x="14" z="-1" angle="30"><shape box="20 20" fill="red"/></entity>
        <entity visible="false"><shape circle="40"/></entity>""",
}


@pytest.fixture(autouse=True)
def art(write):
    write(SVG, "a.svg")
    y, x = np.mgrid[:16, :32]
    Image.fromarray(np.dstack([x * 8, y * 16, x * 0 + 128]).astype(np.uint8)).save("a.png")


@pytest.mark.parametrize("name", LOOKS)
@pytest.mark.parametrize("pose", ["", 'angle="25" scale="1.4142" flip_x="true"'])
def test_a_stamp_looks_as_its_entity_does(load, name, pose):
    game = load(f'{FLOOR}<entity name="it" x="55" y="48" {pose}>{LOOKS[name]}</entity>', root=ROOT)
    drawn, it = pixels(game), game["it"]
    game.actions.paint(into="floor", target=it)
    game.destroy(it)
    ink = abs(drawn - BACK).sum()
    assert ink > 20_000
    assert abs(pixels(game) - drawn).sum() < ink * (0.2 if "text" in name else 0.06)


@pytest.mark.parametrize(
    "look",
    [
        '<sprite image="a.png" region="0 0 15 9"/>',
        '<text value="Hi 5" size="10"/>',
        '<shape box="8 6"/>',
    ],
)
def test_pixel_art_is_painted_exactly(load, look):
    game = load(
        f'{FLOOR}<entity name="it" x="55.3" y="47.8">{look}</entity>',
        root=f'{ROOT} pixel_art="true"',
    )
    drawn = pixels(game)
    game.actions.paint(into="floor", target="it")
    game.destroy(game["it"])
    assert (pixels(game) == drawn).all()


def test_a_template_is_painted_where_self_is_and_its_rules_do_not_run(load):
    game = load(
        FLOOR.replace('y="50"', 'y="50" angle="90" scale="2"')
        + '<entity x="20" y="30"><on event="start"><paint into="floor" template="mark"/></on></entity>',
        f"""{LOG}{DOT}<template name="mark" extends="dot"><collider/><on event="start">{note(1)}</on>
        <on event="destroy">{note(2)}</on><on event="timer" after="0.02">{note(3)}</on></template>""",
        ROOT,
    )
    game.step(5)
    assert pixels(game)[30, [10, 20, 30]].tolist() == [BACK, RED, BACK]
    assert game.vars.log == [] and game.functions.count("mark") == 0


def test_erasing_and_wiping(load):
    game = load(FLOOR, DOT, ROOT)
    game.actions.paint(into="floor", template="dot", x=50, y=50, scale=4)
    game.actions.paint(into="floor", template="dot", x=50, y=50, blend="erase")
    assert pixels(game)[50, [40, 50]].tolist() == [RED, BACK]
    for _ in range(90):  # faint strokes leave no ghost
        game.actions.paint(
            into="floor", template="dot", x=38, y=50, blend="erase", tint="#ffffff10"
        )
    assert pixels(game)[50, [38, 62]].tolist() == [BACK, RED]
    game.actions.wipe(target="floor")
    assert (pixels(game) == BACK).all()


PAINTER = """<entity><on event="tick"><paint into="floor" template="dot" x="{random(0, 120)}"
    y="{random(0, 100)}" angle="{random(0, 90)}" tint="#ffffff40"/></on></entity>"""


def test_paint_needs_no_frames_and_survives_snapshots_saves_and_resizing(load):
    game, watched = (load(FLOOR + PAINTER, DOT, ROOT, seed=3) for _ in range(2))
    game.step(30)
    snapshot = game.snapshot()
    game.save("slot.save")
    game.step(30)
    for tick in range(12):
        watched.step(5)
        watched.screenshot(scale=1 + tick % 3)
    expected, state = pixels(watched), game.state_hash()
    assert expected.std(axis=(0, 1)).max() > 20 and (pixels(game) == expected).all()
    game.restore(snapshot)
    game.step(30)
    assert (pixels(game) == expected).all() and game.state_hash() == state
    edited = load(FLOOR.replace("120 100", "140 120") + PAINTER, DOT.replace("red", "blue"), ROOT)
    edited.restore("slot.save")
    game.restore(snapshot)
    assert (pixels(edited) == pixels(game)).all()


def test_paint_goes_with_its_entity(load):
    game = load(FLOOR, DOT, ROOT)
    game.actions.paint(into="floor", template="dot", x=50, y=50)
    assert pixels(game)[50, 50].tolist() == RED
    game.goto("main")
    game.step()
    assert (pixels(game) == BACK).all()
    assert not game.scene_instance.resource(PaintedTextures).state
    assert len(game.renderer.atlas.texture_pages) == 1


def test_painting_needs_a_render_texture(load):
    game = load('<entity name="it"><on event="tick"><paint into="it"/></on></entity>')
    with pytest.raises(engine.GameError, match=r"(?s)game.xml:1.*'it' has no <render_texture>"):
        game.step()


@pytest.mark.parametrize("keep", ["true", "false"])
@pytest.mark.parametrize("travels", [True, False])
def test_paint_stays_in_a_kept_room_and_travels_with_its_entity(load, keep, travels):
    game = load(FLOOR, DOT + '<scene name="cave"/>', ROOT, f'keep="{keep}"')
    game.actions.paint(into="floor", template="dot", x=50, y=50)
    pixels(game)
    game.actions.goto(scene="cave", **({"with_": "floor"} if travels else {}))
    game.step()
    game.restore(game.snapshot())
    assert pixels(game)[50, 50].tolist() == (RED if travels else BACK)
    if not travels:
        game.goto("main")
        game.step()
        assert pixels(game)[50, 50].tolist() == (RED if keep == "true" else BACK)

"""A plugin's component as a drawable, and passes between layers."""

from pathlib import Path

import numpy as np
import pytest
import shapely
from helpers import pixels
from PIL import Image

import engine
from engine.devtools.live_editing import LiveEditor

SMALL = 'size="100 100" background="black"'
PLUGIN = '<plugin file="art.py"/>'
RED, GREEN, BLUE, WHITE, BLACK = [255, 0, 0], [0, 255, 0], [0, 0, 255], [255] * 3, [0] * 3
SQUARE = "[[(-20, -20), (20, -20)], [(-20, 20), (20, 20)]]"
WHITE_SQUARES = [
    f"canvas.mesh({SQUARE})",
    "canvas.line([(-20, 0), (20, 0)], width=40, cap='butt')",
    "canvas.image(np.ones((40, 40)))",
    "canvas.shape([(-20, -20), (20, -20), (20, 20), (-20, 20)])",
]
BOX = '<shape box="40 40"/>'
SOURCE = """import engine, esper, numpy as np
from PIL import Image
@engine.component
class Art(engine.Drawable):
    n: float = 0
    cells: np.ndarray = np.zeros((2, 2, 3), np.uint8)
    items: list = ()
    file: engine.ImageFile | None = None
    other: engine.Entity | None = None
    upright: bool = False
    calls = []
    def draw(self, canvas):
        self.calls.append(1)
"""
FIRST_LINE = SOURCE.count("\n") + 1


@pytest.fixture
def art(write, load):
    """Loads a game whose <art> runs these lines. `{}` in `scene` is the entity `e`."""

    def art(*lines, scene="{}", content="<art/>", attributes="", top="", more="", **options):
        write(SOURCE + "".join(f"        {line}\n" for line in lines) + more, "art.py")
        entity = f'<entity name="e" x="50" y="50" {attributes}>{content}</entity>'
        return load(scene.replace("{}", entity), PLUGIN + top, SMALL, **options)

    return art


def at(game, x, y, **options):
    return pixels(game, **options)[y, x].tolist()


def is_picked(game, x, y):
    game.point(x, y)
    return game.eval("picked('e')") is not None


SURROUNDINGS = {
    "alone": {},
    "sorted": {
        "scene": '<entity x="30" y="50" z="1"><shape box="20 80" fill="red"/></entity>{}'
        '<entity x="70" y="50" z="-1"><shape box="20 80" fill="blue"/></entity>'
    },
    "camera": {"scene": '{}<entity x="60" y="40"><camera zoom="2"/></entity>'},
    "child": {"scene": '<entity angle="90" x="130" y="-20" scale="1.5">{}</entity>'},
    "lit": {
        "scene": '{}<entity x="40" y="40"><light radius="50" color="orange"/></entity>',
        "settings": 'ambient="#202040"',
    },
    "masked": {"scene": '<entity><mask circle="75"/>{}</entity>'},
    "matte": {"scene": '<entity><mask>{}</mask><shape circle="75" fill="red"/></entity>'},
    "effect": {"scene": "{}<entity><blur/></entity>"},
    "repeated": {"top": '<layer name="tiles" repeat="50 0"/>', "attributes": 'layer="tiles"'},
    "topdown": {
        "scene": '{}<entity x="50" y="50"><camera/></entity>',
        "settings": 'view="topdown" eye_height="100"',
        "attributes": 'elevation="50"',
    },
}


@pytest.mark.parametrize("surroundings", SURROUNDINGS.values(), ids=SURROUNDINGS)
def test_each_part_is_drawn_as_a_shape_is(art, surroundings):
    shape = pixels(art("pass", content=BOX.replace("/", ' opacity="0.6"/'), **surroundings))
    assert shape.max() > 50
    for call in WHITE_SQUARES:
        drawn = pixels(art(call, content='<art opacity="0.6"/>', **surroundings))
        differences = abs(drawn - shape).max(axis=2)
        if "topdown" in surroundings.get("settings", ""):  # which enlarges a shape's soft edge
            differences[:, [9, 10, 89, 90]] = differences[[9, 10, 89, 90]] = 0
        assert (differences > 3).sum() <= 4, call


@pytest.mark.parametrize("upright", ["true", "false"])
def test_a_mesh_lies_or_stands_in_an_isometric_view_and_is_picked_there(art, upright):
    options = {"settings": 'view="isometric"', "attributes": 'elevation="10"'}
    shape = pixels(art("pass", content=BOX.replace("/", f' upright="{upright}"/'), **options))
    game = art(WHITE_SQUARES[0], content=f'<art upright="{upright}"/>', **options)
    drawn = pixels(game)
    assert (abs(drawn - shape) < 230).all()
    for x, y in (50, 40), (33, 23), (74, 40), (50, 58), (50, 70):
        assert is_picked(game, x, y) == drawn[y, x].any()


def test_an_authors_shader_reads_what_is_drawn(art, write):
    write("vec4 effect(vec2 at) { return source(vec2(-at.x, at.y)); }", "mirror.glsl")
    call = "canvas.image([[(255, 0, 0), (0, 255, 0)]], size=(40, 20), smooth=False)"
    game = art(call, content='<art/><shader file="mirror.glsl"/>')
    assert (at(game, 40, 50), at(game, 60, 50)) == (GREEN, RED)


@pytest.mark.parametrize("call", WHITE_SQUARES)
def test_picking_needs_no_picture(art, call):
    game = art(call, attributes='scale="2" angle="45"')
    assert is_picked(game, 50, 1) and is_picked(game, 75, 75) and not is_picked(game, 85, 85)
    assert game._compositor is None


def test_colours_blend_between_the_points_of_a_mesh(art):
    points = "[(-50, -50), (50, -50), (-50, 50)]"
    picture = pixels(art(f"canvas.mesh({points}, [0, 1, 2], color=['red', 'lime', 'blue'])"))
    for x, y in (5, 5), (60, 20), (20, 70):
        green, blue = (x + 0.5) / 100, (y + 0.5) / 100
        assert picture[y, x] == pytest.approx(
            np.array([1 - green - blue, green, blue]) * 255, abs=1
        )
    assert not picture[60, 60].any()


CELLS = "[[(255, 0, 0), (0, 255, 0), (0, 0, 0)], [(0, 0, 255), (255, 255, 255), (0, 0, 0)]]"


@pytest.mark.parametrize(
    "image",
    [
        CELLS,
        f"np.array({CELLS}) / 255",
        f"np.asfortranarray(np.dstack([np.uint8({CELLS}), np.full((2, 3), 255)]))",
        f"Image.fromarray(np.uint8({CELLS}))",
        f"Image.fromarray(np.uint8({CELLS})).convert('P')",
        "self.file",
    ],
)
def test_an_image_comes_from_an_array_or_pillow_or_a_file(art, write, image):
    Image.fromarray(np.uint8(eval(CELLS))).save("cells.png")
    expected = np.array(eval(CELLS)).repeat(20, 0).repeat(20, 1)
    corners = "[(-30, -20), (30, -20), (30, 20), (-30, 20)], [(0, 1, 2), (0, 2, 3)]"
    for call in (
        f"canvas.image({image}, size=(60, 40), smooth=False)",
        f"canvas.mesh({corners}, image={image}, uv=[(0, 0), (1, 0), (1, 1), (0, 1)], smooth=False)",
    ):
        assert (
            pixels(art(call, content='<art file="cells.png"/>'))[30:70, 20:80] == expected
        ).all()


def test_alpha_greys_and_later_calls_on_top(art):
    game = art(
        "canvas.image(np.array([[True, False, True]]), size=(90, 90), smooth=False)",
        "canvas.image(np.uint8([[(255, 0, 0, 128)]]), at=(0, 30), size=(90, 10))",
        "canvas.shape([(0, 0), (45, 0), (45, 45)], fill=(0, 0, 255))",
    )
    assert [at(game, x, 20) for x in (20, 50, 80)] == [WHITE, BLACK, WHITE]
    assert [at(game, x, 80) for x in (20, 50, 90)] == [[255, 127, 127], [128, 0, 0], BLUE]


def test_a_tint_multiplies_without_a_call(art):
    more = "    paint: engine.Color = 'white'\n    tints = ('paint',)\n"
    game = art("canvas.line([(0, 0)], width=20, color='yellow')", more=more)
    assert at(game, 50, 50) == [255, 255, 0]
    game["e"].art.paint = "cyan"
    assert at(game, 50, 50) == GREEN and len(game["e"].art.calls) == 1


def test_many_lines_of_their_own_widths_in_one_call(art):
    lines = "[[(-40, -20), (40, -20)], [(-40, 20), (40, 20)]]"
    picture = pixels(art(f"canvas.line({lines}, width=[[4, 4], [10, 10]], cap='butt')"))
    x, y = np.meshgrid(np.arange(100) + 0.5, np.arange(100) + 0.5)
    area = shapely.box(10, 28, 90, 32) | shapely.box(10, 65, 90, 75)
    assert (picture[..., 0] == shapely.contains_xy(area, x, y) * 255).all()


def test_frames_between_ticks_blend_from_previous(art):
    game = art("canvas.line([(30, 0)], previous=[(-30, 0)], width=8)")
    assert [at(game, x, 50, progress=p) for x, p in ((20, 0), (50, 0.5), (80, 1))] == [WHITE] * 3


@pytest.mark.parametrize(
    ("value", "change"),
    [
        ("self.n", lambda game: setattr(game["e"].art, "n", 1)),
        ("self.n", lambda game: game.set("e.art.n", 1)),
        ("self.cells[0, 0, 0]", lambda game: game["e"].art.cells.fill(1)),
        ("self.cells[0, 0, 0]", lambda game: game.set("e.art.cells[0][0][0]", 1)),
        ("len(self.items)", lambda game: game["e"].art.items.append(1)),
    ],
)
def test_draw_is_called_again_only_when_a_field_changes(art, value, change):
    game = art(f"canvas.image([[float({value})]], size=(9, 9))")
    for _ in range(3):
        game.step()
        game["e"].angle += 10
        assert at(game, 50, 50) == BLACK
    assert len(game["e"].art.calls) == 1
    change(game)
    assert at(game, 50, 50) == at(game, 50, 50) == WHITE and len(game["e"].art.calls) == 2


@pytest.mark.parametrize(
    "source", ["canvas.entity", "canvas.game['e']", "self.other", "self.items[0]"]
)
def test_a_draw_that_reads_an_entity_follows_it(art, source):
    content = '<art other="{self}"/>' if "other" in source else "<art/>"
    game = art(f"canvas.image([[{source}.z]], size=(9, 9))", content=content)
    game["e"].art.items = [game["e"]] * ("items" in source)
    assert at(game, 50, 50) == BLACK
    game["e"].z = 1
    assert at(game, 50, 50) == WHITE


@pytest.mark.parametrize(
    ("value", "setup", "change"),
    [
        ("GRID[0]", "GRID = np.zeros(1)", "GRID[0] = 1"),
        ("level()", "LEVEL = 0.0\ndef level(): return LEVEL", "global LEVEL; LEVEL = 1.0"),
        ("self.shared[0]", "Art.shared = [0.0]", "Art.shared[0] = 1.0"),
        ("notes.LEVEL", "from . import notes", "notes.LEVEL = 1.0"),
        ("float(len(esper.get_component(Tag)))", "class Tag: pass", "esper.create_entity(Tag())"),
    ],
)
def test_a_draw_that_reads_a_global_or_esper_follows_it(art, write, value, setup, change):
    write("LEVEL = 0.0", "notes.py")
    system = "@engine.system\nclass Change(esper.Processor):\n    def process(self, game):"
    game = art(f"canvas.image([[{value}]], size=(9, 9))", more=f"{setup}\n{system} {change}")
    assert at(game, 50, 50) == BLACK
    game.step()
    assert at(game, 50, 50) == WHITE


def test_changing_and_destroying_leak_nothing(art):
    spawn = '<spawn x="50" y="50"><art/><lifetime seconds="0.1"/></spawn>'
    game = art(
        "n = canvas.game.tick % 40 + 1",
        "canvas.image(np.ones((n, 41 - n)))",
        "canvas.line(np.arange(2 * n).reshape(n, 2))",
        "if n % 2: canvas.mesh(np.ones((n, 3, 2)), image=np.ones((n, n, 3)))",
        scene=f'{{}}<on event="tick">{spawn}</on>',
    )
    sizes = []
    for _ in range(4):
        for _ in range(40):
            game.step()
            game.prepare()
        pool, atlas = game.renderer.pool, game.renderer.atlas
        sizes.append((pool, pool.vertices.size, atlas, len(atlas.pages)))
    assert sizes[-2] == sizes[-1] and len(atlas.pages) <= 16 and pool.size < 10_000


def test_a_moving_mesh_leaves_the_draw_list_alone(art):
    game = art(f"canvas.mesh(np.add({SQUARE}, canvas.game.tick))")
    game.draw()
    calls = [each.calls for each in game.renderer.draw_lists]
    game.step(3)
    assert at(game, 71, 71) == WHITE
    assert all(a is b.calls for a, b in zip(calls, game.renderer.draw_lists, strict=True))


PAINT = """@engine.system(needs=Art)
class Paint(esper.Processor):
    def process(self, game):
        for _, art in esper.get_component(Art):
            art.cells += 10
"""
SHOW_CELLS = "canvas.image(self.cells, size=(9, 9))"


def test_an_array_field_is_each_entitys_own_and_is_saved(art):
    scene = '{}<repeat count="2"><entity tags="twin"><art/></entity></repeat>'
    game = art(SHOW_CELLS, more=PAINT, scene=scene)
    game.step(2)
    snapshot = game.snapshot()
    game.save("a.save")
    game.step(3)
    later = game.state_hash()
    for source in (snapshot, "a.save", snapshot):
        game.restore(source)
        assert at(game, 50, 50) == [20] * 3 and game["e"].art.cells.dtype == np.uint8
        game.step(3)
        assert at(game, 50, 50) == [50] * 3 and game.state_hash() == later
    assert [each.art.cells.max() for each in game.all("twin")] == [50, 50]
    game["e"].art.cells[0, 0, 0] = 1
    assert game.state_hash() != later
    game.reset()
    assert not game["e"].art.cells.any()


def test_a_live_edit_keeps_the_array_and_uses_the_new_draw(art, write):
    game = art(SHOW_CELLS, more=PAINT)
    game.step(2)
    game.draw()
    write(f"{SOURCE}        {SHOW_CELLS.replace('cells', 'cells * 2')}\n{PAINT}", "art.py")
    LiveEditor(game).reload([Path("art.py").resolve()])
    assert at(game, 50, 50) == [40] * 3


def test_rules_add_and_remove_a_drawable(art):
    rules = """<on event="timer" after="0.1"><change><art n="1"/></change></on>
        <on event="timer" after="0.2"><change><art remove="true"/></change></on>"""
    game, seen = art(WHITE_SQUARES[2], content=rules), []
    for _ in range(3):
        seen.append(at(game, 50, 50))
        game.step(7)
    assert seen == [BLACK, WHITE, BLACK]


def test_a_covered_scene_draws_with_its_own_entities(art):
    top = '<scene name="menu" background="none"><entity name="e"/></scene>'
    game = art("canvas.image([[canvas.game['e'].x / 50]], size=(9, 9))", top=top)
    game.push("menu")
    game.step()
    assert at(game, 50, 50) == WHITE


@pytest.mark.parametrize(
    ("call", "message"),
    [
        ("line([1, 2, 3, 4])", "'points' has the shape (4,), and needs (n, 2)"),
        ("line([(0, 0), (1,)])", "The rows of 'points' differ in length"),
        ("line([(0, 0), (1, np.nan)])", "points[1, 1] is nan, and must be a finite number"),
        ("line([('a', 'b')])", "'points' must hold numbers, not str"),
        ("line(None)", "'points' must hold numbers, not NoneType"),
        ("line([(0, 0)], width=-1)", "width is -1, and must be from 0"),
        ("line([(0, 0), (1, 1)], width=[1, 2, 3])", "'width' has the shape (3,), and needs (2,)"),
        ("line(np.ones((3, 2, 2)), width=[1, 2])", "an item for each of the 3 lines"),
        ("line([(0, 0)], color='rde')", "'rde' is not a CSS colour"),
        ("line([(0, 0)], color=(255.0, 0, 0))", "from 0 to 1. For 0 to 255, use whole numbers"),
        ("line([(0, 0)], cap='rund')", "Did you mean 'round'?"),
        ("line([(0, 0)], previous=[(0, 0), (1, 1)])", "'previous' has the shape (2, 2)"),
        ("mesh(np.ones((3, 2)))", "A mesh needs 'triangles'"),
        ("mesh(np.ones((3, 2)), [(0, 1, 3)])", "triangles[0, 2] is 3, and must be from 0 to 2"),
        ("mesh(np.ones((3, 2)), [(0, 1, 2.0)])", "must hold whole numbers, not float64"),
        ("mesh(np.ones((4, 2)), [(0, 1, 2, 3)])", "'triangles' has the shape (1, 4)"),
        ("mesh(np.ones((3, 2)), [0, 1, 2], image=[[1]])", "needs 'uv'"),
        ("mesh(np.ones((3, 2)), [0, 1, 2], image=[[1]], uv=np.ones((2, 3)))", "'uv' has the shape"),
        ("image(np.ones((4, 4, 2)))", "'image' has the shape (4, 4, 2)"),
        ("image(np.ones((0, 4)))", "from 1 to 8192 pixels on each side"),
        ("image(np.full((2, 2), 300))", "image[0, 0] is 300, and must be from 0 to 255"),
        ("image('cat.png')", "engine.ImageFile"),
        ("image([[1]], size=3)", "'size' has the shape (), and needs two numbers"),
        ("shape([(0, 0), (1, 1)])", "three different points"),
        ("line(1 / 0)", "ZeroDivisionError"),
    ],
)
def test_a_mistake_names_the_plugins_line(art, call, message):
    game = art(f"canvas.{call}")
    for use in (game.draw, game.draw, lambda: game.eval("picked('e')")):
        with pytest.raises(engine.GameError) as caught:
            use()
        assert f"art.py:{FIRST_LINE}" in str(caught.value) and message in str(caught.value)


def test_nothing_to_draw_is_no_mistake(art):
    game = art("canvas.line([])", "canvas.mesh([], [])", "canvas.mesh(np.ones((1, 5, 2)))")
    assert not pixels(game).any() and not is_picked(game, 50, 50)


@pytest.mark.parametrize(
    ("body", "message"),
    [
        ("def paint(self, canvas): pass", "a method draw(self, canvas)"),
        ("tints = ('hue',)\n    def draw(self, canvas): pass", "up to two engine.Color fields"),
    ],
)
def test_a_wrong_class_is_refused_at_load(write, mistakes, body, message):
    write(f"import engine\n@engine.component\nclass Art(engine.Drawable):\n    {body}", "art.py")
    [found] = mistakes(top=PLUGIN)
    assert found.startswith("art.py:2") and message in found


SPOT = '''@engine.render_pass
class Spot(engine.Pass):
    def after_layer(self, layer):
        if layer == "back":
            glsl = """in vec2 at; out vec4 color; uniform mat3 to_world; uniform sampler2D below;
            void main() {
                vec2 point = (to_world * vec3(at * 2.0 - 1.0, 1.0)).xy;
                color = distance(point, vec2(50, 50)) < 20.0 ? vec4(1, 0, 0, 1) : texture(below, at);
            }"""
            renderer, to_world = self.renderer, np.linalg.inv(self.renderer.camera_matrix("main"))
            target = renderer.target("spot", depth="plain")
            renderer.cover(target, glsl, to_world=to_world, below=renderer.picture)
            renderer.picture = target
'''


@pytest.mark.parametrize("view", ["flat", "isometric"])
def test_a_pass_draws_between_layers_through_the_camera(art, view):
    scene = """<entity layer="back"><shape box="900 900" fill="blue"/></entity>{}
        <entity x="60" y="40" angle="30"><camera rotate="true" zoom="1.5"/></entity>
        <entity x="50" y="50"><shape circle="8"/></entity>"""
    options = {"scene": scene, "top": '<layer name="back"/><layer name="main"/>'}
    options["settings"] = f'view="{view}"'
    expected = pixels(art("pass", content='<shape circle="20" fill="red"/>', **options))
    drawn = pixels(art("pass", more=SPOT, **options))
    assert (abs(drawn - expected) < 230).all() and (drawn == RED).all(axis=2).sum() > 500


@pytest.mark.parametrize("count", [2, 3])
def test_a_colour_and_a_width_for_each_line(art, count):
    lines = [[(-40, y), (40, y)] for y in (-30, 0, 30)[:count]]
    colors, widths = [RED, GREEN, BLUE][:count], [4, 10, 16][:count]
    picture = pixels(art(f"canvas.line({lines}, color={colors}, width={widths})"))
    for column in (picture[:, 15], picture[:, 85]):
        assert [(column == color).all(axis=1).sum() for color in colors] == widths


@pytest.mark.parametrize("call", ["random()", "functions.random(0, 1)"])
def test_drawing_cannot_use_up_the_games_random_numbers(art, call):
    game = art(f"canvas.game.{call}")
    before = game.state_hash()
    with pytest.raises(engine.GameError, match="takes the game's random numbers"):
        game.draw()
    assert game.state_hash() == before

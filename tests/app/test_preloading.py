"""What a game imports, and how Python exits. Each test needs a process of its own."""

import subprocess
import sys
from importlib import import_module
from pathlib import Path

import esper
import pytest

import engine
from engine.app.loading import built_in_registry
from engine.app.preloading import MACHINERY
from engine.schema.spec import Role

PONG = Path(__file__).parents[2] / "games" / "pong.xml"
UNUSED_BY_PONG = {
    *MACHINERY,
    *("engine.document.editing", "engine.saving.matching", "pymunk", "pyglet", "shapely"),
    *(
        f"engine.features.{name}"
        for name in (
            *("gameplay.navigation.navmesh", "gameplay.sight.cones", "graphics.drawings.painter"),
            *("graphics.height.hills.painter", "graphics.lighting.casters", "terrain.painter"),
            *("graphics.lighting.lightmap", "physics.batch_queries", "physics.crowd_step"),
            "terrain.decal_painter",
        )
    ),
}


def output_of(script, *arguments):
    command = [sys.executable, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0 and not done.stderr, done.stderr
    return done.stdout.split()


def test_the_table_names_modules_and_elements_that_exist():
    registry = built_in_registry()
    roles = Role.COMPONENT, Role.ACTION, Role.FUNCTION
    assert set().union(*MACHINERY.values()) <= {name for role in roles for name in registry[role]}
    assert all(map(import_module, UNUSED_BY_PONG))


@pytest.mark.parametrize(
    "start",
    [
        "import engine; game = engine.load(path, scene='play'); game.step(120); game.draw()",
        "from engine.cli import app; app(['run', path, '--headless', '--screenshot', picture], "
        "standalone_mode=False)",
    ],
    ids=["python", "command"],
)
def test_pong_imports_no_machinery_that_it_does_not_use(start, tmp_path):
    script = f"import sys; _, path, picture = sys.argv; {start}; print(*sys.modules)"
    imported = set(output_of(script, PONG, tmp_path / "pong.png"))
    assert "engine.features.graphics.particles.painter" in imported
    assert not imported & UNUSED_BY_PONG


def test_what_a_later_scene_needs_is_imported_before_play(write):
    path = write(
        """<game size="200 200">
          <scene name="title"><on event="start"><wait seconds="0.1"/><goto scene="level"/></on></scene>
          <scene name="level">
            <entity x="100" y="180"><terrain box="200 20"/></entity>
            <entity x="150" y="100"><shape circle="5"/><collider/><body/></entity>
            <entity name="guard" x="20" y="20">
              <navigator/><vision fill="red"/><light/><on event="start"><navigate x="180" y="20"/></on>
            </entity>
            <on event="start">
              <wait seconds="0.1"/><save/><load/>
            </on>
          </scene>
        </game>""",
    )
    script = """
import sys, engine
game = engine.load(sys.argv[1])
game.draw()
before = set(sys.modules)
for _ in range(4):
    game.step(10)
    game.draw()
assert game["guard"].x > 20
print(*(name for name in set(sys.modules) - before if name.startswith(("engine", "numpy", "pymunk"))))
"""
    assert output_of(script, path) == []


@pytest.mark.parametrize(
    "holder",
    [
        "log = open(path, 'w'); log.write('kept')",
        "ring = [open(path, 'w')]; ring.append(ring); ring[0].write('kept')",
        "class Note:\n  def __del__(self, open=open, path=path):\n"
        "    with open(path, 'w') as file: file.write('kept')\n"
        "ring = [Note()]; ring.append(ring)",
    ],
    ids=["file", "file in a cycle", "finaliser"],
)
def test_a_program_still_finishes_its_work_as_python_exits(holder, tmp_path):
    output_of(f"import sys, engine\npath = sys.argv[1]\n{holder}", tmp_path / "log")
    assert (tmp_path / "log").read_text() == "kept"


def test_exit_skips_the_last_collections_if_nothing_waits_for_them():
    script = """
import atexit, gc, sys
atexit.register(lambda: print(gc.get_freeze_count()))
import engine
game = engine.load(sys.argv[1])
game.draw()
"""
    assert int(output_of(script, PONG)[0]) > 10_000


@pytest.mark.parametrize(
    ("written", "added"),
    [
        ('<terrain box="20 20" fill="red"/>', engine.Terrain(box=(20, 20), fill="red")),
        ('<light radius="40"/>', engine.Light(radius=40)),
        ('<vision range="30" fill="red"/>', engine.Vision(range=30, fill="red")),
    ],
)
def test_a_component_that_python_adds_after_a_frame_is_drawn(load, written, added):
    xml = """
      <entity x="32" y="32" z="-1"><shape box="60 60" fill="#444"/></entity>
      <entity name="it" x="32" y="32">{}</entity>
    """
    expected = load(xml.format(written), root='size="64 64"').screenshot().tobytes()
    game = load(xml.format(""), root='size="64 64"')
    assert game.screenshot().tobytes() != expected
    esper.add_component(game["it"].id, added)
    assert game.screenshot().tobytes() == expected

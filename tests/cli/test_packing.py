import base64
import io
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from helpers import ROOT, command
from PIL import Image

import engine
from engine.devtools.dependencies import find_dependencies
from engine.devtools.freezing import UNUSED_MODULES
from engine.devtools.packing import pack_name

Image.new("RGB", (4, 4), "red").save(buffer := io.BytesIO(), "PNG")
PNG = buffer.getvalue()
SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="4" height="4"><image width="4" height="4" href="{}"/></svg>'
EMPTY = '<game><scene name="main"/></game>'


def sheet(image):
    frames = {"a": {"frame": {"x": 0, "y": 0, "w": 2, "h": 2}}}
    return json.dumps({"frames": frames, "meta": {"image": image}})


@pytest.fixture
def chosen(write):
    """The files, other than game.xml, that a pack of a game in the folder `g` would hold."""
    for name in ("a", "tile1", "tile2", "art/red", "art/blue", "../common/far"):
        write(PNG, os.path.normpath(f"g/{name}.png"))
    write(SVG.format("art/blue.png"), "g/linked.svg")
    write(SVG.format(f"data:image/png;base64,{base64.b64encode(PNG).decode()}"), "g/embeds.svg")
    write(sheet("a.png"), "g/sheet1.json")
    write("secret", "g/notes.txt")

    def chosen(inside="", top="", included=()):
        inside = inside if inside.startswith("<level") else f"<entity>{inside}</entity>"
        variables = '<var name="n" value="1"/>'
        text = f'<game>{variables}{top}<scene name="main">{inside}</scene></game>'
        files = find_dependencies(Path(write(text, "g/game.xml")), included).files
        return {os.path.relpath(path, "g") for path in files} - {"game.xml"}

    return chosen


def setting(to):
    return f'<sprite image="a.png"/><on event="tick"><set name="self.sprite.image" to="{to}"/></on>'


@pytest.mark.parametrize(
    ("inside", "top", "expected"),
    [
        ('<text value="{game.n}/{game.n} {game.n}.{game.n}"/>', '<include library="pause"/>', ""),
        ('<sprite image="../common/far.png"/>', "", "../common/far.png"),
        ('<sprite image="tile{game.n}.png"/>', "", "tile1.png tile2.png"),
        ('<sprite sheet="sheet{game.n}.json"/>', "", "sheet1.json a.png"),
        ('<level file="linked.svg"/>', "", "linked.svg art/blue.png"),
        ('<level file="embeds.svg"/>', "", "embeds.svg"),
        ('<entity><drawing file="embeds.svg"/></entity>', "", "embeds.svg"),
        ('<sprite image="{game.f}"/>', '<var name="f" value="a.png"/>', "a.png"),
        ('<sprite image="{game.f[0]}"/>', """<var name="f" value="['a.png', 'art/red.png']"/>""", "a.png art/red.png"),
        ('<sprite image="{game.f}.png"/>', '<var name="f" value="art/red"/>', "a.png tile1.png tile2.png art/red.png"),
        (setting("'tile' + text(game.n) + '.png'"), "", "a.png tile1.png tile2.png"),
        (setting("'tile2.png' if game.n gt 1 else 'a.png'"), "", "a.png tile2.png"),
    ],
)  # fmt: skip
def test_a_game_takes_what_it_names_or_could(inside, top, expected, chosen):
    for _ in range(2):  # the second time, files have been read already
        assert chosen(inside, top) == set(expected.split())


def test_an_included_file_names_files_from_its_own_folder(chosen, write):
    library = '<library><template name="t"><sprite image="r{game.n}d.png"/></template></library>'
    write(library, "g/art/things.xml")
    assert chosen(top='<include file="art/things.xml"/>') == {"art/things.xml", "art/red.png"}


def test_a_plugin_takes_its_modules_and_data(chosen, write):
    code = "from . import early\ndef later():\n    from .deep.late import x\n    return HERE / 'art' / f'r{x}.png'"
    write(code, "g/plugin.py")
    for name in ("early", "unused", "deep/__init__", "last"):
        write("", f"g/{name}.py")
    write("from ..last import x", "g/deep/late.py")
    assert chosen(top='<plugin file="plugin.py"/>') == {
        *("plugin.py", "early.py", "deep/__init__.py", "deep/late.py", "last.py", "art/red.png")
    }


def test_include_takes_files_folders_and_patterns(chosen):
    expected = {"notes.txt", "art/red.png", "art/blue.png", "tile1.png", "tile2.png"}
    assert chosen(included=["notes.txt", "art", "tile?.png"]) == expected
    with pytest.raises(engine.GameError, match="no file to include at 'absent'"):
        chosen(included=["absent"])


def test_list_shows_the_files_and_builds_nothing(chosen):
    chosen('<sprite image="a.png"/>')
    assert command("pack", "g/game.xml", "--list").stdout.split() == ["a.png", "game.xml"]
    assert not Path("dist").exists()


def test_a_full_path_is_refused_unless_a_sheets_image_is_beside_it(chosen, write, tmp_path):
    chosen(f'<sprite image="{tmp_path}/g/a.png"/>')
    assert "a.png by its full path" in command("pack", "g/game.xml").stderr
    write(sheet(f"{tmp_path}/g/a.png"), "g/sheet1.json")
    chosen('<sprite sheet="sheet1.json"/>')
    assert find_dependencies(Path("g/game.xml")).copy_into(tmp_path / "copy").is_file()


def test_a_folder_that_is_no_pack_is_left_alone(write):
    write("mine", "out/data/notes.txt")
    assert "is not a pack" in command("pack", write(EMPTY), "--to", "out").stderr
    assert Path("out/data/notes.txt").read_text() == "mine"


def test_a_missing_extra_is_named(write):
    write("import sys; sys.modules['PyInstaller'] = None", "sitecustomize.py")
    result = command("pack", write(EMPTY), env=os.environ | {"PYTHONPATH": f".:{ROOT}"})
    assert result.stderr == 'Packing needs an extra: pip install "foldlight-engine[pack]"\n'


def test_a_failed_build_leaves_the_earlier_pack(write):
    write("old", "dist/game/data/foldlight-pack.txt")
    write("program", "dist/game/old")
    write("", "PyInstaller/__init__.py")
    write("raise SystemExit('The disk is full.')", "PyInstaller/__main__.py")
    before = sorted(Path("dist").rglob("*"))
    result = command("pack", write(EMPTY))
    assert result.returncode == 1 and "The disk is full." in result.stderr
    assert sorted(Path("dist").rglob("*")) == before


PLUGIN = """
import importlib.util
import engine

@engine.function
def report(game: engine.Game) -> str:
    import colorsys
    tools = [name for name in ("cli", "devtools", "editor") if importlib.util.find_spec(f"engine.{name}")]
    return f"{game.screenshot().getpixel((50, 50))} {colorsys.ONE_THIRD:.1f} {tools}"
"""
INSTALLED = "import engine\n@engine.function\ndef seven() -> float:\n    return 7"
GAME = """<game size="100 100">
  <include library="pause"/><plugin file="plugin.py"/><plugin module="installed"/>
  <var name="runs" value="0" persist="true"/>
  <sound name="note" file="a440.ogg"/>
  <scene name="main">
    <entity x="50" y="50" scale="4"><sprite image="../art/tile{1 + game.runs % 2}.png"/></entity>
    <entity x="10" y="10"><shape path="M0 0 L9 0 L9 9 L5 2 Z"/><collider/><body/><text value="a" size="8"/></entity>
    <entity><drawing file="sign.svg"/></entity>
    <on event="start">
      <add name="game.runs" by="1"/><play sound="note"/><wait seconds="0.1"/>
      <log text="run {game.runs}: {report()} {seven()}"/><quit/>
    </on>
  </scene>
</game>"""


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_a_pack_plays_when_moved_with_no_python_and_no_sources(write, tmp_path, data_folder):
    write(PLUGIN, "source/g/plugin.py")
    write('<svg width="9" height="9"><text y="9">A</text></svg>', "source/g/sign.svg")  # by resvg
    write(INSTALLED, "source/site/installed.py")
    write((ROOT / "tests/features/audio/sounds/a440.ogg").read_bytes(), "source/g/a440.ogg")
    for name in ("tile1", "tile2", "unused"):
        write(PNG, f"source/art/{name}.png")
    write("old", "out/data/foldlight-pack.txt")
    write("an earlier program", "out/old")
    write("mine", "out/README.txt")
    env = os.environ | {"PYTHONPATH": f"{tmp_path}/source/site:{ROOT}"}

    def run(*words):
        return subprocess.run(words, capture_output=True, text=True, env=env, timeout=600)

    game = write(GAME, "source/g/game.xml")
    assert "run 1:" in run("xvfb-run", "-a", sys.executable, "-m", "engine", "run", game).stdout
    packed = run(sys.executable, "-m", "engine", "pack", game, "--to", "out")
    assert packed.returncode == 0, packed.stderr
    shutil.rmtree("source")
    moved = Path("out").rename(tmp_path / "moved é")
    assert {path.name for path in moved.iterdir()} == {"README.txt", "data", "game"}
    names = [path.name for path in moved.rglob("*")]
    assert not {"unused.png", "devtools", "editor", "cli"} & set(names)
    assert not [n for n in names if n.startswith(("libGL", "libEGL", "libX11", "libstdc++"))]

    bare = f'env -i PATH= XDG_DATA_HOME="{data_folder}" TMPDIR="{tmp_path}"'
    screen = 'DISPLAY="$DISPLAY" XAUTHORITY="$XAUTHORITY"'
    played = run("xvfb-run", "-a", "sh", "-c", f'{bare} {screen} "{moved}/game"')
    assert "run 2: (255, 0, 0) 0.3 [] 7" in played.stdout, played.stderr
    assert played.returncode == 0

    failed = run("sh", "-c", f'{bare} "{moved}/game"')
    assert failed.returncode == 1 and "There is no display" in failed.stderr
    assert "Traceback" not in failed.stderr and "engine run" not in failed.stderr
    (details,) = tmp_path.glob("game-error-*.txt")
    assert str(details) in failed.stderr and "Traceback" in details.read_text()


@pytest.mark.parametrize(
    ("title", "name"), [("Aux", "aux-game"), ("Data", "data-game"), ("Con Man", "con-man")]
)
def test_a_pack_is_not_named_as_windows_names_a_device(write, title, name):
    assert (
        pack_name(find_dependencies(Path(write(f'<game title="{title}"><scene name="a"/></game>'))))
        == name
    )


def test_a_game_runs_without_the_modules_that_a_pack_leaves_out(write):
    write(PNG, "a.png")
    write(SVG.format("a.png"), "a.svg")
    entity = '<entity><sprite image="a.png"/><collider/><body/><text value="a"/></entity>'
    game = write(f'<game><scene name="main">{entity}<level file="a.svg"/></scene></game>')
    script = f"""import sys
sys.modules.update(dict.fromkeys({UNUSED_MODULES!r}))
import engine
engine.load({str(game)!r}).screenshot()"""
    env = os.environ | {"PYTHONPATH": str(ROOT)}
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, env=env)
    assert result.returncode == 0, result.stderr

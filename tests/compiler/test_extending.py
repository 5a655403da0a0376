"""Importers, generators, file readers, packages, and games with no file."""

import gc
import importlib
import random
import re
import shutil
import subprocess
import sys
import weakref
from pathlib import Path

import pytest
from helpers import ROOT, command, pixels
from PIL import Image

import engine
import engine.plugin
import engine.svg
from engine.devtools.dependencies import find_dependencies
from engine.devtools.live_editing import LiveEditor

PLUGIN = '<plugin file="maker.py"/>'
SIGNS = """import engine

@engine.file_reader
def read_signs(path):
    lines = path.read_text("utf-8-sig").splitlines()
    if "" in lines:
        raise engine.Invalid("A sign is empty.").at(engine.Origin.in_file(path, lines.index("") + 1))
    return [line for line in lines if 1 / len(line.strip())]

@engine.expansion
class Signs:
    file: engine.File

    def expand(self, loader):
        for row, line in enumerate(read_signs(self.file)):
            words = loader.element("var", name="words", value=line)
            yield loader.element("entity", words, loader.element("text", value=line), tags="sign", y=row)
"""


@pytest.fixture
def maker(write):
    """Writes a plugin whose <make> runs these lines, the first of which is line 6."""

    def maker(*lines):
        body = "".join(f"        {line}\n" for line in lines)
        head = "import engine, random, numpy\n@engine.expansion\nclass Make:\n    seed: int = 0\n"
        write(f"{head}    def expand(self, loader):\n{body}", "maker.py")

    return maker


@pytest.fixture
def importable(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    before = set(sys.modules)
    yield
    for name in {"maker", "monsters"} - before:
        sys.modules.pop(name, None)


def test_a_generator_takes_python_values(maker, load):
    maker(
        "shape = loader.element('shape', points=numpy.array([[0, 0], [9, 0], [0, 9]]), stroke=None)",
        "bag = loader.element('var', name='bag', value={'a}': [1, '{b}'], 'c': True})",
        "yield loader.element('entity', shape, bag, name='it', x=numpy.float32(2.5), y=1 / 3, visible=False)",
        """yield loader.parse('<entity name="other_one" x="{it.x * 2}"><on event="tick"><add name="self.y" by="1"/></on></entity>')""",
    )
    game = load("<make/>", PLUGIN)
    game.step(3)
    assert (game["it"].x, game["it"].y, game["it"].visible) == (2.5, 1 / 3, False)
    assert game.eval("it.shape.points") == [[0, 0], [9, 0], [0, 9]]
    assert game["it"].bag == {"a}": [1, "{b}"], "c": True}
    assert (game["other_one"].x, game["other_one"].y) == (5, 3)


def test_a_generator_sees_templates_after_inheritance(maker, load):
    maker(
        "t = loader.templates['boss']",
        "seen = [t.components, t.variables, t.has_children, loader.declared('material'), list(loader.templates)]",
        "return [loader.element('var', name='seen', value=seen)]",
    )
    top = """<include library="pause"/><material name="ice" friction="0"/>
      <template name="boss" extends="foe"><shape circle="9"/><collider remove="true"/></template>
      <template name="foe"><shape box="4 4" fill="red"/><collider/><var name="hp" value="3"/><entity/></template>"""
    assert load("<make/>", PLUGIN + top).eval("scene.seen") == [
        {"shape": {"fill": "red", "circle": "9"}},
        {"hp": "3"},
        True,
        {"ice": {"name": "ice", "friction": "0"}},
        ["boss", "foe"],
    ]


def test_random_repeats_for_a_seed_and_is_left_as_it_was(maker, load):
    maker("return loader.element('entity', name='it', x=random.random())")
    state = random.getstate()
    first, again, other = (load(f'<make seed="{n}"/>', PLUGIN)["it"].x for n in (1, 1, 2))
    assert first == again != other
    assert random.getstate() == state


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("return 1 / 0", "maker.py:6: ZeroDivisionError"),
        ("yield {}['a']", "maker.py:6: KeyError"),
        ("raise engine.Invalid('Too small.')", "game.xml:2: Too small."),
        ("pass", "game.xml:2: Make.expand() must return or yield elements."),
        ("return 3", "game.xml:2: Make.expand() must return or yield elements."),
        ("yield '<entity/>'", "game.xml:2: Expected an element from loader.element()"),
        ("yield loader.parse('<entity>')", "game.xml:2: The XML given to parse() is wrong."),
        ("yield loader.element('shape')", "game.xml:2: <scene> cannot hold <shape>. A component"),
        ("yield loader.element('entity', extends='wal')", "game.xml:2: There is no template 'wal'"),
        ("yield loader.element('entity', x=float('nan'))", "game.xml:2: Expected a finite number"),
    ],
)
def test_a_generators_mistakes_are_located(maker, mistakes, line, expected):
    maker(line)
    [found] = mistakes("\n<make/>", PLUGIN)
    assert found.startswith(expected)


def test_a_generators_attributes_are_checked(maker, mistakes):
    maker("return []")
    assert mistakes('<make seed="{1 + 1}"/>\n<make sed="1"/>', PLUGIN) == [
        "game.xml:1: 'seed' is fixed when the game loads, so it cannot be computed.",
        "game.xml:2: <make> has no field 'sed'. Did you mean 'seed'?",
    ]


def test_an_importer_keeps_text_as_text_and_follows_live_edits(write, load):
    write(SIGNS, "maker.py")
    signs = Path(write("\ufeff12\r\n{game.secret} <b> & 'c'\r\n", "data/signs.txt"))
    game = load('<signs file="data/signs.txt"/>', PLUGIN)
    game.step()
    for read in (lambda sign: sign.words, lambda sign: sign.text.value):
        assert list(map(read, game.all("sign"))) == ["12", "{game.secret} <b> & 'c'"]
    editor = LiveEditor(game)
    signs.write_text("a\n\nc")
    assert not editor.reload([signs])
    assert str(editor.error).startswith(f"{signs}:2: A sign is empty.")
    signs.write_text(" ")
    assert not editor.reload([signs])
    assert "maker.py:8: ZeroDivisionError" in str(editor.error)
    signs.write_text("a\nb\nc")
    assert editor.reload([signs])
    assert sorted(sign.words for sign in game.all("sign")) == ["a", "b", "c"]
    assert signs.resolve() in find_dependencies(Path("game.xml")).files


TUNE = """from typing import Annotated
import engine, esper

reads = []

@engine.file_reader
def read_speed(path):
    reads.append(path)
    if not path.read_text().isdigit():
        raise engine.Invalid("A speed is a whole number.")
    return int(path.read_text())

@engine.component
class Tuned:
    file: Annotated[engine.File, engine.FileType("speed file", read_speed)]

@engine.system(needs=Tuned)
class Tuning(esper.Processor):
    def process(self, game):
        for _, (transform, tuned) in esper.get_components(engine.Transform, Tuned):
            transform.vx = read_speed(tuned.file)

@engine.function
def times_read() -> float:
    return len(reads)
"""
TUNED = '<entity name="car"><tuned file="speed.txt"/></entity>'


def test_a_reader_checks_at_load_reads_once_and_survives_a_save(write, load, mistakes):
    write(TUNE, "maker.py")
    write("fast", "speed.txt")
    assert mistakes(TUNED, PLUGIN) == ["game.xml:1: A speed is a whole number."]
    write("70", "speed.txt")
    game = load(TUNED, PLUGIN)
    game.save("a.save")
    game.restore("a.save")
    game.step(5)
    assert (game["car"].vx, game.eval("times_read()")) == (70, 1)


def test_a_reader_that_fails_on_a_file_is_blamed_at_its_own_line(write, mistakes):
    write(TUNE.replace("not path.read_text().isdigit()", "False"), "maker.py")
    write("fast", "speed.txt")
    [found] = mistakes(TUNED, PLUGIN)
    assert found.startswith("maker.py:11: ValueError")


def test_a_replaced_readers_results_are_freed(write):
    class Result:
        pass

    read = engine.file_reader(lambda path: Result())
    result = weakref.ref(read(write("", "a.txt")))
    assert result() is read(Path("a.txt"))
    del read
    gc.collect()
    assert result() is None


def install_monsters(folder):
    (folder / "monsters/art").mkdir(parents=True)
    Image.new("RGB", (40, 40), "lime").save(folder / "monsters/art/slime.png")
    (folder / "monsters/__init__.py").write_text("raise SystemExit('only <plugin> runs Python')")
    (folder / "monsters/library.xml").write_text(
        '<library><template name="slime"><sprite image="art/slime.png"/></template></library>'
    )
    (folder / "monsters/bats.xml").write_text('<library><template name="bat"/></library>')


def test_a_package_brings_templates_and_art_and_saves_outlive_its_move(
    load, tmp_path_factory, monkeypatch
):
    first, second = tmp_path_factory.mktemp("venv"), tmp_path_factory.mktemp("other") / "deeper"
    install_monsters(first)
    monkeypatch.syspath_prepend(first)
    top = '<include package="monsters"/><include package="monsters" file="bats.xml"/>'
    game = load('<entity extends="bat"/>', top)
    game.spawn("slime", x=100, y=100)
    game.save("a.save")
    needs = find_dependencies(Path("game.xml"))
    assert (needs.modules, [path.name for path in needs.files]) == ({"monsters"}, ["game.xml"])
    shutil.move(first, second)
    monkeypatch.syspath_prepend(second)
    game = load('<entity extends="bat"/>', top)
    game.restore("a.save")
    assert list(pixels(game)[100, 100]) == [0, 255, 0]


@pytest.mark.parametrize(
    ("attributes", "expected"),
    [
        ('package="no_such_pack"', "The package 'no_such_pack' is not installed."),
        ('package="my-pack"', "'my-pack' is not a package's name."),
        ('package="json"', "There is no file 'library.xml'."),
        ('package="json" library="pause"', "<include> takes one of"),
    ],
)
def test_a_wrong_package_is_named(mistakes, attributes, expected):
    [found] = mistakes(top=f"<include {attributes}/>")
    assert found.startswith(f"game.xml:1: {expected}")


def test_loads_needs_no_file(write, tmp_path):
    write('<library><var name="n" value="4"/></library>', "parts/more.xml")
    text = '<?xml version="1.0" encoding="latin-1"?><game><include file="more.xml"/><var name="é" value="★"/><scene name="a"/></game>'
    game = engine.loads(text, folder="parts", keep=True)
    game.save("a.save")
    game.reset()
    game.restore("a.save")
    assert (game.eval("game.n"), game.eval("game.é")) == (4, "★")
    with pytest.raises(engine.GameError, match=r"<string>:2: .*'xx'.*\n +<scene"):
        engine.loads('<game>\n<scene name="a" xx="1"/></game>')
    with pytest.raises(engine.GameError, match=r"use engine\.load\(\)"):
        engine.loads("game.xml")


def test_classes_that_a_test_defines_can_be_plugins():
    @engine.function
    def twice(n: float) -> float:
        return 2 * n

    text = '<game><scene name="a"/></game>'
    assert engine.loads(text, plugins=[twice]).eval("twice(4)") == 8
    with pytest.raises(engine.GameError, match="twice"):
        engine.loads(text).eval("twice(4)")
    with pytest.raises(engine.GameError, match="A plugin is a module"):
        engine.loads(text, plugins=[Path])


SCRIPT = """import esper, engine

@engine.component
class Drift:
    speed: float = 60

@engine.system
class Drifting(esper.Processor):
    def process(self, game):
        for _, (transform, drift) in esper.get_components(engine.Transform, Drift):
            transform.x += 3600 / drift.speed * game.dt

game = engine.loads('<game>%s<scene name="a"><entity name="it"><drift/></entity></scene></game>'%s)
game.step(60)
print(round(game["it"].x), isinstance(game["it"].drift, Drift))
game["it"].drift.speed = 0
game.step()
"""


def run_script(write, element, options=""):
    name = write(SCRIPT % (element, options), "one.py")
    return subprocess.run([sys.executable, name], capture_output=True, encoding="utf-8")


@pytest.mark.parametrize(
    ("element", "options"),
    [
        ("", ", plugins=[__name__]"),
        ('<plugin module="__main__"/>', ""),
        ('<plugin file="one.py"/>', ""),
    ],
)
def test_a_script_is_its_own_plugin(write, element, options):
    result = run_script(write, element, options)
    assert result.stdout == "60 True\n"
    assert "one.py:11: ZeroDivisionError" in result.stderr


def test_a_script_is_told_how_to_be_its_own_plugin(write):
    assert "give plugins=[__name__]" in run_script(write, "").stderr
    write('import engine\nengine.load("game.xml")', "loop.py")
    write('<game><plugin file="loop.py"/><scene name="a"/></game>')
    assert 'if __name__ == "__main__"' in command("check", "game.xml").stdout


def test_a_test_and_a_game_share_an_imported_plugin_until_its_file_changes(write, load, importable):
    write(TUNE, "maker.py")
    write("70", "speed.txt")
    maker = importlib.import_module("maker")
    game = load(TUNED, PLUGIN)
    assert isinstance(game["car"].tuned, maker.Tuned) and len(maker.reads) == 1
    write(TUNE.replace("= read_speed(", "= 2 * read_speed("), "maker.py")
    game = load(TUNED, PLUGIN)
    game.step()
    assert game["car"].vx == 140


def test_every_public_name_is_in_the_manual():
    manual = "".join(page.read_text("utf-8") for page in (ROOT / "docs").glob("*.md"))
    assert set(engine.plugin.__all__) <= set(engine.__all__)
    names = [*engine.plugin.__all__, *engine.svg.__all__]
    assert [name for name in names if not re.search(rf"(`|engine\.){name}\b", manual)] == []


def test_tags_and_templates_can_be_lists(maker, load):
    maker("return loader.element('entity', tags=['a', 'b'], extends=('c', 'd'))")
    game = load("<make/>", PLUGIN + '<template name="c"/><template name="d"/>')
    assert [len(game.all(name)) for name in "abcd"] == [1] * 4


def test_a_readers_own_error_names_the_file_that_it_was_reading(maker, mistakes, write):
    write("tall", "heights.txt")
    maker("engine.file_reader(lambda path: int(path.read_text()))('heights.txt')")
    assert "(while reading 'heights.txt')" in mistakes("<make/>", PLUGIN)[0]


def test_a_colour_as_a_tuple_is_told_how_to_be_written(maker, mistakes):
    maker("return loader.element('entity', loader.element('shape', box=(1, 1), fill=(9, 0, 0)))")
    assert "A colour is CSS text" in mistakes("<make/>", PLUGIN)[0]


def test_a_plugin_given_by_name_is_told_not_to_use_esper_as_it_is_imported(write, importable):
    write("import esper\nesper.create_entity()", "maker.py")
    with pytest.raises(engine.GameError, match="A plugin uses esper as it is imported"):
        engine.loads('<game><scene name="a"/></game>', plugins=["maker"])

import functools
import os
import random
import re
import shlex
import textwrap
import tomllib
from pathlib import Path

import pytest
from click.testing import CliRunner
from fuzzing import aseprite
from helpers import GAMES, PONG, ROOT, command, pixels
from lxml import etree
from PIL import Image

import engine
from engine.app.loading import compile_game
from engine.cli import app
from engine.devtools.live_editing import LiveEditor
from engine.language.testing import play_test

DOCS = ROOT / "docs"
README, TUTORIAL = ROOT / "README.md", DOCS / "tutorial.md"
PAGES = [README, ROOT / "CHANGELOG.md", *sorted(DOCS.glob("*.md"))]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
BLOCK = re.compile(r"^```(\w*)\n(.*?)^```$", re.DOTALL | re.MULTILINE)
NOT_BUILT_IN = {"homing_missile", "error", "TextureAtlas"}  # a plugin's, JUnit's and a sheet's
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda path: str(path.relative_to(ROOT)))


def blocks(page, *languages):
    found = BLOCK.findall(page.read_text("utf-8"))
    return [block for block in found if not languages or block[0] in languages]


def prose(page):
    return BLOCK.sub("", page.read_text("utf-8"))


def links(page):
    return re.findall(r'(?:\]\(|(?:src|href)=")([^)"]+)', re.sub(r"`.*?`", "", prose(page)))


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@functools.cache
def built_in_attributes():
    """By element, from the reference, which another test holds to the declarations."""
    found = {}
    for section in re.split(r"\n#+ ", (DOCS / "reference.md").read_text("utf-8")):
        heading = section.partition("\n")[0].strip("`<>")
        found.setdefault(heading, set()).update(re.findall(r"\n\| `(\w+)`", section))
    return found


def pass_its_tests(path):
    program = compile_game(path)
    for test in program.tests:
        play_test(engine.Game(program, scene=test.scene).state, test)
    return len(program.tests)


def play(path, ticks=10):
    pass_its_tests(path)
    game = engine.load(path)
    game.step(ticks)
    game.draw()
    return game


def run(words):
    """Runs a command, with a few ticks and no window for play, and with no build for a pack."""
    match words:
        case ["examples", name]:  # it has no way to play without a window
            words = ["examples", name, "--copy", f"played-{name}"]
        case ["run", *_]:
            words = [*words, "--headless", *(["--ticks", "3"] * ("--replay" not in words))]
        case ["pack", *_]:
            words = [*words, "--list"]
    return CliRunner().invoke(app, words, catch_exceptions=False)


def shell(line):
    line, _, output = line.partition(" > ")
    match shlex.split(line, comments=True):
        case ["engine", *words]:
            result = run(words)
            assert result.exit_code == 0, f"{line}\n{result.output}"
            if output:
                Path(output).write_text(result.stdout, "utf-8")
        case ["python3", "tools/play", *words]:
            shell(shlex.join(["engine", "run", str(PONG), *words]))
        case ["cd", folder]:
            os.chdir(folder)
        case ["python3" | ".venv/bin/python", tool, *_]:  # too long to run
            assert (ROOT / tool).is_file()
        case ["pip", "install", project]:  # it needs the network
            extras = re.fullmatch(r"\.\[(.*)\]", project)[1].split(",")
            assert set(extras) <= set(PROJECT["optional-dependencies"])
        case _:
            pytest.fail(f"Nothing checks: {line}")


def follow(game, language, code):
    """The tutorial's game, after a reader has done what one block says."""
    if language == "diff":
        old, new = (line[1:] for line in code.splitlines())
        assert game.count(old) == 1
        return game.replace(old, new)
    if not (order := re.match(r"<!-- (Above|At the end of) (<(\w+).*)> -->\n", code)):
        return code
    where, opening, tag = order.groups()
    [start] = re.finditer(rf"^( *){re.escape(opening)}", game, re.MULTILINE)
    indent, addition = start[1], code[order.end() :]
    if where == "Above":
        at, addition = start.start(), textwrap.indent(addition, indent) + "\n"
    else:
        at = game.index(f"\n{indent}</{tag}>", start.start()) + 1
        addition = "\n" + textwrap.indent(addition, indent + "  ")
    return game[:at] + addition + game[at:]


def tutorial_stages():
    game = ""
    for block in blocks(TUTORIAL, "xml", "diff"):
        yield (game := follow(game, *block))


@pytest.mark.parametrize("path", GAMES, ids=lambda path: path.name)
def test_a_bundled_game_passes_its_tests_and_draws(path):
    assert pass_its_tests(path) > 0
    game = engine.load(path)
    game.step(30)
    assert pixels(game).std() > 3


@pytest.mark.parametrize("players", [1, 2])
def test_pong_stays_in_its_court_under_random_play(players):
    game, chance = engine.load(PONG, scene="play", variables={"players": players}), random.Random(1)
    while not game.eval("scene.winner"):
        game.set_axis(chance.choice(["left", "right"]), chance.choice([-1, 0, 1]))
        game.step(6)
        assert game.eval("west.x == 48 and east.x == 912 and (not ball or 20 lt ball.y lt 580)")
    assert game.eval("max(west.score, east.score)") == 7


@each_page
def test_a_pages_snippets_work(page, write):
    """In the page's order. Each whole game becomes game.xml, for the commands after it."""
    for name in ("game.xml", "games/pong.xml"):
        write(PONG.read_bytes(), name)
    Image.new("RGB", (256, 96)).save("hero.png")
    Image.new("RGB", (4, 3)).save("teams.png")
    write(aseprite.file((8, 8), [aseprite.tags(("hop", 0, 0, "forward", 0))]), "hero.aseprite")
    assert "```" not in prose(page)
    game = ""
    for language, code in blocks(page):
        named = re.match(r"(?:#|//|<!--) file: (\S+).*\n", code)
        if named:
            write(code, named[1])
        if language == "python" and named:
            play(write(f'<game><plugin file="{named[1]}"/><scene name="a"/></game>', "host.xml"), 1)
        elif named:
            assert re.search(rf'(file="|\$ engine .*){named[1]}', page.read_text("utf-8")), "unused"
        elif language == "python":
            exec(code, {})
        elif page == TUTORIAL and language in ("xml", "diff"):
            Path("game.xml").write_text(game := follow(game, language, code), "utf-8")
            play("game.xml")
        elif language == "xml":
            play(write(code))
        elif language in ("csv", "json"):  # these have no comments in which to name themselves
            write(code, re.search(rf'file="(\S+\.{language})"', page.read_text("utf-8"))[1])
        elif language == "sh":
            for line in code.splitlines():
                shell(line)
        elif language == "console":
            line, _, printed = code.removeprefix("$ engine ").partition("\n")
            assert run(shlex.split(line)).stdout == printed
        else:  # only a sample of output may go unchecked
            assert language == "text" and not re.match(r"<|engine ", code), f"Nothing runs:\n{code}"


@functools.cache
def library_routines():
    """The attributes of each."""
    return {
        routine.get("name"): {"if", *routine.xpath("var/@name")}
        for path in ROOT.glob("engine/libraries/*.xml")
        for routine in etree.parse(path).iter("routine")
    }


@each_page
def test_the_commands_and_elements_in_a_pages_prose_exist(page):
    for name, rest in re.findall(r"`engine (\w+)(.*?)`", prose(page)):
        options = {
            option for parameter in app.get_command(None, name).params for option in parameter.opts
        }
        assert set(re.findall(r"--[\w-]+", rest)) <= options
    written = re.findall(
        r'<(\w+)((?: \w+(?:="[^"]*")?)*)/?>', " ".join(re.findall(r"`(.*?)`", prose(page)))
    )
    known = library_routines() | built_in_attributes()
    for tag, attributes in written:
        if tag not in NOT_BUILT_IN and f'<routine name="{tag}"' not in page.read_text("utf-8"):
            assert set(re.sub(r'=".*?"', "", attributes).split()) <= known[tag], tag


@each_page
def test_a_pages_links_lead_somewhere(page):
    def is_sound(link):
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        return target.exists() and (not anchor or anchor in anchors(target))

    assert not [link for link in links(page) if not is_sound(link)]


def test_the_readme_lists_every_page():
    assert {f"docs/{page.name}" for page in DOCS.glob("*.md")} <= set(links(README))


def test_the_gallery_has_every_game_and_stays_small():
    shown, pictures = set(links(DOCS / "gallery.md")), list(DOCS.glob("images/*"))
    assert {f"../{game.relative_to(ROOT).as_posix()}" for game in GAMES} <= shown
    used = {(page.parent / link).resolve() for page in PAGES for link in links(page)}
    assert set(pictures) <= used
    assert sum(picture.stat().st_size for picture in pictures) < 1_500_000


def test_the_tutorial_can_be_followed_with_the_game_running_and_ends_as_the_example(write):
    shell("engine new Firefly")
    path = Path("Firefly/game.xml").resolve()
    editor = LiveEditor(game := engine.load(path))
    for stage in tutorial_stages():
        game.step(60)
        path.write_text(stage, "utf-8")
        assert editor.reload([path]), editor.error
    assert game.eval("ship.fuel == 100 and round(ship.y) == 280 and count('miner') == 1")
    game.press("thrust")
    game.step(240)
    assert game.eval("not ship and over.visible")
    finished = (ROOT / "games/examples/firefly.xml").read_text("utf-8").partition("\n")[2]
    assert finished == stage.replace("game.xsd", "../../schemas/game.xsd")


def test_the_readmes_mistake_is_what_check_prints(write):
    (_, game), (_, printed) = blocks(README, "xml", "text")
    name = write(game.replace('fill="gold"', 'fil="gold"'), "catch.xml")
    assert command("check", name).stdout.startswith(printed)

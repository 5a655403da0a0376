import random
import re

import pytest
from helpers import GAMES, PONG, ROOT, command, pixels
from PIL import Image

import engine
from engine.app.loading import compile_game
from engine.logic.testing import play_test

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def pass_its_tests(path):
    program = compile_game(path)
    for test in program.tests:
        play_test(engine.Game(program, scene=test.scene), test)
    return len(program.tests)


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


@pytest.mark.parametrize("page", PAGES, ids=lambda path: path.name)
def test_the_manuals_snippets_work_and_its_links_lead_somewhere(page, write, monkeypatch):
    text = page.read_text("utf-8")
    for link in re.findall(r"\]\(([^)#]+)", text):
        assert (page.parent / link).exists(), link
    write(PONG.read_bytes(), "games/pong.xml")
    Image.new("RGB", (256, 96)).save("hero.png")
    for language, code in re.findall(r"```(xml|python|glsl)\n(.*?)```", text, re.DOTALL):
        if language == "xml":
            pass_its_tests(write(code))
            game = engine.load("game.xml")
            game.step(10)
            game.draw()
        elif language == "glsl":
            write(code, re.match(r"// file: (\S+)", code)[1])
        elif plugin := re.match(r"# file: (\S+)", code):
            write(code, plugin[1])
            game = engine.load(write(f'<game><plugin file="{plugin[1]}"/><scene name="a"/></game>'))
            game.step()
            game.draw()
        else:
            exec(code, {})


def test_the_readmes_mistake_is_what_check_prints(write):
    game, printed = re.findall(r"```(?:xml|text)\n(.*?)```", PAGES[0].read_text("utf-8"), re.DOTALL)
    name = write(game.replace('fill="gold"', 'fil="gold"'), "catch.xml")
    assert command("check", name).stdout.startswith(printed)

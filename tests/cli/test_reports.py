import os
from pathlib import Path
from xml.etree import ElementTree

from helpers import command
from PIL import Image

GAME = """<game size="40 30">
  <var name="word" value="a"/>
  <scene name="main"><entity name="box"><shape box="200 200" fill="blue"/></entity></scene>
  <test name="fine"><expect that="true"/></test>
  <test name="../red &lt;&amp;&gt; é"><set name="box.shape.fill" to="'red'"/><expect that="false"/></test>
  <test name="Red é!"><expect that="game.word == ']]&gt;'"/></test>
</game>"""


def test_each_failure_gets_its_own_picture(write):
    result = command("test", write(GAME))
    pictures = {p.name: Image.open(p).getpixel((5, 5)) for p in Path("test-failures").iterdir()}
    assert pictures == {"game-red-é.png": (255, 0, 0), "game-red-é-2.png": (0, 0, 255)}
    assert "Screenshot: test-failures/game-red-é.png" in result.stdout


def test_the_report_tells_passes_failures_and_games_that_do_not_load(write):
    options = ["--junit", "out/report.xml", "--screenshots", "shots"]
    for _ in range(2):  # the second replaces the first
        assert command("test", write(GAME), "absent\x1b.xml", *options).returncode == 1
    root = ElementTree.parse("out/report.xml").getroot()
    assert [root.get(key) for key in ("tests", "failures", "errors")] == ["4", "2", "1"]
    cases = list(root.iter("testcase"))
    assert [(case.get("name"), [child.tag for child in case]) for case in cases] == [
        ("fine", []),
        ("../red <&> é", ["failure", "system-out"]),
        ("Red é!", ["failure", "system-out"]),
        ("loading", ["error"]),
    ]
    assert cases[2][0].text.startswith("game.xml:6: Expected game.word == ']]>'")
    assert cases[1][1].text == "[[ATTACHMENT|shots/game-red-é.png]]"


def test_a_report_never_replaces_a_game(write):
    result = command("test", "--junit", write(GAME), write(GAME, "other.xml"))
    assert "is not a test report" in result.stderr and Path("game.xml").read_text() == GAME


def test_failures_are_reported_with_no_opengl(write):
    env = os.environ | {"MESA_GL_VERSION_OVERRIDE": "2.1"}
    result = command("test", write(GAME), env=env)
    assert result.stdout.count("No screenshot: Drawing needs OpenGL 3.3") == 2
    assert result.stdout.endswith("1 passed, 2 failed\n") and not Path("test-failures").exists()

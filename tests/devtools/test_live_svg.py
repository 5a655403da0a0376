"""An edited SVG has only its changed shapes worked out again, and looks as it would from the start."""

from pathlib import Path

import pytest
from helpers import pixels

import engine
from engine.assets.svg import reader
from engine.devtools.live_editing import LiveEditor

SVG = """<svg xmlns="http://www.w3.org/2000/svg" width="100" height="100">
  <style>.rim {{ stroke-width: 4 }}</style>
  <defs><path id="peak" d="M0 0L30 0L15 -20Z"/><clipPath id="window"><rect width="40" height="99"/></clipPath></defs>
  {}
</svg>"""
SHAPES = """<g fill="red" fill-rule="evenodd" transform="translate(5 0)">
  <use href="#peak" x="50" y="30"/>
  <path d="M0 0h40v40h-40z M10 10h20v20h-20z"/>
  <circle class="rim" cx="70" cy="70" r="15" stroke="blue"/>
  <rect y="60" width="50" height="30" fill="lime" clip-path="url(#window)"/>
</g>"""
KEY_FRAMES = f'<g>{SHAPES}</g><g transform="rotate(20 50 50)">{SHAPES}</g>'
USES = {
    "level": ('<level file="art.svg"/>', SHAPES),
    "morph": (
        """<entity x="50" y="50"><drawing file="art.svg"/>
        <animation fps="1" speed="0" time="0.5"/></entity>""",
        KEY_FRAMES,
    ),
}


@pytest.fixture(params=USES)
def game(request, load, write):
    scene, content = USES[request.param]
    write(SVG.format(content), "art.svg")
    return load(scene, root='size="100 100"')


def edit(game, old, new):
    path = Path("art.svg")
    path.write_text(path.read_text().replace(old, new))
    editor = LiveEditor(game)
    assert editor.reload([path]), editor.error
    return pixels(game)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("L15 -20", "L15 -28"),
        ('width="40"', 'width="20"'),
        ("stroke-width: 4", "stroke-width: 9"),
        ("evenodd", "nonzero"),
        ("translate(5", "translate(9"),
        ('x="50"', 'x="60"'),
        ('fill="red"', 'fill="white"'),
        ('fill="lime"', 'fill="lime" opacity="0.5"'),
    ],
)
def test_an_edit_shows_whatever_a_shape_takes_it_from(game, write, old, new):
    before, after = pixels(game), edit(game, old, new)
    write(Path("art.svg").read_text(), "copy/art.svg")
    fresh = engine.load(write(Path("game.xml").read_text(), "copy/game.xml"))
    assert (after != before).any() and (after == pixels(fresh)).all()


def test_only_the_edited_shape_is_filled_again(game, monkeypatch):
    pixels(game)
    calls, filled = [], reader.filled
    monkeypatch.setattr(reader, "filled", lambda *given: calls.append(1) or filled(*given))
    edit(game, "L15 -20", "L15 -28")
    assert len(calls) == Path("art.svg").read_text().count("<use")

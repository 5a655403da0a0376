import numpy as np
import pytest
from helpers import pixels
from PIL import Image

import engine
from engine.features.graphics.text import meshes

NASTY = "[b]x[/b] [color=red] [icon=none] \\[/i]"
WHO = f'<var name="who" type="text" value="{NASTY}"/>'


def label(attributes, inside="", name="e"):
    return f'<entity name="{name}" x="400" y="300"><text size="40" {attributes}/>{inside}</entity>'


def ink(picture):
    return Image.fromarray(picture.max(axis=2).astype(np.uint8)).getbbox()


def has(picture, color):
    return bool((picture == color).all(axis=2).any())


@pytest.mark.parametrize(
    "text",
    [
        "[Space] to jump",
        "Press [b]",
        "[i] Inventory [b] Bag",
        "[[1, 2]]",
        "[x=1] [/] [/help]",
        "a\\b [icon]",
    ],
)
def test_brackets_that_are_no_tags_stay(load, text):
    value = load(label(f'value="{text}"'))["e"].text.value
    assert (value, type(value)) == (text, str)


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("Press [b] for [b]bombs[/b]", "Press [b] for bombs"),
        ("[[b]Space[/b]]", "[Space]"),
        ("\\[b]x\\[/b]", "[b]x[/b]"),
        ("{{[i]a[/i]}}", "{a}"),
        ("[b]{game.who}[/b]", NASTY),
        ("[{'b'}]x[{'/b'}]", "[b]x[/b]"),
    ],
)
def test_what_is_shown(load, written, shown):
    game = load(label(f'value="{written}"'), WHO)
    assert game.eval("text(e.text.value)") == shown
    assert game.eval("text_length(e)") == len(shown)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a[/b]", "[/b] closes nothing"),
        ("[color=red]a", "[color=red] is never closed"),
        ("[colour=red]{1}[/colour]", "Did you mean 'color'"),
        ("[color=rde]{1}[/color]", "'rde' is not a CSS colour"),
        ("[color]a[/color]", "needs a value"),
        ("[b=1]a[/b]", "takes no value"),
        ("[icon=coin]", "no icon 'coin'"),
        ("{markup('[icon=coin]')}", "no icon 'coin'"),
    ],
)
def test_a_mistake_is_located_at_load(mistakes, text, message):
    (found,) = mistakes("\n" + label(f'value="{text}"'))
    assert message in found and "game.xml:2" in found


@pytest.mark.parametrize(
    "action",
    [
        '<call routine="say" line="a [color=red]{game.who}[/color]"/>',
        """<set name="e.text.value" to="'a [color=red]' + game.who + '[/color]'"/>""",
        """<set name="e.text.value" to="'a ' + markup('[color={c}]{n}[/color]', ['n': game.who, 'c': 'red'])"/>""",
        """<set name="e.text.value" to="join(['a', game.lines[0]])"/>""",
        '<change target="e"><text value="a [color=red]{game.who}[/color]"/></change>',
    ],
)
def test_markup_travels_and_values_stay_text(load, action):
    top = f"""{WHO}<var name="lines" value="[markup('[color=red]{{n}}[/color]', ['n': game.who])]"/>
      <routine name="say"><var name="line" type="markup"/>
        <wait seconds="0.1"/><set name="e.text.value" to="line"/></routine>"""
    game = load(label("") + f'<on event="start">{action}</on>', top)
    game.step(2)
    game.save("middle")
    game.step(10)
    expected = pixels(load(label('value="a [color=red]{game.who}[/color]"'), WHO))
    assert str(game["e"].text.value) == f"a {NASTY}"
    assert has(expected, (255, 0, 0)) and np.array_equal(pixels(game), expected)
    game.restore("middle")
    game.step(10)
    assert np.array_equal(pixels(game), expected)


def test_python_opts_in_and_a_change_of_style_alone_is_seen(load):
    game = load(label('value="{game.who}"') + label('value="{e.text.value}"', name="copy"), WHO)
    game["e"].text.value, before = "HH", game.state_hash()
    game.step()
    assert not has(pixels(game), (255, 0, 0))
    game["e"].text.value = engine.markup("[color=red]{a}[/color]H", {"a": "H"})
    game.step()
    assert game["copy"].text.value == engine.markup("[color=red]H[/color]H")
    assert has(pixels(game), (255, 0, 0)) and game.state_hash() != before


@pytest.mark.parametrize(("tag", "field"), [("b", 'weight="bold"'), ("i", 'italic="true"')])
def test_a_tag_gives_the_built_in_fonts_own_style(load, tag, field):
    tagged = pixels(load(label(f'value="[{tag}]Ag[/{tag}]"')))
    assert np.array_equal(tagged, pixels(load(label(f'value="Ag" {field}'))))


def test_opacity_fades_every_part(load):
    parts = 'value="[color=red]I[/color] I" stroke="lime" stroke_width="3" shadow="blue" shadow_offset="90 0"'
    whole, faded = (pixels(load(label(f'{parts} opacity="{n}"'))) for n in (1, 0.2))
    for color in np.array([(1, 0, 0), (1, 1, 1), (0, 1, 0), (0, 0, 1)]):
        assert has(whole, color * 255) and has(faded, color * 51)


@pytest.mark.parametrize("root", ["", 'pixel_art="true"'])
def test_an_outline_and_a_shadow_reach_as_far_as_they_say(load, root):
    plain, outlined, shadowed = (
        np.array(ink(pixels(load(label(f'value="HOH" {more}'), root=root))))
        for more in ("", 'stroke="red" stroke_width="3"', 'shadow="red" shadow_offset="5 7"')
    )
    assert (outlined - plain).tolist() == [-3, -3, 3, 3]
    assert (shadowed - plain).tolist() == [0, 0, 5, 7]


def test_an_icon_keeps_its_colours_and_counts_as_a_character(load, tmp_path):
    image = Image.new("RGB", (16, 8), "blue")
    image.paste("lime", (8, 0, 16, 8))
    image.save(tmp_path / "icons.png")
    top = '<icon name="gem" image="icons.png" grid="8 8" frame="1"/>'
    game = load(label('value="a[icon=gem]b" fill="red"'), top)
    assert (pixels(game) == (0, 255, 0)).all(axis=2).sum() == 40 * 40
    assert game.eval("text_length(e)") == 3


def test_a_typewriter_shows_graphemes_in_place_and_builds_no_mesh(load, monkeypatch):
    game = load(label('value="[b]one[/b] tw\u0301o three" wrap="150" stroke="red"'))
    whole = pixels(game)
    assert game.eval("text_length(e)") == 13
    game["e"].text.shown = 0
    assert not pixels(game).any()
    monkeypatch.setattr(meshes, "block_of", None)
    inked = []
    for count in range(14):
        game["e"].text.shown = count + 0.5
        picture = pixels(game).any(axis=2)
        assert not (picture & ~whole.any(axis=2)).any()
        inked.append(picture.sum())
    assert (np.diff(inked) > 0).tolist() == [each != " " for each in "one two three"]
    assert np.array_equal(pixels(game), whole)


@pytest.mark.parametrize("tag", ["wave", "shake"])
def test_only_what_is_tagged_moves(load, tag):
    game = load(label(f'value="HHH    [{tag}]HHH[/{tag}]"'))
    first, snapshot = pixels(game), game.snapshot()
    game.step(9)
    moved = (pixels(game) != first).any(axis=(0, 2))
    assert moved[400:].any() and not moved[:400].any()
    game.restore(snapshot)
    assert np.array_equal(pixels(game), first)


@pytest.mark.parametrize(("valign", "side"), [("top", -1), ("bottom", 1)])
@pytest.mark.parametrize("height", [0, 300])
def test_vertical_alignment(load, valign, side, height):
    words = 'value="H&#10;H"'
    rect = f'<rect height="{height}"/>' * bool(height)
    centred, aligned = (
        ink(pixels(load(label(f"{words} {v}", rect)))) for v in ("", f'valign="{valign}"')
    )
    assert aligned[1] - centred[1] == side * (height - 100) / 2


def test_a_tween_of_size_reuses_glyphs(load):
    grow = '<on event="start"><tween name="self.text.size" to="56" seconds="1"/></on>'
    game = load(label('value="8"', grow))
    for _ in range(60):
        game.step()
        game.draw(0.5)
    assert len(game.renderer.atlas._packed) < 8

"""What passes a limit is refused, with its file and line. Unchecked, most of these never finish."""

import gzip
import re
import struct
from pathlib import Path

import pytest
from helpers import ROOT, pixels

import engine
from engine import errors, file_cache
from engine.app.loading import compile_game
from engine.app.recording import Replay
from engine.assets import clips, images, waves
from engine.assets.svg import document, reader
from engine.compiler import elements, inheritance, routines
from engine.document import reading
from engine.features.audio.sounds import Sound
from engine.features.graphics.particles import painter
from engine.features.graphics.text import text
from engine.features.physics import sweeps
from engine.features.terrain import cells
from engine.geometry import boxes, curves, outline
from engine.language.actions import entities
from engine.runtime import dispatcher, selecting
from engine.runtime.scene import MAX_COMMANDS, MAX_WORK
from engine.saving import container
from engine.schema import field_types, values
from engine.world import operations, world

SOUNDS = ROOT / "tests/features/audio/sounds"
SVG = '<svg xmlns="http://www.w3.org/2000/svg">\n{}</svg>'
STAR = " ".join(f"{at % 2 * 500},{at * 7919 % 1009}" for at in range(1000))


def chain(form, count):
    """`form` for each number, with that of the next."""
    return "".join(form.format(at, at + 1) for at in range(count))


def on_tick(actions):
    return f'<on event="tick">{actions}</on>'


def let(expression):
    return on_tick(f'<let name="a" to="{expression}"/>')


def refusal(load, *arguments, **options):
    with pytest.raises(engine.GameError) as caught:
        game = load(*arguments, **options)
        game.step()
        game.draw(1, (8, 8))
    assert all(problem.origin for problem in caught.value.problems)
    return str(caught.value)


TWO_OF_THE_NEXT = (
    '<template name="t{0}"><entity extends="t{1}"/><entity extends="t{1}"/></template>'
)
IN_REPEATS = '<repeat count="1">' * 50 + '<entity extends="t{1}"/>' + "</repeat>" * 50
IN_IFS = '<if that="true">' * 50 + '<call routine="r{1}"/>' + "</if>" * 50
CASES = {
    "templates that multiply": ("", chain(TWO_OF_THE_NEXT, 40) + '<template name="t40"/>', "A template holds at most"),
    "repeats in templates": ("", chain(f'<template name="t{{0}}">{IN_REPEATS}</template>', 30), "over 64 deep"),
    "ifs in routines": ("", chain(f'<routine name="r{{0}}">{IN_IFS}</routine>', 30), "nested at most 64"),
    "a long path": (on_tick(f'<set name="game.a{"[0]" * 2000}" to="1"/>'), '<var name="a" value="[]"/>', "nested"),
    "many signs": (on_tick(f'<set name="{"-" * 100_000}1" to="1"/>'), "", "nested"),
    "many quotes": (let("'\\" * 200_000), "", "Cannot read"),
    "many digits": (f'<entity x="{"1" * 500_000}x"/>', "", "Expected a number"),
    "many colours": ("", f'<particles name="a" color="{"red " * 50_000}"/>', "up to 64"),
    "many comments": ("<!--" * 200_000, "", "XML is broken"),
    "half a character": (let(r"'\ud800'"), "", "no character"),
    "lists of lists": (let("text([[0] * 999999] * 999999)"), "", "at most 1,000,000"),
    "one list many times": (on_tick(f'<let name="a" to="[0] * 300000"/><log text="{{[{"a," * 5000}]}}"/>'), "", "at most 1,000,000"),
    "lists of long texts": (let("['a' * 99999 + text(i) for i in range(9999)]"), "", "at most 1,000,000"),
    "saves in a loop": (on_tick('<repeat count="1000000"><save/></repeat>'), "", "at most 1,000 times"),
    "a chain of children": (
        '<entity name="top"/>' + on_tick('<let name="p" to="top"/><repeat count="9999"><spawn parent="{p}" as="p"/></repeat>'),
        "",
        "nested at most 1,000",
    ),
    "a chain of parents": (
        '<entity name="top"/>' + on_tick('<let name="p" to="top"/><repeat count="9999"><spawn as="q"/><reparent target="{p}" parent="{q}"/><set name="p" to="q"/></repeat>'),
        "",
        "nested at most 1,000",
    ),
    "a long text": ("""<entity><text value="{'a ' * 400000}"/></entity>""", "", "shows at most"),
    "a scribble": (f'<entity><shape points="{STAR}"/></entity>', "", "cross itself"),
    "a scribbled path": (f'<entity><collider path="M{STAR}"/></entity>', "", "cross itself"),
    "long curves": (f'<entity><shape path="M0 0{" c0 1e6 1e6 1e6 1 0" * 2000}"/></entity>', "", "points"),
    "a heap of movers": ('<repeat count="4000"><entity><collider circle="9"/><mover response="bounce"/></entity></repeat>', "", "pairs"),
    "a heap of bodies": ('<repeat count="4000"><entity><collider circle="9"/><body/></entity></repeat>', "", "pairs"),
    "a vast terrain": ('<entity><terrain box="99000 99000"/></entity>', "", "too large"),
    "a vast fill": (on_tick('<fill circle="1e9"/>'), "", "too large"),
    "a vast body": ('<entity scale="1e12">' * 9 + '<collider circle="1"/><body/>' + "</entity>" * 9, "", "its scale"),
}  # fmt: skip


@pytest.mark.parametrize(("scene", "top", "message"), CASES.values(), ids=CASES)
def test_what_passes_a_limit_is_refused(load, scene, top, message):
    assert message in refusal(load, scene, top)


@pytest.mark.parametrize(
    "action",
    [
        '<let name="b" to="game.a"/><set name="b[0]" to="1"/>',
        '<let name="b" to="sum(game.a)"/>',
        '<if that="game.a == game.a"/>',
        '<if that="-1 in game.a"/>',
        '<let name="b" to="len(game.a[1:])"/>',
        '<spawn as="b"/>',
    ],
)
def test_long_lists_and_spawns_count_as_work(load, monkeypatch, action):
    monkeypatch.setattr("engine.runtime.scene.MAX_WORK", 5000)
    scene, top = '<repeat count="1000">{}</repeat>', '<var name="a" value="{range(1000)}"/>'
    assert "turns of loops" in refusal(load, on_tick(scene.format(action)), top)
    load(on_tick(scene.format('<let name="b" to="game.a[5] + len(game.a)"/>')), top).step(9)


def test_nested_chains_of_comparisons_do_not_multiply_the_code(load):
    nested = f"{'(0 lt ' * 40}self.x{' lt 3)' * 40}"
    rule = f'<on event="tick" if="{nested}"><set name="self.y" to="1"/></on>'
    game = load(f'<repeat count="30" as="i"><entity tags="t" x="{{i}}">{rule}</entity></repeat>')
    game.step()
    assert [each.y for each in game.all("t")] == [0, 1, 1] + [0] * 27


def test_any_number_of_entities_may_ask_for_a_scene(load):
    scene = on_tick('<goto scene="end"/>').join(
        ['<repeat count="3000"><entity>', "</entity></repeat>"]
    )
    game = load(scene, '<scene name="end"/>')
    game.step()
    assert game.scene == "end"


def test_what_is_used_twice_is_worked_out_once(load):
    lets = '<let name="v0" to="1"/>' + chain('<let name="v{1}" to="v{0} + v{0}"/>', 50)
    top = '<var name="n" value="0"/>'
    game = load(on_tick(f'{lets}<set name="game.n" to="v50"/>'), top)
    game.step()
    assert game.eval("game.n") == 2**50


def test_checking_stops_after_many_mistakes(mistakes):
    found = mistakes('<entity q="1"/>\n' * 5000)
    assert len(found) == errors.MAX_PROBLEMS + 1
    assert found[-1] == "game.xml:201: Checking stops here, after 200 mistakes."


def test_elements_are_counted(load, write, monkeypatch):
    monkeypatch.setattr(reading, "MAX_ELEMENTS", 20)
    assert "game.xml:19: A file holds at most 20" in refusal(load, "<entity/>\n" * 30)
    write(SVG.format("<g/>\n" * 30), "a.svg")
    assert "a.svg:21: A file holds at most 20" in refusal(load, '<level file="a.svg"/>')


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (chain('<g id="u{1}"><use href="#u{0}"/><use href="#u{0}"/></g>', 40).join(['<defs><g id="u0"/>', '</defs><use href="#u40"/>']), "at most 100,000 objects"),
        (chain('<clipPath id="c{0}" clip-path="url(#c{1})"/>', 2000) + '<g clip-path="url(#c0)"/>', "nested too deeply"),
        (f'<polygon points="{STAR}"/>', "cross itself"),
    ],
    ids=["clones", "clips", "scribble"],
)  # fmt: skip
def test_drawings_that_pass_a_limit(load, write, content, message):
    write(SVG.format(content), "a.svg")
    assert re.match(rf"a\.svg:\d: .*{message}", refusal(load, '<level file="a.svg"/>'))


@pytest.mark.parametrize(
    "use",
    [
        lambda load: engine.load("big"),
        lambda load: load("", '<include file="big"/>'),
        lambda load: load("", '<sound name="a" file="big"/>'),
        lambda load: load('<level file="big"/>'),
        lambda load: load('<entity><sprite sheet="big"/></entity>'),
        lambda load: load('<entity><effect file="big"/></entity>'),
        lambda load: load().restore("big"),
        lambda load: Replay(load().program, Path("big")),
    ],
)
def test_a_huge_file_is_not_read(load, use):
    with Path("big").open("wb") as file:
        file.truncate(file_cache.MAX_FILE_SIZE + 1)
    with pytest.raises(engine.GameError, match=r"big.*at most 200 MB"):
        use(load)


def test_a_save_that_could_not_be_read_is_not_written(load, monkeypatch):
    game = load(top='<var name="a" value="[]"/>')
    game.save("a.save")
    game.set("game.a", [1] * 5000)
    game.save("b.save")
    monkeypatch.setattr(container, "MAX_VALUES", 4000)
    with pytest.raises(engine.GameError, match=r"Cannot save a\.save.*4,000 values"):
        game.save("a.save")
    with pytest.raises(engine.GameError, match=r"Cannot restore b\.save"):
        game.restore("b.save")
    game.restore("a.save")
    assert game.eval("game.a") == []


def test_a_slot_that_is_too_large_fails_and_the_game_goes_on(load, monkeypatch):
    game = load(
        '<on event="tick"><save/></on>'
        '<on event="slot_failed"><set name="game.why" to="event.reason"/></on>',
        '<var name="why" type="text"/>',
    )
    monkeypatch.setattr(container, "MAX_VALUES", 10)
    game.step()
    assert "10 values" in game.eval("game.why") and not game.eval("saved()")


def test_a_save_of_a_body_under_a_tiny_parent_is_taken(load):
    body = '<entity name="a"><collider box="9 9"/><body/></entity>'
    game = load(f'<entity scale="1e-300">{body}</entity>', settings='gravity="0 500"')
    game.step(3)
    game.save("a.save")
    game.step()
    game.restore("a.save")
    assert game.tick == 3


def test_a_save_is_not_unpacked_without_end(load, write, monkeypatch):
    game = load()
    game.save("a.save")
    write(gzip.compress(b" " * 10**6) + Path("a.save").read_bytes(), "a.save")
    monkeypatch.setattr(container, "MAX_FILE_SIZE", 10**6)
    with pytest.raises(engine.GameError, match="damaged"):
        game.restore("a.save")


def test_a_small_file_of_a_long_sound_is_not_decoded_whole(load, write, monkeypatch):
    monkeypatch.setattr(waves, "LONGEST_PLAYED", 2)
    form = struct.pack("<IHHIIHH", 16, 1, 1, 1, 1, 1, 8)  # one sample a second
    write(b"RIFF\xc4\x86\1\0WAVEfmt " + form + b"data\xa0\x86\1\0" + bytes(100_000), "a.wav")
    with pytest.raises(engine.GameError, match=r"'a\.wav' is too long"):
        load(top='<sound name="a" file="a.wav"/>').declared(Sound)["a"].samples()


def test_any_damage_to_an_ogg_file_is_seen_before_the_decoder_has_it(mistakes, load, write):
    data = (SOUNDS / "a440.ogg").read_bytes()
    for at in (0xAA, 0x6D, len(data) - 9):  # the first crashes it
        write(data[:at] + b"\xff\xff\xff\x7f" + data[at + 4 :], f"{at}.ogg")
        assert "is damaged" in mistakes(top=f'<sound name="a" file="{at}.ogg"/>')[0]
    write(data + b"TAG".ljust(128), "tagged.ogg")
    load(top='<sound name="a" file="tagged.ogg"/>')


def test_a_clip_has_few_enough_frames(mistakes, write):
    write((ROOT / "games/examples/parts/frog.png").read_bytes(), "a.png")
    clip = f'<animation><clip name="a" frames="{"0-999 " * 11}"/></animation>'
    assert (
        "at most 10,000"
        in mistakes(f'<entity><sprite image="a.png" grid="2 2"/>{clip}</entity>')[0]
    )


def test_too_many_particles_are_thinned_even_in_an_empty_scene(load, monkeypatch):
    monkeypatch.setattr(painter, "MAX_BIRTHS", 1000)
    bursts = '<repeat count="500"><burst particles="a" count="500000" x="4" y="4"/></repeat>'
    game = load(on_tick(bursts), '<particles name="a" color="red" speed="0"/>', 'size="8 8"')
    game.step()
    assert pixels(game)[4, 4].tolist() == [255, 0, 0]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    "speck",
    [
        '<entity><light radius="1e-300" softness="0"/></entity>',
        '<entity scale="1e-300"><vision fill="red"/></entity>',
    ],
)
def test_what_is_too_small_to_see_prints_no_warning(load, speck):
    wall = '<entity y="20"><terrain box="300 20"/></entity>'
    assert not pixels(load(wall + speck, root='size="8 8"')).any()


@pytest.mark.filterwarnings("error")
def test_an_outline_of_almost_no_size_casts_no_shadow(load):
    lit = '<entity x="4" y="4"><shape box="8 8"/></entity><entity><light/></entity>'
    speck = '<entity><occluder circle="5e-324"/></entity>'
    with_it, without = (pixels(load(s, root='size="8 8"')) for s in (lit + speck, lit))
    assert (with_it == without).all()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("part", ['<camera follow="far"/>', '<face target="far"/>'])
def test_a_parent_of_almost_no_scale_leaves_a_game_that_can_be_saved(load, part):
    game = load(
        f'<entity name="far" x="1e9"/><entity scale="1e-300"><entity>{part}</entity></entity>'
    )
    game.step()
    before = game.state_hash()
    game.save("game.save")
    game.restore("game.save")
    assert game.state_hash() == before


def test_a_landscape_far_out_of_view_is_not_drawn(load):
    game = load('<entity y="1e6"><landscape size="200 200"/></entity>', root='size="8 8"')
    assert not pixels(game).any()


@pytest.mark.parametrize(
    "expression",
    [
        *("__import__('os')", "open('x', 'w')", "eval('1')", "self.__class__", "self._record"),
        *("(lambda: 1)()", "f'{1}'", "r.game", "np.pi", "weighed(1, 2)", "game.__dict__"),
        *("self.parent._record", "get(['a': self], 'a')._record", "[e._record for e in [self]]"),
    ],
)
def test_an_expression_cannot_reach_python(load, expression):
    assert refusal(load, f"<entity>{let(expression)}</entity>").startswith("game.xml:1: ")


def test_text_never_becomes_code(load, write):
    odd = "')+open('ran','w')+(' \\ {{0}} &quot;"
    top = f'<var name="a" value="{odd}"/><var name="b" value="{odd}{{game.a}}"/>'
    assert load(top=top).eval("game.b") == "')+open('ran','w')+(' \\ {0} \"" * 2
    assert not Path("ran").exists()


def test_only_a_plugin_element_runs_python(load, write):
    write("open('ran', 'w').close()", "a.py")
    write(SVG.format('<script href="a.py"/><plugin file="a.py"/>'), "a.svg")
    for scene, top in [
        ('<plugin file="a.py"/>', ""),
        ("", '<include file="a.py"/>'),
        ("", '<include library="../../a"/>'),
        ('<entity><sprite image="a.py" sheet="a.py"/></entity>', ""),
    ]:
        refusal(load, scene, top)
    load('<level file="a.svg"/>')
    assert not Path("ran").exists()
    compile_game(write('<game><plugin file="a.py"/><scene name="a"/></game>'))
    assert Path("ran").exists()


LIMITS = {
    "Bytes": file_cache.MAX_FILE_SIZE,
    "Elements in a game file": reading.MAX_ELEMENTS,
    "Nesting of elements": elements.MAX_DEPTH,
    "Entities in one template": inheritance.MAX_TEMPLATE_ENTITIES,
    "Actions that calls copy": routines.MAX_INLINED,
    "Mistakes": errors.MAX_PROBLEMS,
    "A number in a field": int(field_types.MAX_NUMBER),
    "Characters in a text": values.MAX_LENGTH,
    "Nesting of lists": values.MAX_LIST_DEPTH,
    "Entities alive": world.MAX_ENTITIES,
    "Nesting of entities": selecting.MAX_HIERARCHY_DEPTH,
    "Turns of one": elements.MAX_ITERATIONS,
    "Work": MAX_WORK,
    "Events that each": dispatcher.MAX_EVENT_CHAIN,
    "Saves, loads": MAX_COMMANDS,
    "Pairs of colliders": boxes.MOST_OVERLAPS,
    "Pairs that are tried": sweeps.MOST_SWEEPS,
    "A `<spawn>`": entities.WORK_PER_SPAWN,
    "Items of a list": operations._ITEMS_PER_WORK_UNIT,
    "Pixels on an image's side": images.MAX_IMAGE_SIDE,
    "Frames": clips.MAX_FRAMES,
    "Characters that": text.MAX_TEXT_LENGTH,
    "Points on the curves": curves.MOST_POINTS,
    "Times that an outline": outline.MOST_CROSSINGS,
    "Objects in a drawing": reader.MAX_OBJECTS,
    "Points in a drawing": reader.MAX_POINTS,
    "Nesting of a drawing": document.MAX_DEPTH,
    "The area of": cells.LARGEST_PIECE,
    "Particles born": painter.MAX_BIRTHS,
    "Seconds of a sound": waves.LONGEST_PLAYED,
    "Values in a save": container.MAX_VALUES,
}


def test_the_page_of_limits_is_current():
    rows = re.findall(
        r"^\| (.*?) \| [a-zA-Z ]*(\d[\d,]*)", (ROOT / "docs/limits.md").read_text("utf-8"), re.M
    )
    for start, limit in LIMITS.items():
        assert [number for what, number in rows if what.startswith(start)] == [f"{limit:,}"], start


def test_too_many_impacts_in_a_tick_are_refused(load, monkeypatch):
    monkeypatch.setattr(sweeps, "MOST_SWEEPS", 500)
    game = load(
        """<repeat count="30" as="i">
        <entity x="{i * 10}" vx="{(i % 2 - 0.5) * 9e4}"><collider circle="2"/><mover/></entity></repeat>"""
    )
    with pytest.raises(engine.GameError, match=r"game\.xml:2: .* at most 500 pairs for an impact"):
        game.step()


def test_a_cut_too_large_to_save_is_refused(mistakes):
    (message,) = mistakes('<entity scale="1e12"><terrain box="20 20" cut="true"/></entity>')
    assert "game.xml:1" in message and "within 1,000,000,000,000 pixels" in message

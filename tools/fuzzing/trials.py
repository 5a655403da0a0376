"""Fuzz trials. Each writes files into a folder made by `lay_out_yard`, and loads them.

That must be the working folder. A trial may raise GameError with a file and line. Any other
exception is a bug in the engine.
"""

import gzip
import io
import json
import random
import re
import shutil
from functools import cache
from pathlib import Path
from xml.sax.saxutils import quoteattr

from PIL import Image

import engine
from engine.app.loading import compile_game
from engine.app.recording import Replay, start
from engine.assets.fonts.stack import default_face
from engine.devtools.po_updates import update_po
from engine.devtools.translating import source_messages, untranslated
from engine.features.audio.sounds import Sound
from fuzzing import aseprite, damage, expressions, fields

ROOT = Path(__file__).resolve().parents[2]
GAMES = ROOT / "games"
EXAMPLES = sorted(p for p in GAMES.glob("examples/*.xml") if "<plugin" not in p.read_text("utf-8"))
SMALL_GAMES = [*EXAMPLES, *(GAMES / f"{name}.xml" for name in ("pong", "tetris", "sokoban"))]
DRAWINGS = sorted(path for path in GAMES.rglob("*.svg") if path.stat().st_size < 10_000)
EFFECTS = Path(__file__).with_name("effects.svg")  # what only resvg can draw
MAPS = [Path(__file__).parent / "maps" / f"pond.{suffix}" for suffix in ("tmx", "tmj", "ldtk")]
PIXELS = 64, 48


def lay_out_yard(folder):
    for source in (GAMES / "examples/parts", ROOT / "tests/features/audio/sounds"):
        shutil.copytree(source, folder, dirs_exist_ok=True)
    shutil.copytree(GAMES / "examples/parts", folder / "parts")
    shutil.copy(default_face("thin", False).path, folder / "font.ttf")
    (folder / "plain.glsl").write_text("vec4 effect(vec2 at) { return source(at); }")


def _load(text):
    Path("game.xml").write_bytes(text if isinstance(text, bytes) else text.encode())
    return engine.load("game.xml")


def _exercise(game):
    """Whatever state a game can reach, it can also save and restore."""
    game.input.set_button("right", True)
    game.input.set_button("space", True)
    game.step(3)
    game.draw(0.5, PIXELS)
    game.save("game.save")
    try:
        game.restore("game.save")
    except engine.GameError as error:
        raise AssertionError(f"Its own save is refused: {error}") from error
    game.step(2)


def _show(content):
    _exercise(_load(f'<game size="64 48"><scene name="main">{content}</scene></game>'))


def field(seed, chance):
    _exercise(_load(fields.game(fields.TURNS[seed * 7919 % len(fields.TURNS)], chance)))


def expression(seed, chance):
    source = expressions.expression(chance, chance.choice([1, 1, 2, 3]))
    source = expressions.damaged(source, chance) if chance.random() < 0.1 else source
    form = chance.choice(["", ":.2f", ":03d", ":>9", ":x", ":%"])
    action = chance.choice(expressions.USES).format(
        bare=quoteattr(source),
        braced=quoteattr(f"{{{source}}}"),
        formatted=quoteattr(f"a{{{source}{form}}}"),
    )
    game = _load(expressions.game(action, chance.choice([1, 24])))
    game.step(2)
    game.save("game.save")
    if "text" in action:
        game.draw(1, PIXELS)


def game_file(seed, chance):
    data = SMALL_GAMES[seed % len(SMALL_GAMES)].read_bytes()
    _exercise(_load((damage.of_bytes if chance.random() < 0.1 else damage.of_xml)(data, chance)))


def drawing(seed, chance):
    source = DRAWINGS[seed // 2 % len(DRAWINGS)] if seed % 2 else EFFECTS
    Path("odd.svg").write_bytes(damage.of_xml(source.read_bytes(), chance))
    as_drawing = '<entity><drawing file="odd.svg" frame="0"/></entity>'
    _show(chance.choice([as_drawing, '<level file="odd.svg"/>']))


def tile_map(seed, chance):
    source = MAPS[seed % len(MAPS)]
    data, name = source.read_bytes(), f"odd{seed}{source.suffix}"
    if chance.random() < 0.1:
        data = damage.of_bytes(data, chance)
    elif source.suffix != ".tmx":
        data = json.dumps(damage.of_data(json.loads(data), chance)).encode()
    else:
        orientation = chance.choice([b"orthogonal", b"isometric", b"staggered", b"hexagonal"])
        data = data.replace(b"orthogonal", orientation)
        if chance.random() < 0.1:
            data = damage.of_text(data.decode(), chance).encode()
        else:
            data = damage.of_xml(data, chance)
    Path(name).write_bytes(data)
    crate = '<template name="crate"><var name="hp" value="1"/><collider/><body/></template>'
    scene = f'<scene name="main"><level file="{name}"/></scene>'
    _exercise(_load(f'<game size="64 48">{chance.choice([crate, ""])}{scene}</game>'))


def image(seed, chance):
    data = io.BytesIO()
    with Image.open("coin.png") as coin:
        form = chance.choice(["PNG", "JPEG", "GIF", "BMP", "WEBP", "TGA"])
        coin.convert(chance.choice(["RGB", "L"])).save(data, form)
    Path(f"odd{seed}.png").write_bytes(damage.of_bytes(data.getvalue(), chance))
    _show(f'<entity><sprite image="odd{seed}.png"/></entity>')


def animated_image(seed, chance):
    if chance.random() < 0.6:
        name, data = f"odd{seed}.aseprite", aseprite.of_every_part(chance)
    else:
        with Image.open("coin.png") as coin:
            first, *rest = (coin.crop((x, 0, x + 16, 16)) for x in (0, 16, 32))
        name = f"odd{seed}.{chance.choice(['gif', 'png', 'webp'])}"
        first.save(name, save_all=True, append_images=rest, duration=50)
        data = Path(name).read_bytes()
    Path(name).write_bytes(damage.of_bytes(data, chance))
    look = chance.choice(["", 'size="40 30"', 'size="40 30" tiled="true" swap="red=tan"'])
    _show(f'<entity><sprite image="{name}" {look}/><animation/></entity>')


def sheet(seed, chance):
    frog = json.loads(Path("frog.json").read_bytes())
    Path("odd.json").write_text(json.dumps(damage.of_data(frog, chance)))
    _show('<entity><sprite sheet="odd.json"/><animation clip="hop"/></entity>')


def data_file(seed, chance):
    if chance.random() < 0.3:
        rows = [{"id": "a", "name": "Axe", "price": 1.5, "drops": [{"id": None}]}, {"id": 2}]
        name, data = f"odd{seed}.json", json.dumps(damage.of_data(rows, chance)).encode()
    else:
        text = Path("wares.csv").read_text("utf-8").replace(",", chance.choice(",;\t"))
        text = chance.choice(["", "sep=;\n", "\ufeff"]) + damage.of_text(text, chance)
        name, data = f"odd{seed}.csv", text.encode(chance.choice(["utf-8", "utf-16"]))
    Path(name).write_bytes(damage.of_bytes(data, chance) if chance.random() < 0.4 else data)
    options = ['key="id"', 'translate="name"', 'types="price=number"', 'decimal="comma"']
    written = " ".join(chance.sample(options, chance.randrange(3)))
    _show(
        f'<var name="d" file="{name}" {written}/><var name="copy" value="{{scene.d}}"/>'
        '<entity><text value="{text(scene.copy)[:50]}"/></entity>'
    )


def translation(seed, chance):
    text = Path("shop.ru.po").read_text("utf-8")
    for _ in range(chance.choice([1, 2])):
        text = damage.of_text(text, chance)
    data = damage.of_bytes(text.encode(), chance) if chance.random() < 0.2 else text.encode()
    Path(f"odd{seed}.po").write_bytes(data)
    shop = (GAMES / "examples/shop.xml").read_text("utf-8")
    game = _load(shop.replace("parts/shop.ru.po", f"odd{seed}.po"))
    game.vars.language = "ru"
    _exercise(game)
    list(untranslated(game.program))
    update_po(Path(f"odd{seed}.po"), "ru", "Shop", source_messages(game.program))
    try:
        engine.load("game.xml")
    except engine.GameError as error:
        raise AssertionError(f"The updated file is refused: {error}") from error


def font(seed, chance):
    data = bytearray(Path("font.ttf").read_bytes())
    entry = 12 + 16 * chance.randrange(data[5])  # of a table, in the font's directory
    first = int.from_bytes(data[entry + 8 : entry + 12])
    part = damage.of_bytes(data[first : first + 2000], chance)
    data[first : first + len(part)] = part
    Path("odd.ttf").write_bytes(data)
    _show('<entity><text font="odd.ttf" value="!#$% é Hi"/></entity>')


def sound(seed, chance):
    name = f"a440.{chance.choice(['wav', 'ogg', 'mp3', 'flac'])}"
    Path("odd.sound").write_bytes(damage.of_bytes(Path(name).read_bytes(), chance))
    game = _load('<game><sound name="odd" file="odd.sound"/><scene name="main"/></game>')
    odd = game.declared(Sound)["odd"]
    odd.samples()
    next(odd.stream(loop=True), None)


@cache
def _played(path):
    """A program, with a save and a recording of it."""
    program = compile_game(path)
    driver = start(program, 0, keep=False, record=Path("sound.recording"))
    for call in [
        *(("set_button", key, True) for key in ("enter", "right", "mouse_left")),
        *(("point", 400, 300), ("type", "a"), ("set_stick", ("pad", 1, "leftx"), 0.5)),
    ]:
        driver.send(*call)
        driver.step()
    driver.close(has_crashed=False)
    driver.game.save("sound.save")
    return program, Path("sound.save").read_bytes(), Path("sound.recording").read_text()


def save(seed, chance):
    program, data, _ = _played(SMALL_GAMES[seed // 20 % len(SMALL_GAMES)])
    content = damage.of_data(json.loads(gzip.decompress(data)), chance)
    Path("odd.save").write_bytes(gzip.compress(json.dumps(content).encode(), 1))
    game = engine.Game(program)
    game.restore("odd.save")
    _exercise(game)


def recording(seed, chance):
    program, _, text = _played(GAMES / chance.choice(["pong.xml", "examples/interface.xml"]))
    entries = damage.of_data(list(map(json.loads, text.splitlines())), chance)
    Path("odd.recording").write_text("\n".join(map(json.dumps, entries)))
    driver = Replay(program, Path("odd.recording"))
    while not driver.is_over:
        driver.step()
    driver.game.draw(1, PIXELS)


TRIALS = {
    trial.__name__: trial
    for trial in (
        *(field, expression, game_file, drawing, tile_map, image, animated_image),
        *(sheet, data_file, translation, font, sound, save, recording),
    )
}


def attempt(name, seed):
    """Returns whether the engine accepted the trial's files."""
    try:
        TRIALS[name](seed, random.Random(f"{name} {seed}"))
    except engine.GameError as error:
        names_file = re.search(r"odd\d*\.\w+", str(error))
        if not (names_file or all(problem.origin for problem in error.problems)):
            raise AssertionError(f"This has no place: {error}") from error
        return False
    return True

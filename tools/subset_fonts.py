"""Makes the built-in fonts, and the fonts of the tests and the example, from their originals.

    python tools/subset_fonts.py FOLDER...

It needs fontTools. The folders hold Roboto 2.138, DejaVu Sans 2.37 and Noto Sans, at any depth.
"""

import re
import sys
from pathlib import Path

from fontTools import subset

ROOT = Path(__file__).parents[1]
BUILT_IN = ROOT / "engine/assets/fonts/built_in"
EXAMPLE = ROOT / "games/examples"
SYMBOLS = "←↑→↓↔↕↖↗↘↙↩↪↺↻⇦⇧⇨⇩⏎⌘⌫■□▲△▶▷▼▽◀◁◆◇○●★☆☀☁☂☐☑☒☠☹☺♀♂♠♡♢♣♤♥♦♧♪♫⚀⚁⚂⚃⚄⚅⚑⚔⚙⚠⚡✓✔✕✖✗✘✚✦✧❄❤"


def original(name):
    return next(path for folder in sys.argv[1:] for path in Path(folder).rglob(name))


def write(source, target, characters=None, **settings):
    options = subset.Options(notdef_outline=True, font_number=0, name_IDs=["*"], **settings)
    font, subsetter = subset.load_font(original(source), options), subset.Subsetter(options)
    subsetter.populate(unicodes=map(ord, characters) if characters else font.getBestCmap())
    subsetter.subset(font)
    subset.save_font(font, target, options)


for path in original("Roboto-Regular.ttf").parent.glob("Roboto-*.ttf"):
    # With no kerning or ligatures, a changing number or a typed word never shifts.
    write(path.name, BUILT_IN / path.name, layout_features=["ccmp", "mark", "mkmk"])
write("DejaVuSans.ttf", BUILT_IN / "Symbols.ttf", SYMBOLS, layout_features=[], hinting=False)

samples = [EXAMPLE / "text.xml", *(ROOT / "tests").rglob("test_text*.py")]
used = "".join(path.read_text("utf-8") for path in samples if path.exists())
for source, name, letters in [
    ("NotoSansArabic-Regular.ttf", "arabic.ttf", "[\u0600-\u06ff]"),
    ("NotoSansHebrew-Regular.ttf", "hebrew.ttf", "[\u0590-\u05ff]"),
    ("NotoSansDevanagari-Regular.ttf", "devanagari.ttf", "[\u0900-\u097f]"),
    ("NotoSansCJK-Regular.ttc", "japanese.otf", "[\u3000-\u9fff\uff00-\uffef]"),
]:
    write(source, EXAMPLE / "fonts" / name, " " + "".join(re.findall(letters, used)), hinting=False)

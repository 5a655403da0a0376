"""The games and examples that come with the engine."""

import re
from pathlib import Path

from engine.errors import unknown


def bundled() -> dict[str, Path]:
    """By name. A wheel has the games beside this module, and a checkout beside the package."""
    here = Path(__file__).resolve().parent
    folder = here / "games" if (here / "games").is_dir() else here.parents[1] / "games"
    files = [*sorted(folder.glob("*.xml")), *sorted(folder.glob("examples/*.xml"))]
    return {path.stem: path for path in files}


def find(name: str) -> Path:
    games, stem = bundled(), Path(name).name.lower().removesuffix(".xml")
    if stem not in games:
        raise unknown("example", name, games)
    return games[stem]


def summary(game: Path) -> str:
    """The first sentence of the comment that opens its file, or else its title."""
    text = game.read_text("utf-8")
    found = re.match(r"<!--(.*?\.)\s", text, re.DOTALL) or re.search(r'title="(.*?)"', text)
    return " ".join(found[1].split()) if found else ""

"""The output of `engine test`: screenshots of failures, and a report in JUnit's XML."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from lxml import etree

from engine.app.game import Game
from engine.devtools.files import legal_in_xml, reporting_write_errors, slug
from engine.errors import GameError, Invalid


@dataclass
class Result:
    game: Path
    name: str | None  # None if the game did not load
    seconds: float
    error: GameError | None = None
    screenshot: Path | None = None


class FailureScreenshots:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._used_paths: set[Path] = set()

    def add(self, game: Game, test: str) -> Path:
        stem = f"{slug(game.program.path.stem) or 'game'}-{slug(test) or 'test'}"
        path, number = self.folder / f"{stem}.png", 1
        while path in self._used_paths:
            path = self.folder / f"{stem}-{(number := number + 1)}.png"
        screenshot = game.screenshot()
        with reporting_write_errors(path):
            self.folder.mkdir(parents=True, exist_ok=True)
            screenshot.save(path)
        self._used_paths.add(path)
        return path


def check_report_path(path: Path) -> None:
    """Refuses to overwrite anything but a report, since `--junit *.xml` would name a game."""
    with reporting_write_errors(path):
        if path.is_dir():
            raise Invalid(f"{path} is a folder. Name the report's file.")
        start = path.read_bytes()[:200] if path.is_file() else b""
        if start and b"<testsuite" not in start:
            raise Invalid(f"{path} is there already, and is not a test report. Name another file.")
        path.parent.mkdir(parents=True, exist_ok=True)


def write_junit(results: Sequence[Result], path: Path) -> None:
    root = etree.Element("testsuites", _totals(results))
    for game in dict.fromkeys(result.game for result in results):
        of_game = [result for result in results if result.game == game]
        suite = _add(root, "testsuite", name=str(game), **_totals(of_game))
        for result in of_game:
            name, seconds = "loading" if result.name is None else result.name, result.seconds
            case = _add(suite, "testcase", name=name, classname=str(game), time=f"{seconds:.3f}")
            if error := result.error:
                tag = "error" if result.name is None else "failure"
                _add(case, tag, str(error), message=error.problems[0].message)
            if result.screenshot:  # as Jenkins and GitLab expect it
                _add(case, "system-out", f"[[ATTACHMENT|{result.screenshot}]]")
    etree.indent(root)
    with reporting_write_errors(path):
        path.write_bytes(etree.tostring(root, encoding="utf-8", xml_declaration=True))


def _add(parent: etree.Element, tag: str, text: str = "", **attributes: str) -> etree.Element:
    child = etree.SubElement(parent, tag, {k: legal_in_xml(v) for k, v in attributes.items()})
    child.text = legal_in_xml(text)
    return child


def _totals(results: Sequence[Result]) -> dict[str, str]:
    errors = sum(result.name is None for result in results)
    return {
        "tests": str(len(results)),
        "failures": str(sum(result.error is not None for result in results) - errors),
        "errors": str(errors),
        "time": f"{sum(result.seconds for result in results):.3f}",
    }

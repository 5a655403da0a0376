"""Sets up a game's `<language>`s: the variable that chooses one, and their translations."""

from collections.abc import Mapping

from engine.compiler import nodes
from engine.compiler.elements import Language
from engine.errors import Report
from engine.schema.decorators import origin_of
from engine.schema.messages import LANGUAGE_VARIABLE, Translations
from engine.schema.spec import Role
from engine.schema.values import ValueType


def has_languages(game_def: nodes.GameDef) -> bool:
    """A plugin's own `<language>` hides the built-in one."""
    spec = game_def.registry[Role.DECLARATION]["language"]
    return spec.target is Language and bool(game_def.declarations["language"])


def declare_languages(game_def: nodes.GameDef, report: Report) -> None:
    """Adds `game.language`, and English if no language is said to be that of the game's files."""
    declared, game = game_def.declarations["language"], game_def.game
    first = next(iter(declared.values()))

    def value(text: str) -> nodes.Value:
        return nodes.Value(text, first.origin, nodes.Scope())

    sources = [node for node in declared.values() if "file" not in node.values]
    for node in sources[1:]:
        report.add(node.origin, "Only the language that the game is written in has no 'file'.")
    if not sources and "en" in declared:
        advice = 'Declare it with no file, as in <language name="fr" label="Français"/>.'
        report.add(first.origin, f"Which language is the game written in? {advice}")
    elif not sources:
        values = {"name": value("en"), "label": value("English")}
        declared = {"en": nodes.ComponentDef(first.spec, first.origin, values), **declared}
        game_def.declarations["language"] = declared
    if own := game.variables.get(LANGUAGE_VARIABLE):
        advice = "The first <language> is the one that the game starts in."
        report.add(own.origin, f"A game with a <language> has 'game.language' already. {advice}")
    variable = nodes.VariableDef(
        LANGUAGE_VARIABLE, first.origin, value(next(iter(declared))), ValueType.TEXT, persists=True
    )
    game.variables = {LANGUAGE_VARIABLE: variable, **game.variables}


def load_translations(languages: Mapping[str, Language], report: Report) -> dict[str, Translations]:
    found = {name: Translations(name) for name in languages}
    for name, language in languages.items():
        if language.file:
            from engine.compiler.po_files import read_translations

            with report.catching(origin_of(language)):
                found[name] = read_translations(language.file.path, name).translations
    return found

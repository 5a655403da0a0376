"""Lists a game's translatable text, writes it to .po files, and finds what they lack."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from engine.app.loading import built_in_registry, compile_game
from engine.assets.fonts.stack import font_stack
from engine.compiler.elements import Language
from engine.compiler.includes import read_game
from engine.compiler.libraries import library_of
from engine.compiler.message_templates import SourceMessages
from engine.compiler.po_files import TranslationFile, read_translations
from engine.compiler.program import Program
from engine.devtools.files import reporting_write_errors
from engine.errors import GameError, Invalid, Origin, Problem, Report
from engine.features.input.keymap import input_texts
from engine.schema.decorators import origin_of
from engine.schema.messages import MessageKey


def source_messages(program: Program) -> SourceMessages:
    """In the order in which they are written, file by file."""
    catalog, found = program.catalog, SourceMessages()
    for key, message in catalog.messages.items():
        for origin in message.origins:
            found.add(key, origin, message.plural)
    for owner in (catalog.game, *catalog.scenes.values()):
        for variable in owner.variables.values():
            for text, origin in variable.data.messages if variable.data else ():
                found.add_text(text, origin)
    if catalog.used & {"input_label", "keys_of"}:
        for label, place in input_texts(program):
            found.add_text(label, place)

    def position(key: MessageKey) -> tuple[bool, str, int]:
        return min(
            (bool(library_of(each)), str(each.source.path), each.line)
            for each in found[key].origins
        )

    return SourceMessages({key: found[key] for key in sorted(found, key=position)})


def _files(program: Program) -> Iterator[tuple[Language, Path, TranslationFile]]:
    for name, language in program.languages.items():
        if language.file:
            yield language, language.file.path, read_translations(language.file.path, name)


def untranslated(program: Program) -> Iterator[Problem]:
    """These are not mistakes: the game shows such text as it was written."""
    sources = source_messages(program)
    for language, path, file in _files(program):
        for key, source in sources.items():
            text = f"{key.id!r}" + f" ({key.context})" * bool(key.context)
            if key not in file.origins:
                message = f"{text} is not in {path.name}. Run 'engine translate'."
                yield Problem(message, next(iter(source.origins)))
            elif key in file.fuzzy:
                message = f"{text} is marked fuzzy, so its translation is not used."
                yield Problem(message, file.origins[key])
            elif key not in file.translations.forms:
                yield Problem(f"{text} is not translated into {language.name}.", file.origins[key])


def check_glyphs(program: Program) -> None:
    """Raises for each message, translation and language's label that its fonts cannot draw."""
    report, sources, own_fonts = Report(), source_messages(program), _own_fonts(program)
    files = {language.name: file for language, _, file in _files(program)}

    def check(text: str, language: str, used_at: Origin | None, origin: Origin | None) -> None:
        fonts = own_fonts.get(used_at) or own_fonts[None]
        stacks = (font_stack(font, program.fonts_for(language)) for font in fonts)
        if missing := min((stack.missing(text) for stack in stacks), key=len):
            listing = ", ".join(f"'{each}'" for each in missing[:10])
            report.add(origin, f"No font has {listing}. Give the <language> a 'font' that does.")

    for name, language in program.languages.items():
        check(language.label, name, None, origin_of(language))
        file = files.get(name)
        for key, source in sources.items():
            for origin in source.origins:
                if not file:
                    check(key.id + source.plural, name, origin, origin)
                elif forms := file.translations.forms.get(key):
                    check("".join(form.source for form in forms), name, origin, file.origins[key])
    report.raise_any()


def _own_fonts(program: Program) -> dict[Origin | None, set[Any]]:
    """The `font` of the texts whose value is written at each place.

    Under None are those that could show a message from somewhere else.
    """
    fonts: dict[Origin | None, set[Any]] = {None: {None}}
    for definition, blueprint in program.blueprints.compiled.items():
        if text := definition.components.get("text"):
            font, value = blueprint.constants.get("text.font"), text.values.get("value")
            if value and definition not in program.catalog.templates.values():
                fonts.setdefault(value.origin, set()).add(font)
            if not blueprint.constants.get("text.value"):
                fonts[None].add(font)
    return fonts


def update_translations(game: Path) -> Iterator[str]:
    """Yields a summary of each file."""
    from engine.devtools.po_updates import update_po

    # The game does not load while a file that it names is missing.
    missing = [path for path in _named_files(game) if not path.exists()]
    try:
        for path in missing:
            with reporting_write_errors(path):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.touch()
        program = compile_game(game)
    except GameError:
        for path in filter(Path.is_file, missing):
            path.unlink()
        raise
    if not (program.translations and (files := list(_files(program)))):
        example = '<language name="de" label="Deutsch" file="de.po"/>'
        raise Invalid(f"{game} has no language to translate into. Add one: {example}")
    sources = source_messages(program)
    for language, path, _ in files:
        done = update_po(path, language.name, program.identity, sources)
        yield f"{path.name}: {done} of {len(sources)} translated"


def _named_files(game: Path) -> Iterator[Path]:
    for element in read_game(game, built_in_registry(), Report()).children:
        if element.tag == "language" and (name := element.get("file").replace("\\", "/")):
            yield element.origin.source.folder / name

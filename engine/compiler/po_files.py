"""Reads and checks a gettext .po file. Only games that have translations import this."""

import gettext
import re
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import polib

from engine.assets.data.decoding import read_text
from engine.compiler.message_templates import COUNT, pattern_of
from engine.compiler.syntax import split_placeholders
from engine.errors import LINE_END, Invalid, Origin, Report, Source, suggest
from engine.file_cache import file_reader
from engine.schema import markup
from engine.schema.messages import MessageKey, Pattern, Translations, slots_in_tags

# polib takes a line's last character for the closing quote, whatever it is.
_LINE = re.compile(r'#.*|(msg(ctxt|id|id_plural|str|str\[\d\])\s+)?"([^"\\]|\\.)*+"|')
_PLURAL_FORMS = re.compile(r"nplurals\s*=\s*([1-9])\s*;\s*plural\s*=([^;]+)")
_COUNTS_TRIED = range(1001)  # to see that a plural rule stays within its forms


@dataclass
class PoFile:
    source: Source
    entries: Any  # a `polib.POFile`

    def origin(self, start: str, after: int = 0) -> Origin:
        """The first line from `after` on that begins with `start`."""
        lines, first = self.source.lines, max(after, 1)
        found = (n for n in range(first, len(lines) + 1) if lines[n - 1].strip().startswith(start))
        return Origin(self.source, next(found, first))

    def plural_rule(self) -> tuple[int, Callable[[int], int]] | None:
        """The number of forms, and the function that picks one. None if the header gives none."""
        written = self.entries.metadata.get("Plural-Forms", "")
        if not written or "INTEGER" in written:  # a template's placeholder
            return None
        try:
            if not (found := _PLURAL_FORMS.match(written)):
                raise ValueError("it should be like nplurals=2; plural=(n != 1);")
            if re.search(r"[/%](?!\s*[1-9])", found[2]):
                raise ValueError("it can divide only by a number")
            count, pick = int(found[1]), gettext.c2py(found[2].strip())
            if not all(0 <= pick(number) < count for number in _COUNTS_TRIED):
                raise ValueError(f"it picks a form that is not among the {count}")
        except (ValueError, SyntaxError) as error:
            origin = self.origin('"Plural-Forms')
            raise Invalid(f"The plural rule cannot be used: {error}.").at(origin) from None
        return count, lambda number: max(pick(number), 0)


def key_of(entry: Any) -> MessageKey:
    return MessageKey(entry.msgid, entry.msgctxt or "")


def texts_of(entry: Any) -> list[str]:
    """An entry's translation, or that of each of its plural forms."""
    forms = entry.msgstr_plural
    return [forms.get(at, "") for at in range(max(forms) + 1)] if forms else [entry.msgstr]


def parse_po(path: Path) -> PoFile:
    """Checks only the syntax. The result is the caller's own."""
    read_text(path, "latin-1", "")  # reports a file that cannot be read, before polib opens it
    encoding = polib.detect_encoding(str(path))
    text = read_text(path, encoding, "Save the file in the charset that its header names.")
    source, report = Source(path, lambda: text), Report()
    for number, line in enumerate(LINE_END.split(text), 1):
        if not _LINE.fullmatch(line.strip()):
            advice = 'Text goes between straight quotes, and a quote within it is \\".'
            report.add(Origin(source, number), f"This line is not well formed. {advice}")
    report.raise_any()
    try:
        return PoFile(source, polib.pofile(str(path), encoding=encoding))
    except (OSError, ValueError, LookupError) as error:
        line = re.search(r"\(line (\d+)\)", str(error))
        message = "This is out of place. An entry is comments, msgctxt, msgid and msgstr, in order."
        raise Invalid(message).at(Origin(source, int(line[1]) if line else 1)) from None


@dataclass
class TranslationFile:
    translations: Translations
    origins: dict[MessageKey, Origin]  # of each entry's msgstr
    fuzzy: set[MessageKey]


@file_reader
def read_translations(path: Path, language: str) -> TranslationFile:
    """Entries that are fuzzy, obsolete or not filled in are left out, as gettext leaves them."""
    po, report = parse_po(path), Report()
    file = TranslationFile(Translations(language), {}, set())
    rule, forms = po.plural_rule(), file.translations.forms
    if rule:
        file.translations.plural_form = rule[1]
    for entry in (each for each in po.entries if not each.obsolete):
        key, texts, origin = key_of(entry), texts_of(entry), po.origin("msgstr", entry.linenum)
        with report.catching(origin):
            if (first := file.origins.setdefault(key, origin)) != origin:
                raise Invalid(f"'{key.id}' is translated on line {first.line} too.")
            if entry.fuzzy:
                file.fuzzy.add(key)
            elif all(texts):
                if entry.msgid_plural and not rule:
                    raise Invalid("A plural needs the header's Plural-Forms, which Poedit sets.")
                if entry.msgid_plural and rule and len(texts) != rule[0]:
                    raise Invalid(f"The language has {rule[0]} plural forms, not {len(texts)}.")
                forms[key] = [_compile(text, entry.msgid, entry.msgid_plural) for text in texts]
    report.raise_any()
    return file


def _placeholders(text: str) -> set[str]:
    return set(pattern_of(split_placeholders(text)).names)


def _tags(text: str) -> set[str]:
    """A text's opening tags and icons, as they are written."""
    source, names = pattern_of(split_placeholders(text))
    inner = (f"{{{name}}}" for name, tag in zip(names, slots_in_tags(source), strict=True) if tag)
    tags = (tag for tag in markup.parse(source) if isinstance(tag, markup.Tag))
    written = (f"[{name}={value}]" if value else f"[{name}]" for _, name, value in tags)
    return {re.sub(markup.SLOT, lambda _: next(inner), tag) for tag in written if tag[1] != "/"}


def _check_tags(text: str, sources: list[str]) -> None:
    try:
        in_sources = list(map(_tags, sources))
    except Invalid:  # then the source is plain text, and its brackets are not tags
        return
    for tag in sorted(_tags(text) - set().union(*in_sources)):
        raise Invalid(f"The source text has no {tag}. A translation has the same tags.")
    for tag in sorted(set.intersection(*in_sources) - _tags(text)):
        raise Invalid(f"The translation leaves out {tag}, or does not close it.")


def _compile(text: str, source: str, plural: str) -> Pattern:
    """A placeholder only names a value of the source. Nothing in a translation is ever run."""
    if "\0" in text:
        raise Invalid("The translation holds a code that is no character.")
    used, needed = _placeholders(text), _placeholders(source)
    allowed = needed | (_placeholders(plural) | {COUNT} if plural else set())
    for name in sorted(used - allowed):
        hint = suggest(name, allowed)
        raise Invalid(
            f"The source text has no {{{name}}}. A translation can only move its own.{hint}"
        )
    if plural:  # a form may say "one" or "a pair" in words
        needed = {name for name in needed & _placeholders(plural) if name.split(":")[0] != COUNT}
    for name in sorted(needed - used):
        raise Invalid(f"The translation leaves out {{{name}}}.")
    _check_tags(text, [source, plural] if plural else [source])
    return pattern_of(split_placeholders(text))

"""Brings a .po file up to date with a game's text, as gettext's `msgmerge` does."""

import difflib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import polib
from babel.core import UnknownLocaleError
from babel.messages.plurals import get_plural

from engine.compiler.libraries import library_of
from engine.compiler.message_templates import SourceMessage, SourceMessages
from engine.compiler.po_files import key_of, parse_po, texts_of
from engine.devtools.files import reporting_write_errors
from engine.errors import Origin
from engine.schema.messages import MessageKey

_SIMILARITY = 0.7  # from which an old entry is offered for a new text, as fuzzy


def update_po(path: Path, language: str, title: str, sources: SourceMessages) -> int:
    """Returns how many entries are translated. One whose text has gone is kept, as obsolete."""
    file = parse_po(path)
    po = file.entries
    po.header = po.header or f"Translations of {title}."
    po.metadata.setdefault("Project-Id-Version", " ".join(title.split()))
    po.metadata["Language"] = po.metadata.get("Language") or language
    po.metadata |= {"MIME-Version": "1.0", "Content-Type": "text/plain; charset=UTF-8"}
    po.metadata["Content-Transfer-Encoding"] = "8bit"
    if not file.plural_rule():
        with suppress(UnknownLocaleError, ValueError):  # a made-up language
            po.metadata["Plural-Forms"] = get_plural(language.replace("-", "_")).plural_forms
    form_count = (file.plural_rule() or [2])[0]

    # Where a key has an obsolete entry and a live one, the live one comes last and wins.
    known = {key_of(entry): entry for entry in sorted(po, key=lambda entry: not entry.obsolete)}
    gone = {k.id: each for k, each in known.items() if k not in sources and any(texts_of(each))}
    entries = [known[key] if key in known else _new_entry(key, gone) for key in sources]
    for entry, source in zip(entries, sources.values(), strict=True):
        entry.obsolete = False
        entry.occurrences = sorted({_occurrence(origin, path) for origin in source.origins})
        _fit_plural(entry, source, form_count)
    current = set(map(id, entries))
    old = [e for e in po if id(e) not in current and (any(texts_of(e)) or e.tcomment)]
    for entry in old:
        entry.obsolete, entry.occurrences, entry.previous_msgid = True, [], None
    po[:] = [*entries, *old]
    _write(path, str(po))
    return sum(all(texts_of(entry)) and not entry.fuzzy for entry in entries)


def _new_entry(key: MessageKey, gone: dict[str, Any]) -> Any:
    entry = polib.POEntry(msgid=key.id, msgctxt=key.context or None)
    for text in difflib.get_close_matches(key.id, gone, 1, _SIMILARITY):
        old = gone[text]
        entry.msgstr, entry.msgstr_plural = old.msgstr, dict(old.msgstr_plural)
        entry.msgid_plural, entry.tcomment = old.msgid_plural, old.tcomment
        entry.previous_msgid, entry.flags = text, ["fuzzy"]
    return entry


def _fit_plural(entry: Any, source: SourceMessage, form_count: int) -> None:
    """Where a text has gained, lost or changed its plural, the translation needs another look."""
    texts = texts_of(entry)
    if entry.msgid_plural != source.plural and any(texts) and not entry.fuzzy:
        entry.flags.append("fuzzy")
    count = form_count if source.plural else 1
    spare = [f"Earlier plural form: {text}" for text in texts[count:] if text]
    entry.tcomment = "\n".join(filter(None, [entry.tcomment, *spare]))
    forms = [*texts, *[""] * count][:count]
    entry.msgid_plural = source.plural
    entry.msgstr, entry.msgstr_plural = (
        ("", dict(enumerate(forms))) if source.plural else (*forms, {})
    )


def _occurrence(origin: Origin, po_path: Path) -> tuple[str, int]:
    """From the .po file's folder, where Poedit looks for it."""
    path = origin.source.path
    if not library_of(origin):
        with suppress(ValueError):  # on another drive
            return Path(os.path.relpath(path, po_path.parent)).as_posix(), origin.line
    return path.name, 0


def _write(path: Path, text: str) -> None:
    """Keeps the file's line ends, and replaces it only once the new one is whole."""
    with reporting_write_errors(path):
        old, real = path.read_bytes(), path.resolve()
        new = text.replace("\n", "\r\n" if b"\r\n" in old else "\n").encode()
        if new != old:
            temporary = real.with_name(f".{real.name}.new")
            temporary.write_bytes(new)
            temporary.replace(real)

"""Changes one setting in an object's label, and leaves the rest of its words as they are."""

import re
from collections.abc import Callable, Iterator

from engine.document import Element, XmlFile
from engine.document.spans import attribute_spans
from engine.errors import Invalid
from engine.features.importers.levels.labels import TOKEN
from engine.features.importers.levels.placement import Words

ATTRIBUTES = ("data-engine", "inkscape:label")  # the first overrides the second


def attribute_for(node: Element, root: Element) -> str:
    """The one that holds the node's label, or else the one that its file uses."""
    if own := [name for name in ATTRIBUTES if name in node.attributes]:
        return own[0]
    is_plain = any("data-engine" in each.attributes for each in root.walk())
    return "inkscape:label" if declares(root, "inkscape") and not is_plain else "data-engine"


def declares(root: Element, prefix: str) -> bool:
    file = root.origin.source
    assert isinstance(file, XmlFile)
    return f"xmlns:{prefix}" in dict(attribute_spans(file.text, file.spans[0].start))


def _tokens(text: str, words: Words) -> Iterator[tuple[re.Match[str], list[tuple[str, str]]]]:
    """Each word, pair or note, and the keys and values that it stands for."""
    for token in TOKEN.finditer(text):
        if token["key"]:
            value = token["value"]
            is_quoted = value[1:] and value[0] in "\"'" and value[0] == value[-1]
            yield token, [(token["key"], value[1:-1] if is_quoted else value)]
        else:
            word = (token["word"] or "").lower()
            yield token, words.get(word) or words.get(re.sub("^one.way$", "oneway", word), [])


def settings_of(node: Element, words: Words) -> dict[str, str]:
    tokens = (each for name in reversed(ATTRIBUTES) for each in _tokens(node.get(name), words))
    return {key: value for _, meanings in tokens for key, value in meanings}


def setting_text(key: str, value: str, words: Words) -> str:
    """One word, where there is a word that means just this."""
    for word, meanings in words.items():
        if meanings == [(key, value)] and re.fullmatch(r"[\w-]+", word):
            return value if value.lower() == word else word
    if re.fullmatch(r"""\{[^}]*\}|\[[^]]*\]|[^\s;"'{[][^\s;]*""", value):
        return f"{key}={value}"
    if "'" in value and '"' in value:
        raise Invalid("A value in a label cannot have both kinds of quotation mark.")
    quote = '"' if "'" in value else "'"
    return f"{key}={quote}{value}{quote}"


def replaced(text: str, is_old: Callable[[str], bool], new: str, words: Words) -> str:
    """Takes out the settings with certain keys. `new` takes their place, or goes before a note."""
    tokens = list(_tokens(text, words))
    old = [(token, meanings) for token, meanings in tokens if any(is_old(k) for k, _ in meanings)]
    if not old:
        end = next((token.start() for token, _ in tokens if token[0][0] == "#"), len(text))
        return _joined(text[:end], new, text[end:]) if new else text
    for token, meanings in reversed(old):
        kept = (setting_text(key, value, words) for key, value in meanings if not is_old(key))
        text = _joined(text[: token.start()], *kept, new, text[token.end() :])
        new = ""
    return text


def _joined(*parts: str) -> str:
    return " ".join(filter(None, map(str.strip, parts)))

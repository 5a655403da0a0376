"""Parses the labels of SVG objects into settings. A word is shorthand: `ice` is `material=ice`."""

import re
from collections.abc import Iterator

from engine.plugin import (
    Element,
    Invalid,
    Label,
    LabelValue,
    Loader,
    Report,
    Template,
    Transform,
    merge_labels,
    suggest,
    unknown,
)

ATTRIBUTES = ("name", "tags", *Transform.__annotations__)
JOINTS_AT_POINTS = ("pivot", "weld", "motor")
JOINTS = (*JOINTS_AT_POINTS, "pin", "rope", "spring", "slide")
SHORT_FIELDS = {  # fields that can be written without their component's name
    "joint": ("length", "stiffness", "damping", "speed", "torque", "strength", "from", "to"),
    "route": ("speed", "pause", "loop"),
}
MOTION_KEYS = ("route", "vx", "vy", "spin", "body", "mover", "collider")
TERRAIN_KEYS = ("material", "oneway", "cut", "solid")
_GENERATED_COMPONENTS = ("terrain", "shape", "sprite", "joint", "route")
_FLAGS = ("oneway", "cut", "solid", "drawn", "ignore")
KEYS = (*_FLAGS, "template", "material", "joint", "route", "path")
_WORDS = {flag: [(flag, "true")] for flag in _FLAGS} | {j: [("joint", j)] for j in JOINTS}
_WORDS |= {"decor": [("solid", "false")], "marker": [("drawn", "false")]}
_TOKEN = re.compile(
    r"""(?P<key>[\w.-]+)\s*=\s*(?P<value>"[^"]*"|'[^']*'|\{[^}]*\}|\[[^]]*\]|[^\s;]*)"""
    r"|#.*|(?P<word>(?i:one\ way\b)|[\w-]+)"
)


class Vocabulary:
    """The game's names that labels can use. A cached level is reused while this stays equal."""

    def __init__(self, loader: Loader) -> None:
        # Only which fields are set matters, so that tuning a value does not read the level again.
        self.materials = {name: set(fields) for name, fields in loader.declared("material").items()}
        self.templates = {name: _without_values(t) for name, t in loader.templates.items()}
        self.components = set(_GENERATED_COMPONENTS).union(
            *(template.components for template in self.templates.values())
        )
        declared_words: dict[str, list[tuple[str, str]]] = {}
        for tag in ("material", "layer", "template"):
            for name in loader.declared(tag):
                declared_words.setdefault(name.lower(), []).append((tag, name))
        self.words = _WORDS | declared_words  # the game's own names win, as for `spring`
        self.keys = {*KEYS, *ATTRIBUTES}.union(
            *SHORT_FIELDS.values(), *(template.variables for template in self.templates.values())
        )

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Vocabulary) and vars(self) == vars(other)

    def __hash__(self) -> int:
        return hash(tuple(self.words))

    def label(self, report: Report, node: Element) -> Label:
        label: Label = {}
        for attribute in ("inkscape:label", "data-engine"):
            if not node.get(attribute):
                continue
            origin = node.origin.at(attribute)
            with report.catching(origin):
                for key, value in self._settings(node.get(attribute)):
                    if key in ("template", "material", "layer", "joint") and key in label:
                        self._check_no_conflict(key, label[key].value, value)
                    label = merge_labels(label, {key: LabelValue(value, origin)})
        return label

    def _settings(self, text: str) -> Iterator[tuple[str, str]]:
        unknown_words = []
        for token in _TOKEN.finditer(text):
            word = re.sub("^one[ _-]way$", "oneway", (token["word"] or "").lower())
            if token["key"]:
                yield token["key"], self._checked(token["key"], token["value"])
            elif meanings := self.words.get(token["word"] and token["word"].lower()):
                yield from meanings
            elif word in self.words:
                yield from self.words[word]
            elif word and not word.isdigit():
                unknown_words.append(word)
        for word in unknown_words:
            for known in self.words:
                if known[0] == word[0] and is_typo(word, known, in_phrase=len(unknown_words) > 1):
                    raise Invalid(
                        f"'{word}' means nothing in a label. Did you mean '{known}'? "
                        "If it is only a note, put # before it."
                    )

    def _checked(self, key: str, value: str) -> str:
        if key not in self.keys and not re.fullmatch(r"\w+\.\w+", key):
            hint = suggest(key, self.keys) or " A variable must be declared in a template."
            raise Invalid(f"A label has no key '{key}'.{hint}")
        if not value:
            raise Invalid(f"'{key}=' needs a value.")
        if value[0] in "\"'" and value[0] == value[-1]:
            value = value[1:-1]
        if key == "template" and value not in self.templates:
            raise unknown("template", value, self.templates)
        if key in _FLAGS:
            if value.lower() not in ("true", "false"):
                raise Invalid(f"Expected true or false, not '{value}'.")
            return value.lower()
        if key == "joint" and value not in JOINTS:
            raise unknown("joint", value, JOINTS)
        return value

    @staticmethod
    def _check_no_conflict(key: str, first: str, second: str) -> None:
        if first != second:
            raise Invalid(
                f"This label names two of a kind: the {key} '{first}' and the {key} '{second}'. "
                "Remove one, or put it after a #."
            )


def _without_values(template: Template) -> Template:
    components = {tag: dict.fromkeys(fields, "") for tag, fields in template.components.items()}
    return Template(components, dict.fromkeys(template.variables, ""), template.has_children)


def is_typo(word: str, known: str, in_phrase: bool) -> bool:
    """Whether `word` is one edit from `known`. Short words, and those in a phrase, count less."""
    start = next(n for n in range(len(word), -1, -1) if word[:n] == known[:n])
    if not start or word in (f"{known}s", f"{known}es"):
        return False
    a, b = word[start:], known[start:]
    if len(a) > 1 and a[1::-1] + a[2:] == b:
        return True
    if a[1:] == b or a == b[1:]:
        return len(known) >= (6 if in_phrase else 4)
    return a[1:] == b[1:] and len(known) >= (7 if in_phrase else 5)

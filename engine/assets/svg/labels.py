"""The settings in an object's label: its name in the drawing program, as in `material=ice`."""

from typing import NamedTuple, TypeAlias

from engine.errors import Origin


class LabelValue(NamedTuple):
    value: str
    origin: Origin
    inherited: bool = False


Label: TypeAlias = dict[str, LabelValue]


def value_of(label: Label, key: str) -> str:
    return label[key].value if key in label else ""


def merge_labels(outer: Label, inner: Label) -> Label:
    """Merges two labels. `inner` overrides `outer`, except that their tags are joined."""
    label = outer | inner
    if "tags" in outer and "tags" in inner:
        label["tags"] = inner["tags"]._replace(value=f"{outer['tags'].value} {inner['tags'].value}")
    return label

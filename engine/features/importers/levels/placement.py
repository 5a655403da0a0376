"""Ties an entity to the SVG object that it was made from, so that an editor can change that."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from engine.plugin import Element, Label

Words = Mapping[str, list[tuple[str, str]]]  # the keys and values that each word stands for


@dataclass(frozen=True, eq=False)
class Placement:
    """Entities that share one, such as a fill and its stroke, are one object in the drawing."""

    ancestors: tuple[Element, ...]  # from the root, down to the object itself
    style: Mapping[str, str]
    view: Any  # the `Viewport` that its lengths refer to
    matrix: Any  # from the object's own coordinates to the level's pixels
    to_parent: Any  # from the level's pixels to the space of the entity's parent
    lines: list[Any]  # its points, in the level's pixels
    opacity: float  # with that of its groups
    inherited: Label
    words: Words
    route: "Placement | None" = None  # the line that it follows

    @property
    def node(self) -> Element:
        return self.ancestors[-1]

    @cached_property
    def centre(self) -> complex:
        """Of its bounds, in the level's pixels."""
        points = np.concatenate(self.lines or [self.matrix[None, :2, 2]])
        return complex(*(points.min(0) + points.max(0)) / 2)

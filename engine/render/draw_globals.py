"""Finds the globals and class attributes that a plugin's `draw` names, to see when they change."""

import inspect
from collections.abc import Iterator, Mapping
from pathlib import Path
from types import CodeType, FunctionType, ModuleType
from typing import Any

import esper

from engine.runtime.plain import fingerprint


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):  # a comprehension or a nested function
            yield from _names(constant)


def _folder(value: FunctionType | ModuleType) -> Path:
    file = (
        value.__code__.co_filename
        if isinstance(value, FunctionType)
        else vars(value).get("__file__")
    )
    return Path(file or "").parent


class DrawGlobals:
    """Follows `draw` into the methods, functions and modules of its own folder that it names."""

    def __init__(self, component: Any) -> None:
        self.reads_esper = False  # esper's data cannot be watched, so redraw every frame
        self._places: list[tuple[Mapping[str, Any], str]] = []  # a namespace, and a name in it
        draw = inspect.unwrap(component.draw)
        if draw.__module__.startswith("engine."):
            return
        classes = [
            cls for cls in component.__mro__[:-1] if not cls.__module__.startswith("engine.")
        ]
        functions = [draw]
        for function in functions:
            names, modules = set(_names(function.__code__)), list[ModuleType]()
            spaces = [function.__globals__, *map(vars, classes)]
            for space in spaces:
                for name in names & space.keys():
                    value = space[name].fget if isinstance(space[name], property) else space[name]
                    if value is esper or value is vars(esper).get(name, esper):
                        self.reads_esper = True
                    elif not isinstance(value, FunctionType | ModuleType):
                        self._places += [(space, name)] * (not callable(value))
                    elif _folder(value) != _folder(draw) or value in (*functions, *modules):
                        continue
                    elif isinstance(value, ModuleType):
                        modules.append(value)
                        spaces.append(vars(value))
                    else:
                        functions.append(value)

    def fingerprints(self) -> list[object]:
        return [fingerprint(space.get(name)) for space, name in self._places]

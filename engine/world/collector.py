"""Spares Python's garbage collector work that would find nothing."""

import gc
import io
import sys
import types
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import compress

# These have a `__del__`, but nothing is lost if it is not called as Python exits.
_HARMLESS_TYPES = io.BytesIO, io.StringIO
_HARMLESS_PACKAGES = "engine", "freetype", "moderngl"


@contextmanager
def gc_paused() -> Iterator[None]:
    """Use while creating many long-lived objects, which the collector would scan repeatedly."""
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()


@contextmanager
def making_permanent() -> Iterator[None]:
    """`gc_paused`, then moves every object straight to the oldest generation, saving two scans."""
    with gc_paused():
        yield
        if not gc.get_freeze_count():  # else this would thaw what the program has frozen
            gc.freeze()
            gc.unfreeze()


def skip_last_collections() -> None:
    """For `atexit`: skips Python's garbage collections at exit, which are a fifth of a short run.

    They matter only to objects whose finaliser has work to do, such as a file that is still open.
    If there is such an object, they run as usual.
    """
    objects = gc.get_objects()
    classes = list(map(type, objects))
    try:
        finalised = set(filter(_needs_finalising, set(classes)))
    except TypeError:  # a metaclass has made some class unhashable
        return
    standard = {id(layer) for layer in _standard_streams()}
    waiting = compress(objects, map(finalised.__contains__, classes))
    if all(id(each) in standard or _is_finished(each) for each in waiting):
        gc.freeze()


def _needs_finalising(cls: type) -> bool:
    if not hasattr(cls, "__del__") or cls in _HARMLESS_TYPES:
        return False
    return str(cls.__module__).partition(".")[0] not in _HARMLESS_PACKAGES


def _standard_streams() -> Iterator[object]:
    """Every layer of stdin, stdout and stderr. Python flushes these itself at exit."""
    for stream in (sys.__stdin__, sys.__stdout__, sys.__stderr__):
        buffer = getattr(stream, "buffer", None)
        yield from (stream, buffer, getattr(buffer, "raw", None))


def _is_finished(thing: object) -> bool:
    if isinstance(thing, types.GeneratorType):  # only a suspended one can have a `finally` to run
        return not thing.gi_suspended
    return type(thing) in (io.FileIO, io.BufferedReader, io.BufferedWriter) and thing.closed  # type: ignore[attr-defined]

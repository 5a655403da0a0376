"""Plays animations. A tick only advances each one's `time`; its frame is looked up when needed."""

import itertools
import math
from collections import defaultdict
from dataclasses import dataclass
from typing import Any

import esper
import numpy as np

from engine.assets.clips import FrameClip, FrameSet, HasFrames, cache_key
from engine.compiler.catalog import STATE
from engine.errors import Invalid
from engine.features.graphics.animation.animation import Animation, resolve_clips, unknown_clip
from engine.language.functions import EntityOrSelf
from engine.runtime.clock import Clock
from engine.runtime.dispatcher import Dispatcher
from engine.runtime.scene import SceneInstance
from engine.schema.decorators import function, system
from engine.schema.field_types import Whole
from engine.world.columns import Index
from engine.world.entities import record
from engine.world.world import Event

_EPSILON = 1e-6  # in slots or seconds; absorbs the rounding error of adding up tick lengths


@dataclass(eq=False)
class ClipLibrary:
    """The playable clips, shared by entities with the same frames and the same `<clip>`s."""

    frame_set: FrameSet
    clips: dict[str, FrameClip]

    def transitions(self) -> list[tuple[int, int]]:
        """Every pair of frames that play in succession, and each clip's final frame with itself."""
        padded = ((*c.frames, *[c.frames[0 if c.loop else -1]] * 2) for c in self.clips.values())
        return list(dict.fromkeys(pair for frames in padded for pair in itertools.pairwise(frames)))


class Timelines:
    """Finds the current frame of many animations at once, without changing the game's state.

    Each clip is laid out in one shared array as *slots* of equal duration, each holding a frame
    number. A long frame fills several slots, so time maps to a slot by one multiplication.
    """

    def __init__(self, scene: SceneInstance) -> None:
        world = self.world = scene.world
        self.store = world.store(Animation)
        self.libraries: dict[int, ClipLibrary] = {}  # by row
        # A column for each entity's row: first slot, slots per second, duration, whether it loops.
        self.timing: Any = np.zeros((4, 0))
        self.clip_changed = self.store.watch("clip")  # rows; `_ClipSwitcher` empties the set
        self._slots: Any = np.zeros(0, np.float32)
        self._slot_ranges: dict[Any, tuple[int, int, int]] = {}  # first, count, ms per slot
        self._library_cache: dict[Any, ClipLibrary] = {}
        self._frame_stores: list[Any] = list(world.stores_extending(HasFrames))
        self._changed = self.store.watch("clip", "fps", "clips")
        for frame_store in self._frame_stores:
            for name in frame_store.type.frame_set_fields:
                frame_store[name].watchers.append(self._changed)

    def refresh(self) -> None:
        """Updates `libraries` and `timing` for the entities whose clip, rate or frames changed."""
        world, store = self.world, self.store
        if self.timing.shape[1] < store.capacity:
            self.timing = np.pad(self.timing, ((0, 0), (0, store.capacity - self.timing.shape[1])))
        for row in world.take_changes(self._changed) if self._changed else ():
            if not store.has(row):
                self.libraries.pop(row, None)
                continue
            with world.records[row].locating_errors():
                library = self.libraries[row] = self.library_of(row)
                key = library, store["clip"].cells[row], store["fps"].cells[row]
                self.timing[:, row] = self._timing_of(*key)

    def reset_missing_clips(self) -> None:
        """After loading a save, replaces any clip that the author has since removed."""
        for row in self.store.group.tolist():
            record = self.world.records[row]
            with record.locating_errors():
                if self.store["clip"].cells[row] not in self.library_of(row).clips:
                    declared = record.archetype.constants.get("animation.clip", "")
                    self.store["clip"].put(row, declared)

    def library_of(self, row: int) -> ClipLibrary:
        store = next((store for store in self._frame_stores if store.has(row)), None)
        if store is None:
            raise Invalid("<animation> needs a <sprite> or a <drawing> beside it.")
        fields = [store[name].cells[row] for name in store.type.frame_set_fields]
        clips = self.store["clips"].cells[row]
        if (key := (clips, *map(cache_key, fields))) not in self._library_cache:
            frame_set = store.type.frame_set(*fields)
            self._library_cache[key] = ClipLibrary(frame_set, resolve_clips(frame_set, clips))
        return self._library_cache[key]

    def _timing_of(self, library: ClipLibrary, clip: str, fps: float | None) -> tuple[float, ...]:
        """One column of `timing`. The clip's slots are added on first use."""
        if clip not in library.clips:
            raise unknown_clip(clip, library.clips)
        frame_clip, durations = library.clips[clip], library.frame_set.milliseconds
        fps = frame_clip.fps or fps or (None if durations else 10)
        if (key := (library, clip, fps is None)) not in self._slot_ranges:
            slots, slot_ms = np.array(frame_clip.frames), 1
            if durations and fps is None:
                slot_durations = np.take(durations, slots)
                slot_ms = math.gcd(*slot_durations.tolist())
                slots = np.repeat(slots, slot_durations // slot_ms)
            self._slot_ranges[key] = len(self._slots), len(slots), slot_ms
            # Two spare slots hold the frame that the last key frame morphs towards.
            after_last = slots[0] if frame_clip.loop else slots[-1]
            self._slots = np.concatenate([self._slots, slots, [after_last] * 2], dtype=np.float32)
        first, count, slot_ms = self._slot_ranges[key]
        rate = fps or 1000 / slot_ms
        return first + _EPSILON, rate, count / rate, frame_clip.loop

    def _slot_positions(self, index: Index) -> Any:
        """Each animation's index into the slots, with the fraction of the slot that has passed."""
        self.refresh()
        store, (first, rate, length, _) = self.store, self.timing
        times = store["time"].array
        if restarting := [row for row in self.clip_changed if self.is_restarting(row)]:
            times = times.copy()
            times[restarting] = 0
        return np.minimum(times[index], length[index]) * rate[index] + first[index]

    def is_restarting(self, row: int) -> bool:
        """Whether `clip` has changed and `time` has not yet been reset to 0."""
        return self.store["playing"].cells[row] not in (None, self.store["clip"].cells[row])

    def frames(self, index: Index) -> Any:
        slots = self._slot_positions(index).astype(np.intp)
        return self._slots.take(slots)

    def key_frames(self, index: Index) -> tuple[Any, Any, Any]:
        """Each animation's current frame, its next frame, and the progress between them, 0 to 1."""
        positions = self._slot_positions(index)
        slots = positions.astype(np.intp)
        return self._slots.take(slots), self._slots.take(slots + 1), positions - slots


class _ClipSwitcher:
    """Switches an entity's clip when its `<state>` changes, and restarts switched clips."""

    def __init__(self, scene: SceneInstance) -> None:
        self.world, self.timelines = scene.world, scene.resource(Timelines)
        self.store = self.timelines.store
        self._state_changed = set(self.store.group.tolist())
        if STATE in self.world.columns:
            self.world.columns[STATE].watchers.append(self._state_changed)

    def choose_state_clips(self) -> None:
        world, store = self.world, self.store
        for row in filter(store.has, world.take_changes(self._state_changed)):
            if world.records[row].archetype.variables.get("state") == STATE:
                state = world.columns[STATE].cells[row]
                if state != store["stated"].cells[row]:
                    with world.records[row].locating_errors():
                        if state in self.timelines.library_of(row).clips:
                            store["clip"].put(row, state)
                store["stated"].put(row, state)

    def update(self) -> None:
        world, timelines, store = self.world, self.timelines, self.store
        self.choose_state_clips()
        timelines.refresh()
        for row in filter(store.has, world.take_changes(timelines.clip_changed)):
            if timelines.is_restarting(row):
                store["time"].put(row, 0.0)
                store["is_over"].put(row, False)
            store["playing"].put(row, store["clip"].cells[row])


@system(stage="opening", needs=Animation)
class StartAnimations(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        if scene.world.is_restored:
            scene.resource(Timelines).reset_missing_clips()
        else:
            scene.resource(_ClipSwitcher).update()


@system(stage="settling", needs=Animation)
class ChooseStateClips(esper.Processor):
    """Catches the changes of state made after `AdvanceAnimations` has run, or between ticks."""

    def process(self, scene: SceneInstance) -> None:
        scene.resource(_ClipSwitcher).choose_state_clips()


@system(stage="late", needs=Animation, clock="both")
class AdvanceAnimations(esper.Processor):
    def process(self, scene: SceneInstance) -> None:
        timelines = scene.resource(Timelines)
        store, index = timelines.store, timelines.store.group.index
        times = store["time"].array
        times[index] += store["speed"].array[index] * scene.resource(Clock).dt(index)
        store["time"].version += 1
        scene.resource(_ClipSwitcher).update()
        _, _, seconds, looping = timelines.timing
        was_over = store["is_over"].array[index].copy()
        store["is_over"].array[index] = is_over = times[index] + _EPSILON >= seconds[index]
        over = np.flatnonzero(is_over)
        if len(over):
            rows = over + index.start if isinstance(index, slice) else index[over]
            reached, lengths = times[rows] + _EPSILON, seconds[rows]
            loops = looping[rows] > 0
            times[rows] = np.where(loops, np.maximum(reached % lengths - _EPSILON, 0), lengths)
            has_listener = "clip_end" in scene.resource(Dispatcher).listeners
            # A looping clip ends on every pass, but that matters only if a rule listens.
            has_ended = (loops & has_listener) | (~loops & ~was_over[over])
            if has_ended.any():
                self._end_clips(scene, timelines, rows[has_ended].tolist())

    def _end_clips(self, scene: SceneInstance, timelines: Timelines, rows: list[int]) -> None:
        """Starts each clip's `next`, and sends `clip_end`."""
        ended = defaultdict(list)
        for row in rows:
            clip = timelines.store["clip"].cells[row]
            ended[clip].append(scene.world.records[row])
            if next_clip := timelines.libraries[row].clips[clip].next:
                for name, value in (("clip", next_clip), ("playing", next_clip), ("time", 0.0)):
                    timelines.store[name].put(row, value)
                timelines.store["is_over"].put(row, False)
        for clip, records in ended.items():
            scene.world.events.append(Event("clip_end", records, data={"clip": clip}))
        scene.resource(Dispatcher).flush()
        scene.resource(_ClipSwitcher).update()  # a clip that a rule just set shows this tick


@function
def frame_of(scene: SceneInstance, entity: EntityOrSelf) -> Whole:
    """The number of the frame that an entity's `<animation>` has reached."""
    found, timelines = record(entity), scene.resource(Timelines)
    if not timelines.store.has(found.row):
        raise Invalid(f"'{found.label}' has no <animation>.")
    return float(timelines.frames(slice(found.row, found.row + 1))[0])

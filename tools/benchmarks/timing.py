"""The one way in which every Python contender is timed."""

import statistics
import time


def measure(update, draw=None, warm=5, frames=20, average=statistics.median):
    """Time `update` alone (cpu_ms) and with `draw` (frame_ms)."""
    for _ in range(warm):
        update()
    cpu, whole = [], []
    for _ in range(frames):
        start = time.perf_counter()
        update()
        cpu.append(time.perf_counter() - start)
        if draw:
            draw()
        whole.append(time.perf_counter() - start)
    return {"cpu_ms": average(cpu) * 1e3, "frame_ms": average(whole) * 1e3}

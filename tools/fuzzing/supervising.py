"""Runs trials in a child process, under caps on memory and time, and lists the faults."""

import argparse
import contextlib
import faulthandler
import io
import multiprocessing
import os
import resource
import signal
import tempfile
import time
import traceback
import warnings
from pathlib import Path

from fuzzing import playing, soaking, trials

MEMORY = 3 << 30  # bytes of address space
SECONDS = 5  # of CPU time, for one trial


def _work(name, seed, last, taken, keep):
    resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, all_threads=False, chain=True)
    warnings.simplefilter("ignore", RuntimeWarning)  # NumPy warns of harmless overflows
    while seed.value < last:
        signal.setitimer(signal.ITIMER_PROF, SECONDS)
        try:
            with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(None):
                taken.value += trials.attempt(name, seed.value)
        except Exception as error:
            cause = error.__cause__ if isinstance(error, AssertionError) else None
            frames = traceback.extract_tb((cause or error).__traceback__)
            ours = [f"{Path(f.filename).name}:{f.lineno}" for f in frames if "engine" in f.filename]
            print(f"{name} {seed.value}: {error!r:.200} at {' '.join(ours[:-4:-1])}", flush=True)
            if keep:
                traceback.print_exc()
        seed.value += 1


def fuzz(name, first, count, keep):
    forking = multiprocessing.get_context("fork")
    seed, taken = forking.RawValue("q", first), forking.RawValue("q", 0)
    while seed.value < first + count:
        child = forking.Process(target=_work, args=(name, seed, first + count, taken, keep))
        child.start()
        child.join()
        if child.exitcode:
            how = "ran out of time" if child.exitcode == -signal.SIGPROF else "aborted"
            print(f"{name} {seed.value}: {how}", flush=True)
            seed.value += 1
    print(f"{name}: {count} tried, of which {taken.value} were taken", flush=True)


def play(seed):
    for game in sorted(trials.GAMES.glob("*.xml")):
        began, spent = time.process_time(), playing.play(game, 600, seed, draw_every=10)
        scenes = ", ".join(f"{scene} {seconds:.0f} s" for scene, seconds in spent.items())
        print(f"{game.name}: {scenes}; {time.process_time() - began:.0f} s of CPU", flush=True)


def main():
    parser = argparse.ArgumentParser("tools/fuzz", description=__doc__)
    parser.add_argument("trials", nargs="*", help=f"of: {' '.join(trials.TRIALS)}; play; soak")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=1000, help="seeds for each trial")
    parser.add_argument("--keep", type=Path, help="a new folder for the files; shows tracebacks")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = (options.keep or Path(scratch)).absolute()
        trials.lay_out_yard(folder)
        os.chdir(folder)
        for name in options.trials or trials.TRIALS:
            if name == "play":
                play(options.first)
            elif name == "soak":
                for minute, held in enumerate(soaking.soak(rounds=12, seconds=300), 1):
                    print(f"{minute * 5} minutes: {held}", flush=True)
            else:
                fuzz(name, options.first, options.count, options.keep)

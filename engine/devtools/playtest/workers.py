"""Shares a playtest's runs among processes: this machine's, or those of a Dask cluster."""

import io
import multiprocessing
import os
import signal
import tempfile
import threading
import zipfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from uuid import uuid4

from engine.app.loading import compile_game
from engine.compiler.program import Program
from engine.devtools.dependencies import find_dependencies, parse_with_imports
from engine.devtools.playtest.bots import BotError
from engine.devtools.playtest.playthrough import Failure, Outcome, Plan, play
from engine.errors import GameError, Invalid

_CONNECT_SECONDS = 10
_one_game_at_a_time = threading.Lock()  # esper's world is global, and Dask's workers have threads


def _killed(seed: int) -> Outcome:
    message = "The run kills its process, as a crash in a library or a lack of memory does."
    return Outcome(seed, failure=Failure(message, message))


def run_locally(plan: Plan, seeds: Sequence[int], jobs: int | None) -> Iterator[Outcome]:
    """Gives outcomes as they arrive. The runs of a process that dies are played again."""
    waiting, jobs = list(seeds), jobs or os.cpu_count() or 1
    while waiting:
        try:
            for outcome in _in_pool(plan, list(waiting), jobs):
                waiting.remove(outcome.seed)
                yield outcome
        except BrokenProcessPool:
            # One of the runs under way may be the cause, so each of them is played alone.
            for seed in waiting[:jobs]:
                try:
                    yield from _in_pool(plan, [seed], 1)
                except BrokenProcessPool:
                    yield _killed(seed)
            del waiting[:jobs]


def _in_pool(plan: Plan, seeds: list[int], jobs: int) -> Iterator[Outcome]:
    context = multiprocessing.get_context("spawn")
    on_ctrl_c = (signal.SIGINT, signal.SIG_DFL)  # workers stop at once, with no traceback
    pool = ProcessPoolExecutor(min(jobs, len(seeds)), context, signal.signal, on_ctrl_c)
    try:
        for future in as_completed([pool.submit(_play_here, plan, seed) for seed in seeds]):
            yield future.result()
    finally:
        pool.shutdown(cancel_futures=True)


@lru_cache(1)
def _compiled(game: Path) -> Program:
    try:
        return compile_game(game)
    except GameError as error:
        raise Invalid(str(error)) from None  # as text, which can be sent between processes


def _play_here(plan: Plan, seed: int) -> Outcome:
    return play(_compiled(plan.game), plan, seed)


def run_on_cluster(
    plan: Plan, seeds: Sequence[int], address: str, included: Sequence[str] = ()
) -> Iterator[Outcome]:
    """Dask plays the runs of a lost worker again."""
    try:
        import distributed
    except ImportError:
        raise Invalid("--cluster needs Dask: pip install 'foldlight-engine[cluster]'") from None
    archive, root = _archive(plan, included)
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise Invalid(f"Cannot reach a Dask scheduler at {address}. {error}") from None
    with client:
        # A task's result, unlike scattered data, is made again if the worker that holds it is lost.
        files = client.submit(bytes, archive)
        bot = plan.bot and plan.bot.absolute().relative_to(root)
        sent = replace(plan, game=plan.game.absolute().relative_to(root), bot=bot)
        shown = os.path.relpath(root) if root.drive == Path.cwd().drive else str(root)
        futures = {
            client.submit(_play_copy, files, sent, seed, shown, key=f"run-{uuid4()}"): seed
            for seed in seeds
        }
        for future in distributed.as_completed(futures, loop=client.loop):
            try:
                yield future.result()
            except distributed.KilledWorker:
                yield _killed(futures[future])
            except ImportError as error:
                raise Invalid(f"The cluster needs the same packages as here. {error}.") from None
            del futures[future]


def _archive(plan: Plan, included: Sequence[str]) -> tuple[bytes, Path]:
    """The game's files and the bot as a zip file, and the folder that its names start from."""
    dependencies = find_dependencies(plan.game, included)
    dependencies.files.update(parse_with_imports([plan.bot.absolute()] if plan.bot else []))
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
        for path in dependencies.files:
            archive.write(path, path.relative_to(dependencies.root))
    return buffer.getvalue(), dependencies.root


@lru_cache(1)
def _unpacked(archive: bytes) -> tempfile.TemporaryDirectory[str]:
    """The folder is deleted when the next game replaces it in the cache."""
    folder = tempfile.TemporaryDirectory(prefix="playtest-")
    zipfile.ZipFile(io.BytesIO(archive)).extractall(folder.name)
    return folder


def _play_copy(archive: bytes, plan: Plan, seed: int, authors_folder: str) -> Outcome:
    """Messages name the author's files, and not the worker's copies."""
    with _one_game_at_a_time:
        folder = Path(_unpacked(archive).name)

        def as_authors(text: str) -> str:
            prefix = "" if authors_folder == "." else authors_folder + os.sep
            return text.replace(f"{folder}{os.sep}", prefix)

        plan = replace(plan, game=folder / plan.game, bot=plan.bot and folder / plan.bot)
        try:
            outcome = _play_here(plan, seed)
        except (BotError, Invalid) as error:
            raise Invalid(as_authors(str(error))) from None
    if failure := outcome.failure:
        failure.key, failure.message = as_authors(failure.key), as_authors(failure.message)
    return outcome

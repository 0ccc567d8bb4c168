"""Runs tasks in this process, in a pool of them, or on a Dask cluster."""

from __future__ import annotations

import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Executor, ProcessPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from sitegen import limits
from sitegen.errors import SitegenError

if TYPE_CHECKING:
    from multiprocessing.connection import Connection
    from multiprocessing.context import ForkContext, SpawnContext

Argument = TypeVar("Argument")
Result = TypeVar("Result")

_BYTES_WORTH_A_POOL = 2 * limits.MIB


def process_count(jobs: int, work_bytes: int) -> int:
    """Return how many processes to use. `jobs` is the user's choice, or 0 for none."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return jobs or (min(cores or 1, 16) if work_bytes > _BYTES_WORTH_A_POOL else 1)


def run_tasks(
    tasks: Sequence[Callable[[], Result]], processes: int, scheduler: str = ""
) -> Iterator[tuple[int, Result]]:
    """Yield the index and result of each task, in any order. A pool that loses a worker gets one retry."""
    if not tasks or (not scheduler and min(processes, len(tasks)) <= 1):
        yield from enumerate(task() for task in tasks)
        return
    waiting = set(range(len(tasks)))
    for _ in range(2):
        try:
            with _cluster(scheduler) if scheduler else _pool(min(processes, len(waiting))) as executor:
                futures = {executor.submit(tasks[index]): index for index in sorted(waiting)}
                for future in as_completed(futures):
                    index = futures.pop(future)
                    yield index, future.result()
                    waiting.remove(index)
            return
        except BrokenExecutor:
            continue
    raise SitegenError("a worker process died twice, perhaps for lack of memory. Try --jobs 1")


@contextmanager
def warmed_up(
    function: Callable[[Argument], Result], first: Argument
) -> Iterator[Callable[[Argument], Callable[[], Result]]]:
    """Give a way to start a function in another process, which has got its slow first call over with.

    A start returns what waits for the result. That must be called before the next start.
    """
    ours, theirs = multiprocessing.Pipe()
    owner = os.getpid()
    helper = _context().Process(target=_answer_calls, args=(function, first, theirs, owner), daemon=True)

    def start(argument: Argument) -> Callable[[], Result]:
        if os.getpid() != owner:  # a worker that was forked later must not share the pipe
            return partial(function, argument)
        with suppress(OSError):
            ours.send(argument)
        return partial(finish, argument)

    def finish(argument: Argument) -> Result:
        with suppress(EOFError, OSError):  # the helper failed, and the call below will tell why
            result: Result = ours.recv()
            return result
        return function(argument)

    with theirs:
        helper.start()
    try:
        yield start
    finally:
        helper.kill()
        helper.join()
        ours.close()


def _answer_calls(
    function: Callable[[Argument], object], first: Argument, pipe: Connection, parent: int
) -> None:
    _end_with_parent(parent)
    with suppress(Exception):
        function(first)
        while True:
            pipe.send(function(pipe.recv()))


def _context() -> ForkContext | SpawnContext:
    # A fork starts at once, but is unsafe beside threads. Python does not count that of vl-convert.
    can_fork = sys.platform == "linux" and threading.active_count() == 1 and "vl_convert" not in sys.modules
    return multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")


@contextmanager
def _pool(jobs: int) -> Iterator[Executor]:
    others = set(multiprocessing.active_children())
    pool = ProcessPoolExecutor(jobs, _context(), _end_with_parent, (os.getpid(),))
    try:
        yield pool
    except BaseException:  # such as Ctrl-C: nobody waits for the tasks in hand
        for worker in set(multiprocessing.active_children()) - others:
            worker.kill()
        # Or the pool would wait for ever for the rest of a result that a worker had begun to send.
        pool._result_queue._writer.close()  # type: ignore[attr-defined]
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def _end_with_parent(parent: int) -> None:
    """Leave Ctrl-C to the parent, and end this worker if that is killed, or it would wait for ever."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[Executor]:
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise SitegenError(
            '--scheduler needs Dask. In a clone of sitegen, run: pip install ".[dask]"'
        ) from error
    try:
        client = Client(address, timeout=10)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise SitegenError(f"cannot reach the Dask scheduler at {address}: {error}") from error
    try:
        with client:
            yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]
    except KilledWorker as error:
        raise BrokenExecutor from error

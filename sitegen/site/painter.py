"""Turns Vega-Lite specs into SVG.

The JavaScript engine takes half a second to start. A helper process can do that while the tree is read.
"""

from __future__ import annotations

import contextlib
import multiprocessing
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing.connection import Connection
from multiprocessing.synchronize import Lock
from typing import Any

from sitegen.tree.workers import can_fork, end_with_parent

Paint = Callable[[dict[str, Any]], str]
_WARM_UP = {"data": {"values": [{}]}, "mark": "point"}


def paint_here(spec: dict[str, Any]) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(spec, "6.4", allowed_base_urls=[])


@contextlib.contextmanager
def warm_painter(jobs: int) -> Iterator[Paint]:
    """Later forks may paint with it too. Whoever finds the helper busy or dead starts an engine itself."""
    with contextlib.ExitStack() as stack:
        paint: Paint = paint_here
        if jobs != 1 and can_fork():
            with contextlib.suppress(OSError):  # no shared memory or no more processes
                paint = _start_helper(stack)
        yield paint


def _start_helper(stack: contextlib.ExitStack) -> Paint:
    context = multiprocessing.get_context("fork")
    turn, (ours, theirs) = context.Lock(), context.Pipe()
    stack.callback(ours.close)
    helper = context.Process(target=_serve, args=(theirs, multiprocessing.current_process().pid))
    with theirs:
        helper.start()
    stack.callback(helper.join)
    stack.callback(helper.kill)
    return partial(_ask, ours, turn)


def _serve(pipe: Connection, parent: int) -> None:
    end_with_parent(parent)
    with contextlib.suppress(BaseException):  # the asker paints it again, and meets the error itself
        paint_here(_WARM_UP)
        while True:
            pipe.send(paint_here(pipe.recv()))


def _ask(pipe: Connection, turn: Lock, spec: dict[str, Any]) -> str:
    if turn.acquire(block=False):
        with contextlib.suppress(EOFError, OSError):
            pipe.send(spec)
            svg: str = pipe.recv()
            turn.release()  # only now: after any failure the pipe may hold another's answer
            return svg
    return paint_here(spec)

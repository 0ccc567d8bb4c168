"""The Vega runtime and the chart specs, and SVG from a spec."""

from __future__ import annotations

import json
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache, partial
from pathlib import Path
from typing import Any

from sitegen.cache import Cache, source_digest
from sitegen.charts.runtime import MAKERS
from sitegen.parallel import warmed_up

Spec = dict[str, Any]
_ANY_CHART = {"mark": "line", "data": {"values": [{"x": 1}]}, "encoding": {"x": {"field": "x"}}}
_engine: ContextVar[Callable[[list[Spec]], Callable[[], list[str]]]] = ContextVar("engine")


def vega_script(use_cache: bool) -> bytes:
    return _runtime_file("vega.js", use_cache)


@cache  # a worker asks once for each group
def chart_specs(use_cache: bool) -> dict[str, Any]:
    found: dict[str, Any] = json.loads(_runtime_file("specs.json", use_cache))
    return found


@contextmanager
def engine_started() -> Iterator[None]:
    """Start the JavaScript engine on another core, which saves a fifth of building 200 runs as one file."""
    with warmed_up(_render_all, [_ANY_CHART]) as start:
        token = _engine.set(start)
        try:
            yield
        finally:
            _engine.reset(token)


def start_rendering(specs: list[Spec]) -> Callable[[], list[str]]:
    """Return what gives the SVG of each spec. If the engine was started, it works on them meanwhile."""
    start = _engine.get(None)
    return start(specs) if start else partial(_render_all, specs)


def _render_all(specs: list[Spec]) -> list[str]:
    return list(map(render_svg, specs))


def render_svg(spec: Spec) -> str:
    import vl_convert

    return vl_convert.vegalite_to_svg(spec, "6.4", allowed_base_urls=[])


def _runtime_file(name: str, use_cache: bool) -> bytes:
    """Return a file that the wheel carries. A clone takes seconds to make it, and so caches it."""
    if (shipped := Path(__file__).with_name(name)).exists():
        return shipped.read_bytes()
    from importlib.metadata import version

    distribution, make = MAKERS[name]
    stored, made_by = Cache("runtime", use_cache), version(distribution) + source_digest()
    try:
        return zlib.decompress(stored.get(name, made_by) or b"")  # which also checks that it is whole
    except zlib.error:
        content = make()
        stored.put(name, made_by, zlib.compress(content, 1))
        return content

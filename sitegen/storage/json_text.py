"""JSON as sitegen writes it, in a file or inside a page."""

import json
import math

from markupsafe import Markup

_ENCODER = json.JSONEncoder(ensure_ascii=False, check_circular=False, allow_nan=False, separators=(",", ":"))


def to_json(value: object) -> str:
    """Return compact JSON in which a number that is not finite is null."""
    try:
        return _ENCODER.encode(value)
    except ValueError:
        return to_json(_finite(value))


def _finite(value: object) -> object:
    if isinstance(value, dict):
        return {key: _finite(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_finite(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def script_json(value: object) -> Markup:
    return for_script(to_json(value))


def for_script(text: str) -> Markup:
    """Return JSON in a form that cannot end the script element that it stands in."""
    return Markup(text.replace("<", "\\u003c"))

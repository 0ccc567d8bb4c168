"""The few places where text becomes HTML outside a template: sentences and the rows of a config."""

from __future__ import annotations

import re
from collections.abc import Mapping
from functools import lru_cache

from markupsafe import Markup, escape

from sitegen.model import Params, wording
from sitegen.model.wording import shortened

_MAX_NAME = 64
_MAX_MESSAGE = 140  # words make no sense without their middle
_SPECIAL = re.compile("[&<>\"']")


def escaped(text: str) -> str:
    """Return text as HTML, just as a template would, but as a plain string. Most texts need no change."""
    return str(escape(text)) if _SPECIAL.search(text) else text


def sentence(text: str, addresses: Mapping[str, str], labels: Mapping[str, str] = {}) -> Markup:
    """Return a sentence with its marked names as code, linked and shortened where they are runs."""
    parts = []
    for piece, is_name in wording.pieces(text):
        if not is_name:
            parts.append(escaped(piece.replace(" ± ", "\u00a0±\u00a0")))
            continue
        # A short name does not break at its hyphens; a long one must be able to, on a phone.
        is_whole = len(piece) <= _MAX_NAME or (piece.count(" ") > 4 and len(piece) <= _MAX_MESSAGE)
        label = labels.get(piece, piece if is_whole else shortened(piece))
        style = ' class="long"' if len(label) > 30 else ""
        hint = f' title="{escaped(piece)}"' if label != piece else ""
        name = f"<code{style}{hint}>{escaped(label)}</code>"
        parts.append(f'<a href="{escaped(addresses[piece])}">{name}</a>' if piece in addresses else name)
    return Markup("".join(parts))


def param_rows(params: Params) -> Markup:
    """The rows of a config table. A thousand runs have the same few hundred, so each is made once."""
    rows = [
        _param_row(name, wording.setting(value) if isinstance(value, (list, float)) else value)
        for name, value in params.items()
    ]
    return Markup("".join(rows))


@lru_cache(maxsize=8192, typed=True)
def _param_row(name: str, value: str | int | None) -> str:
    return f"<tr><td>{escape(name)}<td>{escape(wording.setting(value))}"

"""README.md and NOTES.md, with the local images that they show."""

from __future__ import annotations

import base64
import re
from pathlib import Path
from urllib.parse import unquote

from sitegen import limits
from sitegen.model import Note
from sitegen.readers.base import Claim, Reader, Reading
from sitegen.readers.input import InputFile

_IMAGE = re.compile(
    r"!\[[^\]\n]{0,500}\]\(\s*(?:<([^>\n]{1,500})>|([^\s)]{1,500}))"  # ![curve](img/curve.png)
    r"|<img\b[^>]{0,500}?\bsrc=[\"']([^\"']{1,500})"  # <img src="img/curve.png">
    r"|^ {0,3}\[[^\]\n]{1,500}\]:\s*(\S{1,500}\.(?:png|jpe?g|gif|webp|svg))",  # [curve]: img/curve.png
    re.MULTILINE | re.IGNORECASE,
)
_IMAGE_TYPES = {
    "png": re.compile(rb"\x89PNG"),
    "jpeg": re.compile(rb"\xff\xd8\xff"),
    "gif": re.compile(rb"GIF8"),
    "webp": re.compile(rb"RIFF....WEBP", re.DOTALL),
    "svg+xml": re.compile(rb"(?:\xef\xbb\xbf)?\s*<(?:svg|(?:\?xml|!DOCTYPE svg|!--).{0,900}<svg)", re.DOTALL),
}


def _recognise(file: InputFile) -> Claim | None:
    return None if file.is_binary else Claim("note")


def _read(file: InputFile) -> Reading:
    text, reading = file.text(limits.NOTE_BYTES), Reading()
    tree = file.path.parents[file.relative.count("/")].resolve()
    images = {}
    for found in _IMAGE.finditer(text):
        address = next(filter(None, found.groups()))
        if address in images or re.match(r"[a-zA-Z][\w+.-]*:|//", address):
            continue
        try:
            images[address] = _data_uri(file.path.parent / unquote(address), tree)
        except (OSError, ValueError, RuntimeError) as error:
            reason = getattr(error, "strerror", None) or error
            line = text.count("\n", 0, found.start()) + 1
            reading.problems.append(file.problem("image", f"the image {address} is left out: {reason}", line))
    reading.notes.append(Note(file.relative, text, images))
    return reading


def _data_uri(path: Path, tree: Path) -> str:
    path = path.resolve(strict=True)
    if not path.is_relative_to(tree):
        raise ValueError("it lies outside the tree")
    if not path.is_file() or path.stat().st_size > limits.IMAGE_BYTES:
        raise ValueError(f"it is not a file of at most {limits.IMAGE_BYTES // limits.MIB} MiB")
    data = path.read_bytes()
    for kind, signature in _IMAGE_TYPES.items():
        if signature.match(data):
            return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    raise ValueError("it is not a PNG, JPEG, GIF, WebP or SVG file")


READER = Reader("notes", ("readme.md", "notes.md"), _recognise, read=_read)

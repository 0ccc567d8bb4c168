"""README.md and NOTES.md, with the local images that they show."""

from __future__ import annotations

import base64
import re
from urllib.parse import unquote

from sitegen import limits
from sitegen.errors import ReadError
from sitegen.model import Note
from sitegen.model.measures import mentions
from sitegen.parsing.contract import Match, ParseResult, Reader, Skip
from sitegen.storage.file import InputFile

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


def _recognise(file: InputFile) -> Match | Skip | None:
    if file.is_binary:
        return None
    if (
        b"# Model Card for Model ID" in file.head
        and b"**Developed by:** [More Information Needed]" in file.head
    ):
        return Skip("a model card that nobody has filled in")
    try:
        text = file.text(limits.NOTE_BYTES)
    except ReadError:  # reading the file will report it
        return Match("note")
    for address in _local_images(text):
        file.sibling(unquote(address))  # so that the coverage list counts the image as read
    return Match("note", mentions=tuple(mentions(text).most_common()))


def _local_images(text: str) -> dict[str, int]:
    """The address of each, with the line that first shows it."""
    lines: dict[str, int] = {}
    line, counted = 1, 0
    for found in _IMAGE.finditer(text):
        line, counted = line + text.count("\n", counted, found.start()), found.start()
        address = next(filter(None, found.groups()))
        if not re.match(r"[a-zA-Z][\w+.-]*:|//", address):
            lines.setdefault(address, line)
    return lines


def _read(file: InputFile) -> ParseResult:
    text, parsed = file.text(limits.NOTE_BYTES), ParseResult()
    images = {}
    for address, line in _local_images(text).items():
        try:
            images[address] = _data_uri(file.sibling(unquote(address)))
        except (ValueError, ReadError) as error:
            parsed.problems.append(file.problem("image", f"the image {address} is left out: {error}", line))
    parsed.notes.append(Note(file.relative, text, images))
    return parsed


def _data_uri(image: InputFile) -> str:
    if not image.exists:
        raise ValueError("there is no such file")
    if not image.is_in_tree:
        raise ValueError("it lies outside the tree")
    data = next(image.chunks(limits.IMAGE_BYTES + 1), b"")
    if len(data) > limits.IMAGE_BYTES:
        raise ValueError(f"it is not a file of at most {limits.IMAGE_BYTES // limits.MIB} MiB")
    for kind, signature in _IMAGE_TYPES.items():
        if signature.match(data):
            return f"data:image/{kind};base64,{base64.b64encode(data).decode()}"
    raise ValueError("it is not a PNG, JPEG, GIF, WebP or SVG file")


READER = Reader("notes", ("readme.md", "notes.md"), _recognise, read=_read)

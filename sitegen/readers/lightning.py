"""metrics.csv of Lightning's CSVLogger. Its hparams.yaml is an ordinary config file."""

from __future__ import annotations

import re
from dataclasses import replace

from sitegen.readers.base import Claim, Reader
from sitegen.readers.columns import Roles, curves_claim
from sitegen.readers.documents import beside
from sitegen.readers.input import InputFile
from sitegen.readers.table_layout import find_layout, required_layout
from sitegen.readers.table_parser import TableParser


def _recognise(file: InputFile) -> Claim | None:
    if not (
        re.fullmatch(r"version_\d+", file.path.parent.name) or beside(file, "hparams.yaml").path.exists()
    ):
        return None
    layout = find_layout(file)
    return curves_claim(layout.roles, layout.examples) if layout and "step" in layout.names else None


def _parser(file: InputFile) -> TableParser:
    # The step is always the global one, and a column such as `global_step` or `rank` is the user's metric.
    layout = required_layout(file)
    roles = Roles("step", layout.roles.epoch, unit="step", text=layout.roles.text)
    return TableParser(file, replace(layout, roles=roles), "Lightning")


READER = Reader("lightning", ("metrics.csv",), _recognise, parser=_parser)

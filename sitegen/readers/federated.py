"""The logs that federated learning keeps for each client. They are parts of one run, and not rivals.

fedavg/clients/client_eval_3.csv, fedavg/client_3/metrics.csv
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sitegen.config import Config
from sitegen.model.metrics import SPLITS
from sitegen.parsing.conventions import Conventions, Folder, Place
from sitegen.storage.file import plain_name

# Any other word may be the name of an experiment.
_KIND = rf"(?:[-_](?:{'|'.join(SPLITS)}|fit|local|progress|metrics|history|logs?|loss|results))*"
_FOLDER = re.compile(r"(?i)client[-_]?(\d{1,4})")
_FILE = re.compile(rf"(?i)(?:(?:metrics|history|log)[-_])?client{_KIND}[-_]?(\d{{1,4}}){_KIND}\.\w+")
_FEWEST = 3


def _place_files(places: Sequence[Place], config: Config) -> None:
    """Put the clients' curves in the folder above them, each under its client's name."""
    runs: dict[Folder, list[tuple[int, Place]]] = defaultdict(list)
    for place in (place for place in places if "lient" in place.path and place.match.role == "curves"):
        above = "".join(place.folder[-1:])
        if found := _FOLDER.fullmatch(above) or _FILE.fullmatch(plain_name(place.path)):
            folder = place.folder[:-1] if found.re is _FOLDER else place.folder
            runs[folder[:-1] if folder[-1:] == ("clients",) else folder].append((int(found[1]), place))
    for folder, own in runs.items():
        numbers = {number for number, _ in own}
        # client_5, client_10 and client_20 say how many there were.
        if len(numbers) >= _FEWEST and min(numbers) <= 1 and max(numbers) < 2 * len(numbers):
            for number, place in own:
                splits = [word for word in re.findall("[a-z]+", plain_name(place.path)) if word in SPLITS]
                place.folder, place.prefix = folder, "/".join([f"client_{number}", *splits[:1]])
                place.match = replace(place.match, signature=frozenset())


CONVENTIONS = Conventions(place_files=(_place_files,))

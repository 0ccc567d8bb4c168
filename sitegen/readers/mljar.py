"""mljar-supervised's AutoML folder. Its leaderboard.csv has all results, and is read as any table."""

from __future__ import annotations

import re

from sitegen.parsing.conventions import Conventions
from sitegen.storage.file import InputFile

_OF_A_MODEL = re.compile(r"framework\.json|ensemble\.json|status\.txt|learner_.+")


def _leaderboard_of(file: InputFile) -> str:
    """Return the leaderboard that has the result of the model whose folder a file lies in."""
    if not (_OF_A_MODEL.fullmatch(file.name) and (leaderboard := file.sibling("../leaderboard.csv")).exists):
        return ""
    is_listed = b"metric_type" in leaderboard.head and f"\n{file.folders[0]},".encode() in leaderboard.head
    return "a row of leaderboard.csv" if is_listed else ""


CONVENTIONS = Conventions(find_originals=(_leaderboard_of,))

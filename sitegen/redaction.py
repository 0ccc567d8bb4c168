"""Removes what identifies people and machines from a tree, before anything is made of it."""

from __future__ import annotations

from sitegen.config import Config
from sitegen.model import Tree


def redacted(tree: Tree, config: Config) -> tuple[Tree, Config]:
    raise NotImplementedError

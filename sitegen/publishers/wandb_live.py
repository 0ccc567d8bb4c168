"""The publisher behind `sitegen track --wandb-project`."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from sitegen.config import Config
from sitegen.publishers import Point, Tracking
from sitegen.publishers.wandb_run import WandbRun
from sitegen.publishers.wandb_uploads import masked_files, secrets_among
from sitegen.secrets import mask_text
from sitegen.tree.crawl import crawl


class WandbPublisher:
    """`secrets` grows as the log is read, and is used at the end, on the files in `artifacts`."""

    def __init__(
        self,
        tracking: Tracking,
        project: str,
        group: str,
        name: str,
        artifacts: Path | None,
        secrets: set[str],
        say: Callable[[str], None],
    ) -> None:
        self._artifacts, self._secrets, self._say = artifacts, secrets, say
        if name:
            self._run = WandbRun(project, group, name)
        else:
            # Many runs have a folder of this name, so the id comes from the whole path.
            path = (tracking.log or tracking.output).resolve()
            folder = path.parent if tracking.log else path
            self._run = WandbRun(project, group, mask_text(folder.name), place=str(path))

    def configure(self, params: Mapping[str, Any]) -> None:
        self._run.configure(params)

    def publish(self, points: Sequence[Point]) -> None:
        self._run.publish(points)

    def close(self) -> None:
        try:
            if self._artifacts:
                entries = crawl(self._artifacts).entries
                secrets = self._secrets | secrets_among(entries, Config())
                with masked_files({entry.relative: entry for entry in entries}, secrets, self._say) as files:
                    self._run.add_files("logs", files)
        finally:
            self._run.close()

"""Turns Ctrl-C and SIGTERM into a flag, so that no write is cut in half."""

from __future__ import annotations

import math
import signal
import time


class Stop:
    def __init__(self) -> None:
        self._since: float | None = None

    def listen(self) -> None:
        for name in ("SIGINT", "SIGTERM", "SIGHUP"):
            number = getattr(signal, name, None)
            if number and (name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN):  # as under nohup
                signal.signal(number, lambda *_: self.ask())

    def ask(self) -> None:
        """Asking twice ends every period of grace."""
        self._since = time.monotonic() if self._since is None else -math.inf

    def is_due(self, grace_s: float = 0) -> bool:
        return self._since is not None and time.monotonic() - self._since >= grace_s

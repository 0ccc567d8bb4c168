"""The plain baseline: a regex on each line of each Marian log below a folder, and nothing else.

It prints how many values it found, to be held against sitegen's.
"""

import re
import sys
from collections import defaultdict
from datetime import datetime
from pathlib import Path

# [2025-01-01 00:00:39] Ep. 1 : Up. 100 : Sen. 712,345 : Cost 7.5 : Time 39.10s : 409207.16 words/s
# : gNorm 0.4084 : L.r. 1.0000e-03
_TRAINING = re.compile(
    r"\[(.{19})\] Ep\. (\d+) : Up\. (\d+) : Sen\. ([\d,]+) : Cost (\S+) : Time ([\d.]+)s"
    r" : (\S+) words/s : gNorm (\S+) : L\.r\. (\S+)"
)
# [2025-01-01 00:03:15] [valid] Ep. 1 : Up. 500 : chrf : 31.2 : stalled 2 times (last best: 33.1)
_VALIDATION = re.compile(
    r"\[(.{19})\] \[valid\] Ep\. (\d+) : Up\. (\d+) : (\S+) : (\S+) : (?:new best|stalled (\d+))"
)


def parse(path):
    """Rows of time, epoch, update and values: the training rows, and those of each validator."""
    training, validation = [], defaultdict(list)
    with path.open(encoding="utf-8") as stream:
        for line in stream:
            if match := _TRAINING.match(line):
                stamp, epoch, update, sentences, cost, seconds, speed, norm, rate = match.groups()
                training.append(
                    (
                        datetime.fromisoformat(stamp).timestamp(),
                        int(epoch),
                        int(update),
                        int(sentences.replace(",", "")),
                        float(cost),
                        float(seconds),
                        float(speed),
                        float(norm),
                        float(rate),
                    )
                )
            elif match := _VALIDATION.match(line):
                stamp, epoch, update, name, value, stalled = match.groups()
                time = datetime.fromisoformat(stamp).timestamp()
                validation[name].append((time, int(epoch), int(update), float(value), int(stalled or 0)))
    return [training, *validation.values()]


if __name__ == "__main__":
    tables = [table for path in Path(sys.argv[1]).rglob("train.log") for table in parse(path)]
    print(sum(len(table) * len(table[0][3:]) for table in tables))

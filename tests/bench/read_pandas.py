"""The rival for GPU logs: `pandas.read_csv` of the columns that sitegen keeps, and their clean-up.

It prints how many values it found, to be held against sitegen's.
"""

import sys
from pathlib import Path

import pandas as pd

_UNITS = {"utilization.gpu [%]": " %", "memory.used [MiB]": " MiB", "power.draw [W]": " W"}
_VALUES = [*_UNITS, "temperature.gpu", "ecc.errors.corrected.volatile.total"]


def parse(path):
    columns = ["timestamp", "pci.bus_id", *_VALUES]
    table = pd.read_csv(path, skipinitialspace=True, usecols=columns, dtype={"pci.bus_id": "category"})
    table["timestamp"] = pd.to_datetime(table["timestamp"], format="%Y/%m/%d %H:%M:%S.%f")
    for name, unit in _UNITS.items():
        table[name] = table[name].str.removesuffix(unit).astype(float)
    return table


if __name__ == "__main__":
    print(sum(len(parse(path)) * len(_VALUES) for path in Path(sys.argv[1]).rglob("gpulog.csv")))

"""What the forks of forked.py find imported."""

import os
from importlib import import_module

os.environ["OPENBLAS_NUM_THREADS"] = "1"

for name in ("cli", "site.build", "site.folder", "site.single_file", "exports.baseline", "exports.markdown"):
    import_module(f"sitegen.{name}")
import_module("sitegen.readers").readers()
import_module("scipy.special")
import_module("tests.runtime").share_runtime()

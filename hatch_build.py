"""Puts the Vega runtime, the chart specs and compiled templates into the wheel, for a quick first build."""

import sys
import tempfile
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class RuntimeHook(BuildHookInterface):
    def initialize(self, version, build_data):
        if version == "editable":  # its specs must follow the source
            return
        sys.path.insert(0, self.root)
        from sitegen.charts.runtime import MAKERS
        from sitegen.site.templates import COMPILED, compile_templates

        self._folder = tempfile.TemporaryDirectory()  # which lasts as long as the hook
        for name, (_, make) in MAKERS.items():
            path = Path(self._folder.name, name)
            path.write_bytes(make())
            build_data["force_include"][str(path)] = f"sitegen/charts/{name}"
        compiled = Path(self._folder.name, COMPILED)
        compile_templates(Path(self.root, "themes/default"), compiled)
        build_data["force_include"][str(compiled)] = f"sitegen/themes/default/{COMPILED}"

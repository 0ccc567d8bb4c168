"""The default theme, with the user's own folder laid over it."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from sitegen.cache import digest
from sitegen.errors import SitegenError
from sitegen.storage.resources import resource_folder

if TYPE_CHECKING:
    import jinja2


class Theme:
    def __init__(self, own_folder: Path | None) -> None:
        self._default = resource_folder("themes") / "default"
        self._folders = [self._default, *([own_folder] if own_folder else [])]

    def fingerprint(self) -> str:
        files = [
            file
            for folder in self._folders
            for part in ("templates", "static")
            for file in _files(folder / part)
        ]
        return digest([(str(file), file.read_bytes()) for file in files])

    @cached_property
    def static(self) -> dict[str, bytes]:
        """By name below static/, the default theme's first. The user's file replaces one of its name."""
        roots = [folder / "static" for folder in self._folders]
        return {
            file.relative_to(root).as_posix(): file.read_bytes() for root in roots for file in _files(root)
        }

    def joined(self, suffix: str) -> bytes:
        """All style sheets, or all scripts, as one."""
        return b"\n".join(content for name, content in self.static.items() if name.endswith(suffix))

    def render(self, template: str, context: Mapping[str, object]) -> str:
        return "".join(self.pieces(template, context))

    def pieces(self, template: str, context: Mapping[str, object]) -> list[str]:
        import jinja2

        try:
            return list(self._environment.get_template(template).generate(context))
        except jinja2.TemplateSyntaxError as error:
            raise SitegenError(f"{error.filename}:{error.lineno}: {error.message}") from error
        except (jinja2.TemplateError, RecursionError) as error:
            raise SitegenError(f"the theme cannot render {template}: {error}") from error

    @cached_property
    def _environment(self) -> jinja2.Environment:
        from sitegen.site.templates import environment

        return environment(self._default, self._folders[1:])


def _files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))

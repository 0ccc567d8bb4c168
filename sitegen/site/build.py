"""The whole of a build, from a request to a folder or to one file."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass, replace
from pathlib import Path

from sitegen.cache import Cache, digest, source_digest
from sitegen.errors import SitegenError
from sitegen.model import Problem, Source, Tree
from sitegen.report import Report, analysed, check_strictly, make_report, read_tree
from sitegen.request import Request
from sitegen.site.output import fingerprint, listed_files, locked, write_file, write_site
from sitegen.site.theme import Theme
from sitegen.tree.codec import decode, encode
from sitegen.tree.crawl import crawl


@dataclass(frozen=True)
class Built:
    page: Path  # the one to open
    runs: int
    groups: int
    skipped: int
    problems: tuple[Problem, ...]
    remark: str = ""
    is_unchanged: bool = False


def build_site(request: Request, output: Path) -> Built:
    """Does nothing, quickly, if neither the tree nor the site has changed since the last build."""
    theme, page = Theme(request.config.theme), output / "index.html"
    stamps = Cache("sites", request.use_cache)
    with locked(output):
        listed_files(output)
        found = crawl(request.tree, request.config.exclude, (*request.ignore, output))
        inputs = digest(
            source_digest(), theme.fingerprint(), found, request.config, request.only, request.redact
        )
        name = str(output.resolve())
        if (before := fingerprint(output)) and (stamp := stamps.get(name, inputs + before)):
            with contextlib.suppress(ValueError):
                runs, groups, skipped, problems = decode(stamp, (Problem, Source))
                check_strictly(request, problems)
                return Built(page, runs, groups, skipped, problems, is_unchanged=True)
        from sitegen.site.files import site_files

        tree = read_tree(request, found)
        _check_outside_runs(output, tree, request.tree.resolve())
        report = analysed(tree, request)
        write_site(output, site_files(report, theme, request))
        built = _built(page, report)
        counts = (built.runs, built.groups, built.skipped, built.problems)
        stamps.put(name, inputs + fingerprint(output), encode(counts))
    return built


def build_single_file(request: Request, path: Path, max_bytes: int) -> Built:
    from sitegen.site.single_file import single_file

    report = make_report(replace(request, ignore=(*request.ignore, path)))
    content, remark = single_file(report, Theme(request.config.theme), request, max_bytes)
    write_file(path, content)
    return _built(path, report, remark)


def _built(page: Path, report: Report, remark: str = "") -> Built:
    tree = report.tree
    skipped = sum(not record.reader for record in tree.files)
    return Built(page, len(tree.runs), len(tree.groups), skipped, tree.problems, remark)


def _check_outside_runs(output: Path, tree: Tree, root: Path) -> None:
    """The tree's own folder is allowed even if it is one run: that is where `sitegen build .` writes."""
    above = {
        parent.relative_to(root).as_posix() for parent in output.resolve().parents if root in parent.parents
    }
    above -= {group.folder for group in tree.groups}
    for run in tree.runs if above else ():
        if any(file.rpartition("/")[0] in above for file in run.files):
            raise SitegenError(f"{output} lies in the folder of the run {run.name}. Choose another with -o")

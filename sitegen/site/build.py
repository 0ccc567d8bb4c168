"""The whole of a build, from its options to a folder or to one file.

A build with nothing to do should cost no more than a look at the files, so the rest is imported late.
"""

from __future__ import annotations

from collections.abc import Callable
from contextlib import closing, nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from sitegen.cache import Cache, digest, source_digest
from sitegen.errors import SitegenError
from sitegen.model import TRANSIENT_PROBLEMS, Problem
from sitegen.options import BuildOptions
from sitegen.site.output import Draft, WrittenSite, fingerprint, listed_files
from sitegen.site.theme import Theme
from sitegen.storage.store import Dependencies, are_current
from sitegen.storage.writing import check_replaceable, locked, write_file
from sitegen.tree import list_tree

if TYPE_CHECKING:
    from sitegen.privacy.redaction import Identities
    from sitegen.report.plan import TreePlan
    from sitegen.site.pages.overview import SiteOverview
    from sitegen.site.render import Renderer

_SINGLE_FILE_OPENING = rb"\s*<!doctype html>\s*<html[^>]* data-single-file"


@dataclass(frozen=True)
class BuildResult:
    runs: int
    groups: int
    skipped: int
    problems: tuple[Problem, ...]
    dependencies: Dependencies  # what readers looked up besides their own files
    remark: str = ""
    is_unchanged: bool = False
    identities: Identities | None = None  # what was redacted


@dataclass(frozen=True)
class _BuildRecord:
    """What the last build into a folder left. It holds while the code and the settings do."""

    inputs: str  # a digest of the tree's files; empty if another try might give another site
    result: BuildResult
    site: WrittenSite


def build_site(
    options: BuildOptions, output: Path, read_earlier: Callable[[str], bytes] | None = None
) -> BuildResult:
    """Build the site into a folder. `read_earlier` reads the site it replaces, if that lies elsewhere."""
    theme_version, name = Theme(options.config.theme).fingerprint(), str(output.resolve())
    records = Cache("sites", options.use_cache)
    settings = digest(
        source_digest(), theme_version, options.config, options.only, options.redact, options.examples
    )
    listing = list_tree(options, output)
    inputs = digest(listing)
    record: _BuildRecord | None = records.load(name, settings)
    if not record:
        listed_files(output)  # which refuses a folder of the user's, before any work is done
    elif (
        record.inputs == inputs
        and record.site.fingerprint == fingerprint(output)
        and are_current(record.result.dependencies, listing.store)
    ):
        options.check(record.result.problems)
        return replace(record.result, is_unchanged=True)

    from sitegen.report import plan_with_runs
    from sitegen.report.secrets import with_secrets_masked
    from sitegen.site.folder import draft_site
    from sitegen.site.redirects import redirect_files, run_addresses

    def write(plan: TreePlan, options: BuildOptions) -> tuple[BuildResult, WrittenSite]:
        renderer = _renderer(plan, options, theme_version)
        with closing(Draft(output, record.site if record else WrittenSite())) as draft:
            site, dependencies = draft_site(draft, plan, renderer, options)
            addresses = run_addresses(
                site, renderer, read_earlier or (lambda name: (output / name).read_bytes())
            )
            draft.add(redirect_files(addresses, site, renderer))
            return _result(site, dependencies, renderer), draft.publish(addresses)

    plan = plan_with_runs(listing, options)
    if isinstance(options.tree, Path):
        _check_outside_runs(output, plan, options.tree.resolve())
    with locked(output):
        result, written = with_secrets_masked(plan, options, write)
        is_lasting = not any(problem.code in TRANSIENT_PROBLEMS for problem in result.problems)
        records.save(name, settings, _BuildRecord(inputs if is_lasting else "", result, written))
    return result


def build_single_file(options: BuildOptions, path: Path, max_bytes: int) -> BuildResult:
    from sitegen.charts.vega import engine_started

    with nullcontext() if options.jobs == 1 else engine_started():
        return _build_single_file(options, path, max_bytes)


def _build_single_file(options: BuildOptions, path: Path, max_bytes: int) -> BuildResult:
    from sitegen.report import plan_with_runs
    from sitegen.report.secrets import with_secrets_masked
    from sitegen.site.single_file import single_file

    def write(plan: TreePlan, options: BuildOptions) -> BuildResult:
        renderer = _renderer(plan, options, Theme(options.config.theme).fingerprint())
        content, site, remark = single_file(plan, replace(renderer, is_single_file=True), options, max_bytes)
        write_file(path, content)
        return replace(_result(site, {}, renderer), remark=remark)

    check_replaceable(path, _SINGLE_FILE_OPENING)
    return with_secrets_masked(plan_with_runs(list_tree(options, path), options), options, write)


def _renderer(plan: TreePlan, options: BuildOptions, theme_version: str) -> Renderer:
    from sitegen.report.groups import tree_identities
    from sitegen.site.render import Renderer

    identities = tree_identities(plan, options) if options.redact else None
    return Renderer(options.for_worker(), theme_version, identities)


def _result(site: SiteOverview, dependencies: Dependencies, renderer: Renderer) -> BuildResult:
    counts = site.run_count, len(site.groups), site.skipped_count
    return BuildResult(*counts, site.problems, dependencies, identities=renderer.identities)


def _check_outside_runs(output: Path, plan: TreePlan, root: Path) -> None:
    """Raise if the site would lie in a run's folder. The tree's own is allowed, for `sitegen build .`."""
    inside = [parent for parent in output.resolve().parents if root in parent.parents]
    above = {parent.relative_to(root).as_posix() for parent in inside} - {
        group.folder for group in plan.groups
    }
    for run in (run for group in plan.groups for run in group.runs) if above else ():
        if any("/".join(file.real_folder) in above for file in run.files):
            raise SitegenError(
                f"{output} lies in the folder of the run {run.key.run}. Choose another with -o"
            )

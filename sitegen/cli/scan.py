"""sitegen scan"""

from sitegen.cli.console import printable, say
from sitegen.cli.options import reads_tree
from sitegen.errors import SitegenError
from sitegen.request import Request

_WIDEST_ALIGNED = 72


@reads_tree
def scan(request: Request) -> None:
    """List every file with its reader and run, or the reason it was skipped.

    \b
    Examples:
      sitegen scan experiments/
      sitegen scan experiments/ | grep skipped
    """
    from sitegen import wording
    from sitegen.report import finish_run
    from sitegen.tree.crawl import crawl
    from sitegen.tree.load import load_tree

    tree = load_tree(crawl(request.tree, request.config.exclude), request, finish_run)
    file_width = min(_WIDEST_ALIGNED, max((len(record.file) for record in tree.files), default=0))
    reader_width = max((len(record.reader or "skipped") for record in tree.files), default=0)
    for record in tree.files:
        detail = (
            f"{record.owner} ({record.remark})"
            if record.owner and record.remark
            else record.owner or record.remark
        )
        print(printable(f"{record.file:{file_width}}  {record.reader or 'skipped':{reader_width}}  {detail}"))
    request.check(tree.problems)
    if not request.quiet:
        for problem in tree.problems:
            say(f"{problem.source}: {problem.severity}: {problem.message}")
        runs, files = wording.count(len(tree.runs), "run"), wording.count(len(tree.files), "file")
        say(f"{runs}; {sum(bool(record.reader) for record in tree.files):,} of {files} read.")
    if not tree.runs:
        raise SitegenError(f"no run found in {request.tree}")

"""The command line. Each command has a module, which imports its work only when it runs."""

from __future__ import annotations

import gc
import io
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from sitegen.cli.console import say
from sitegen.errors import SitegenError, UsageError

# Modules of this package. Each has a function of its own name, and may have SETTINGS for typer.
_COMMANDS = ("build", "demo", "serve", "scan", "export", "aggregate", "summary", "track", "gpulog", "publish")


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        print(f"sitegen {version('sitegen-reports')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    pass


def application(commands: Sequence[str] = _COMMANDS) -> typer.Typer:
    app = typer.Typer(
        help="Turn a folder of training logs into a report: what won, why, what failed and what it cost.",
        epilog="Start with: sitegen demo --open, then: sitegen build experiments/ --open",
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_options)
    for name in commands:
        module = import_module(f"sitegen.cli.{name}")
        command = getattr(module, name)
        if isinstance(command, typer.Typer):
            app.add_typer(command, name=name)
        else:
            app.command(name, **getattr(module, "SETTINGS", {}))(command)
    return app


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # it may be in an encoding that lacks a name's characters
        sys.stdout.reconfigure(errors="backslashreplace")
    named = [name for name in sys.argv[1:2] if name in _COMMANDS]  # the others need not be set up
    try:
        application(named or _COMMANDS)(prog_name="sitegen")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (SitegenError, OSError) as error:
        from sitegen.privacy.secrets import mask_text

        say(f"error: {mask_text(str(error))}")  # an address may hold a signature
        sys.exit(2 if isinstance(error, UsageError) else 1)
    finally:
        # Or Python searches every object for cycles on its way out, which is a fifth of a small rebuild.
        gc.freeze()

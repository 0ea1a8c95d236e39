"""The commands that read a run folder: `rescore` and `extract`."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from rotortwin.cli.options import Force, Junit, clear_junit
from rotortwin.cli.terminal import exit_code, say
from rotortwin.errors import InputError
from rotortwin.system.outputs import check_writable, written_aside

Changes = Annotated[
    list[str] | None,
    typer.Option(metavar="KEY=VALUE", help="Replace a key of expect, as in within=500ms."),
]


def _changes(expect: list[str] | None) -> dict[str, object]:
    changes: dict[str, object] = {}
    for text in expect or ():
        key, equals, value = (part.strip() for part in text.partition("="))
        if not equals or key in changes:
            raise InputError(f"--expect takes KEY=VALUE, once for each key, not {text!r}.")
        changes[key] = value
    return changes


def rescore(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder. It is not changed.")],
    expect: Changes = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Write the new result and report here.")
    ] = None,
    junit: Junit = None,
) -> None:
    """Score a stored run again, or against other expectations."""
    from rich.console import Console

    from rotortwin.report.html.document import folder_pages
    from rotortwin.report.junit import write_junit
    from rotortwin.report.terminal.closing_table import closing_table, outcome_line
    from rotortwin.store.run_folder import RunFolder, check_free
    from rotortwin.store.stored_run import StoredRun

    changes = _changes(expect)
    clear_junit(junit)
    result = StoredRun(folder).rescore(changes)
    if out:
        check_free(out)
        result = RunFolder(out, result.info, rescored=True).finish(result, folder_pages(folder))
    if junit:
        write_junit([result], junit)
    console = Console(highlight=False)
    console.print(closing_table(result))
    console.print(outcome_line(result), soft_wrap=True)
    raise typer.Exit(exit_code([result.outcome]))


def extract(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A run folder.")],
    output: Annotated[
        Path,
        typer.Option("--output", "-o", help="A .csv, .parquet or .mf4 file, or .h for a window."),
    ],
    misjudged: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="The Nth misjudged window.")
    ] = None,
    at: Annotated[
        str | None, typer.Option(metavar="TIME", help="The window that ends then, as in 12.4s.")
    ] = None,
    commissioning: Annotated[
        bool, typer.Option("--commissioning", help="Add the healthy reference to the window.")
    ] = False,
    expect: Changes = None,
    run_id: Annotated[
        str | None,
        typer.Option("--run", metavar="ID", help="Refuse any run but that of this report's ID."),
    ] = None,
    force: Force = False,
) -> None:
    """Write out a stored run's signals, or a window as C."""
    from rotortwin.files.units import parse
    from rotortwin.firmware.c_window import window_header
    from rotortwin.store.extract import misjudged_window, window_at, write_run_signals
    from rotortwin.store.stored_run import StoredRun
    from rotortwin.system.progress import progress_bars

    is_header = output.suffix.lower() == ".h"
    if is_header and (misjudged is None) == (at is None):
        raise InputError("a header holds one window: give either --misjudged N or --at TIME.")
    if not is_header and (misjudged or at is not None or commissioning):
        raise InputError(f"a window is written as a C header, so end {output} in .h.")
    check_writable(output, force)
    run = StoredRun(folder)
    if run_id is not None and run_id.lower() != run.run_id:
        raise InputError(
            f"{folder} holds the run {run.run_id}, not {run_id!r:.40}. "
            "If that run's folder was renamed or moved, give its new name."
        )
    run.info = replace(run.info, expect=run.info.expect.replaced(_changes(expect)))
    if is_header:
        scored = misjudged_window(run, misjudged) if misjudged else window_at(run, parse(at, "s"))
        text = window_header(run, scored, output.stem, commissioning)
        with written_aside(output) as draft:
            draft.write_text(text, encoding="ascii")
        what = (
            f"the window that ends at {scored.window.end - run.truth.zero:.10g} s "
            f"({scored.span.label or 'unlabelled'}; the board said {scored.said})"
        )
    else:
        with progress_bars() as on_progress:
            write_run_signals(run, output, on_progress)
        what = f"{run.duration:g} s"
    say(f"Wrote {what} to {output}.")

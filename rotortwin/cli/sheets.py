"""Prints what a campaign, a datasheet or a fit also writes as a page."""

from textwrap import fill
from typing import TYPE_CHECKING

from rotortwin.cli.terminal import print_table, say

if TYPE_CHECKING:
    from rotortwin.report.sheet import Sheet, TextTable

_FIRST_WIDTH = 22
"""What the figures of a table leave of 80 columns."""


def print_sheet(sheet: "Sheet", *kept: str) -> None:
    """A page begins with the outcome and the warnings. A terminal ends with them."""
    say(*(f"{name}: {value}" for name, value in sheet.facts))
    for section in sheet.shown_sections():
        for table in section.tables:
            say("", table.title or section.title)
            print_rows(table)
        if section.sentences:
            say(*section.sentences)
    outcome = [f"{sheet.outcome.upper()} {sheet.title}"] if sheet.outcome else []
    say("", *sheet.warnings, *kept, *outcome, *(f"  {reason}" for reason in sheet.reasons))


def print_rows(table: "TextTable") -> None:
    rows = (
        (fill(first, _FIRST_WIDTH, subsequent_indent="  ", break_long_words=False), *others)
        for first, *others in table.rows
    )
    print_table(table.header, rows)

"""Runs a campaign that a benchmark gives as keys, and prints its tables as Markdown."""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

from rotortwin.campaign.campaign_file import read_campaign
from rotortwin.campaign.folder import run_campaign
from rotortwin.campaign.sheet import campaign_sheet
from rotortwin.campaign.tables import tables
from rotortwin.models.card import markdown_table
from rotortwin.system.progress import progress_bars

MOTORS = {path.stem: str(path) for path in (Path(__file__).parent / "motors").glob("*.yaml")}


def add_options(parser):
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--out", type=Path, help="keep the campaigns here, and go on from them")


def report(name, keys, model, options):
    with TemporaryDirectory() as scratch, progress_bars() as progress:
        (file := Path(scratch, "campaign.yaml")).write_text(json.dumps(keys))
        summary = run_campaign(
            read_campaign(file),
            [f"builtin:{model}"],
            (options.out or Path(scratch)) / name,
            seed=options.seed,
            workers=options.workers,
            progress=progress,
        )
    print(f"\n## {name}")
    for table in tables(summary):
        print(f"\n{table.title}\n\n{markdown_table(table.header, table.rows)}")
    sheet = campaign_sheet(summary)
    sentences = (sentence for section in sheet.sections for sentence in section.sentences)
    print("", *sentences, *sheet.warnings, *sheet.reasons, sep="\n", flush=True)
    return summary

"""The argument with which a benchmark runs only some of its parts."""

import argparse


def add_parts(parser, names, default=None):
    """With no part named, the default ones run, or else all."""

    # In Python 3.11, `choices` refuses a default that is a list.
    def known(name):
        if name not in names:
            raise argparse.ArgumentTypeError(f"no such part: {name}")
        return name

    parser.add_argument(
        "parts", nargs="*", type=known, default=list(default or names), help=", ".join(names)
    )

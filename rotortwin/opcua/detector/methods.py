"""The methods of `NAME.Detector`, in plain types that any OPC UA stack can call."""

from collections.abc import Awaitable, Callable
from typing import Any

from rotortwin.opcua.nodes import Argument, Method, Type

FOLDER = "Detector"
Handle = Callable[..., Awaitable[Any]]

# A sample's index is a Double: it never wraps, and not every stack has a plain 64-bit integer.
_RUN = Argument("Run", Type.UInt32, "As the latest Read gave it, or else 0.")


def declare(handle: Handle) -> Method:
    arguments = (
        Argument("Name", Type.String, "The detector's, for the result."),
        Argument("Version", Type.String, "Give each build its own."),
        Argument("Channels", Type.String, "Those that it reads, such as ia.", array=True),
        Argument("Rate", Type.Double, "Samples a second."),
        Argument("Window", Type.Double, "The seconds that a verdict judges."),
        Argument("Period", Type.Double, "The seconds from one verdict to the next."),
        Argument("Labels", Type.String, "All that it may say, such as healthy.", array=True),
    )
    meaning = "Become the board. It holds for all the runs that follow."
    return Method(f"{FOLDER}.Declare", meaning, arguments, handle)


def read(handle: Handle) -> Method:
    arguments = (_RUN, Argument("From", Type.Double, "The index of the first sample wanted."))
    outputs = (
        Argument("State", Type.String, "begin, block, end, done, or waiting: call again."),
        Argument("Run", Type.UInt32, "Give it to the next Read and Report. 0 is no run."),
        Argument("First", Type.Double, "The index of the first sample."),
        Argument("Time", Type.Double, "Of that sample, in seconds from the run's first."),
        Argument("Commissioning", Type.Boolean, "The machine is healthy, and may be learnt."),
        Argument("Due", Type.Boolean, "A window ends with this block, and needs a verdict."),
        Argument("Samples", Type.Double, "In SI units, a value per channel in turn.", array=True),
    )
    meaning = "Return the next block of samples, after a short wait if it is yet to come."
    return Method(f"{FOLDER}.Read", meaning, arguments, handle, outputs)


def report(handle: Handle) -> Method:
    arguments = (
        _RUN,
        Argument("End", Type.Double, "The index after the last sample judged."),
        Argument("Label", Type.String, "One that was declared, or empty for no verdict."),
        Argument("Confidence", Type.Double, "From 0 to 1."),
        Argument("Severity", Type.Double, "In SI units; 5 % is 0.05. Give 0 for none."),
        Argument("Command", Type.String, "Empty, or trip or reclose for the contactor."),
    )
    outputs = (Argument("Taken", Type.Boolean, "False if the run has just ended."),)
    meaning = "Give the verdict on a window."
    return Method(f"{FOLDER}.Report", meaning, arguments, handle, outputs)

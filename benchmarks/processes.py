"""What Linux tells of a process that is running."""

import os
import re
from pathlib import Path


def children_of(pid):
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    return [int(child) for file in tasks for child in file.read_text().split()]


def family_of(pid):
    """Return its id, and those of all that descend from it."""
    return [pid, *(each for child in children_of(pid) for each in family_of(child))]


def role_of(pid):
    """Return the module that it runs."""
    return Path(f"/proc/{pid}/cmdline").read_text().partition("\0-m\0")[2].split("\0")[0]


def service_of(pid):
    """Return the id of a run's service process."""
    (service,) = [c for c in children_of(pid) if role_of(c) == "rotortwin.service.process"]
    return service


def resident_megabytes(pid):
    """Return its RSS, and its PSS, in which a page that processes share is divided among them."""
    sizes = Path(f"/proc/{pid}/smaps_rollup").read_text()
    return [int(re.search(rf"^{key}:\s*(\d+)", sizes, re.M)[1]) * 1024e-6 for key in ("Rss", "Pss")]


def megabytes(pid):
    """Its own memory, swapped or not. Pages of files come and go as the kernel pleases."""
    sizes = re.findall(r"(?:RssAnon|VmSwap):\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return sum(map(int, sizes)) * 1024e-6


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

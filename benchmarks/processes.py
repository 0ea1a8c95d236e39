"""What Linux tells of a process that is running."""

import os
import re
from pathlib import Path


def service_of(pid):
    """Return the id of a run's service process."""
    tasks = Path(f"/proc/{pid}/task").glob("*/children")
    children = [child for file in tasks for child in file.read_text().split()]
    (service,) = [
        c for c in children if "service.process" in Path(f"/proc/{c}/cmdline").read_text()
    ]
    return int(service)


def megabytes(pid):
    """Its own memory, swapped or not. Pages of files come and go as the kernel pleases."""
    sizes = re.findall(r"(?:RssAnon|VmSwap):\s*(\d+)", Path(f"/proc/{pid}/status").read_text())
    return sum(map(int, sizes)) * 1024e-6


def cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")

"""The monitor's judge and a real detector's process, with no port and so at full speed."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from rotortwin.hil.link.board import NO_BOARD
from rotortwin.hil.link.messages import Source
from rotortwin.monitor.alarms import Margins
from rotortwin.monitor.channels import Inputs
from rotortwin.monitor.commissioning import Commissioning
from rotortwin.monitor.detector import plan_detector, started
from rotortwin.monitor.folder import MonitorFolder
from rotortwin.monitor.judge import Arrived, Judge
from rotortwin.monitor.reporter import Reporter


def inputs_of(names, rate, scales=None, origins=None):
    channels = zip(names, scales or [1e-3] * len(names), strict=True)
    source = Source("clamp", "1", tuple((name, scale, 0) for name, scale in channels), rate)
    return Inputs.of(source, origins or {})


def judge_all(folder, detector, inputs, steps, margins=None, seed=0):
    """Each step is samples, seconds to commission for, or None for a gap. Return what it said."""
    random, lines, folder = np.random.default_rng(seed), [], MonitorFolder(folder)
    reporter = Reporter(folder, NO_BOARD, NO_BOARD, lambda _: None, lines.append)

    async def play():
        plan = plan_detector(detector)
        parts = folder, folder.read_reference(), margins or Margins(), reporter, disk
        judge = Judge(*parts, plan.adopts_a_reference)
        async with started(plan, lines.append) as process:
            for step in [*steps, None]:
                if step is None:
                    judge.gap()
                elif isinstance(step, int | float):
                    judge.commission(Commissioning(step))
                else:
                    cuts = random.integers(1, len(step), round(5 * len(step) / inputs.source.rate))
                    for piece in np.split(step, np.unique(cuts)):
                        await judge.take(
                            process, Arrived(inputs, inputs.with_constants(piece), time.time())
                        )
        await asyncio.wrap_future(disk.submit(int))

    with folder.held(), ThreadPoolExecutor(1) as disk:
        asyncio.run(play())
    return "\n".join(lines), reporter.counts

"""The scenario of the long benchmarks: the 1.1 kW motor with a fault every 20 s."""

HEAD = """
machine: induction-1.1kw
duration: {seconds} s
expect: {{control: false}}
timeline:
  - {{at: 0 s, commission: 2 s}}
"""
FAULT = "  - {{at: {at} s, inject: winding_short/a, severity: {percent} %, for: 5 s}}\n"


def soak(seconds, percent):
    faults = (FAULT.format(at=at, percent=percent) for at in range(10, seconds - 9, 20))
    return HEAD.format(seconds=seconds) + "".join(faults)

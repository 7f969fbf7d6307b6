import os
import subprocess
import sys
import tempfile
import time
from functools import cache
from itertools import pairwise, product
from pathlib import Path

import numpy as np

COMMAND = [sys.executable, "-m", "SpineUSGuideLogic"]
HERE, _EARLIER = Path(__file__).parents[3], os.environ.get("SPINEUSGUIDE_EARLIER")
CHECKOUTS = {"": HERE} | ({"earlier version, ": Path(_EARLIER)} if _EARLIER else {})
_BY_PROCESSOR = os.environ.get("SPINEUSGUIDE_CLOCK") == "processor"  # which other programs disturb far less
_clock = time.process_time if _BY_PROCESSOR else time.perf_counter
_PARENT = f"""
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], check=True, capture_output=True)
used = resource.getrusage(resource.RUSAGE_CHILDREN)
print(used.ru_utime + used.ru_stime if {_BY_PROCESSOR} else time.perf_counter() - start, used.ru_maxrss // 1024)
"""


def race(runs, warm_up, turn=1, **contenders):
    """So many runs of each in turn, so that all meet the same machine. Each is given the number of the run."""
    times, before = {name: [] for name in contenders}, megabytes("self", "VmRSS")
    Path("/proc/self/clear_refs").write_text("5")  # forgets the peak so far
    for first, (name, job) in product(range(0, warm_up + runs, turn), contenders.items()):
        for number in range(first, first + turn):
            start = _clock()
            job(number)
            times[name].append(1000 * (_clock() - start))
    added = f"; peak {megabytes('self', 'VmHWM') - before} MB above the start" * (len(times) == 1)
    for name, taken in times.items():
        print(f"  {name}: {spread(taken[warm_up:])}{added}", flush=True)


def spread(milliseconds):
    quantiles = np.quantile(milliseconds, (0.5, 0.95, 0.99))
    return "median {:.2f}, p95 {:.2f}, p99 {:.2f}, mean {:.2f} ms".format(*quantiles, np.mean(milliseconds))


def megabytes(process, field):
    return int(Path(f"/proc/{process}/status").read_text().partition(f"{field}:")[2].split()[0]) // 1024


def command(*words, runs=1, earlier_too=False):
    for name, checkout in (CHECKOUTS if earlier_too else {"": HERE}).items():
        shown = " ".join(word for word in words if isinstance(word, str))
        # No run may find another's results.
        own = [
            [_numbered(word, name, run) if before == "--out" else word for before, word in pairwise(["", *words])]
            for run in range(runs)
        ]
        process(f"{name}command {shown}", [[*COMMAND, *map(str, line)] for line in own], checkout)


def _numbered(out, name, run):
    return out.with_stem(f"{out.stem}-{len(name)}-{run}") if name or run else out


def process(name, runs, checkout=HERE):
    """Through a small parent, because a child's peak memory starts from its parent's."""
    measured = [python_in(checkout, _PARENT, *words).split() for words in runs]
    seconds, peak = np.median(np.array(measured, float), axis=0)
    print(f"  {name}: {seconds:.2f} s; peak {peak:.0f} MB in one process", flush=True)


def python_in(checkout, code, *words):
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    return subprocess.check_output([sys.executable, "-c", code, *words], cwd=checkout, env=environment, text=True)


@cache
def slicer():
    from Testing.slicer_harness.desktop import start_desktop
    from Testing.slicer_harness.mrml import start_mrml

    start_desktop(start_mrml(Path(tempfile.mkdtemp())))
    return sys.modules["slicer"]

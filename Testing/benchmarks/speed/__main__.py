"""Every feature through each interface, beside the peers, in one run on Linux. The peers need the extra `benchmark`.

python -m Testing.benchmarks.speed [PART...]

With SPINEUSGUIDE_EARLIER naming a checkout of another version, the main jobs are timed there too.
"""

import sys
import tempfile
from pathlib import Path

from . import live, nerves, scans, start, study, sweeps, thesis

PARTS = {
    "start": start.start,
    "volumes": scans.volumes,
    "boxes": scans.boxes,
    "stills": scans.stills,
    "screens": scans.screens,
    "clips": scans.clips,
    "live": live.frames,
    "sweeps": sweeps.sweeps,
    "nerves": nerves.nerves,
    "clicks": nerves.clicks,
    "review": study.review,
    "agreement": study.agreement,
    "study": study.study,
    "thesis": thesis.thesis,
    "simulator": study.simulator,
    "stream": live.stream,
}


def measure(names):
    for name in names:
        print(name, flush=True)
        with tempfile.TemporaryDirectory() as folder:
            PARTS[name](Path(folder))


if __name__ == "__main__":
    measure(sys.argv[1:] or PARTS)

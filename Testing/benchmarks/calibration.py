"""Zooms, changes of depth setting and lifts, on real pictures and without the spine model.

python -m Testing.benchmarks.calibration PLANES [VIDEO...]    the videos are of a linear probe, with no ruler
"""

import sys
from pathlib import Path

import numpy as np

from SpineUSGuideLogic import read_scan
from SpineUSGuideLogic.imaging.calibration.cohort import FittedScan, disputed_radii
from SpineUSGuideLogic.imaging.calibration.frame import calibrate
from SpineUSGuideLogic.imaging.calibration.record import SavedSetting, Sources
from SpineUSGuideLogic.imaging.calibration.stream import StreamCalibration
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry
from Testing.imaging.alterations import KINDS, Export, at_setting, fan_zoomed, in_air, magnified, resized

_WHOLE = ("margin", "grey_background", "white_background", "edge_line", "settings_text", "dim_face", "two_panes")


def judged(export, **sources):
    return calibrate(fit_geometry(export.pixels), Sources((export.mm,) * 2, "user", **sources))


def measures(calibration):
    return bool(calibration.face.source and calibration.scale.source)


def played(frames, spacings, **sources):
    """Whether each frame has millimetres and a face."""
    stream, found = StreamCalibration(), []
    stream.restart(Sources(spacing_source="stream", **sources))
    for index, (pixels, mm) in enumerate(zip(frames, spacings, strict=True)):
        stream.follow(pixels, index / 30, (mm, mm))
        found.append(measures(stream.current))
    return found


def zooms(planes, rng):
    first = judged(planes[0])
    profile = (SavedSetting(first.setting, None, first.spacing_mm),)
    kinds = {
        "zooms that hide 2 to 20 mm": [
            resized(fan_zoomed(plane, rng.uniform(2, 20), rng.uniform(20, 40)), rng.uniform(1, 1.3)) for plane in planes
        ],
        "whole pictures": [KINDS[rng.choice(_WHOLE)](resized(plane, rng.uniform(0.7, 1.3)), rng) for plane in planes],
    }
    untouched = [FittedScan(str(at), first.setting, judged(plane).probe) for at, plane in enumerate(planes[:4])]
    for name, exports in kinds.items():
        alone = [(export, calibration) for export in exports if measures(calibration := judged(export))]
        radii = [disputed_radii([*untouched, FittedScan("it", each.setting, each.probe)]) for _, each in alone]
        counts = {
            "alone": len(alone),
            "with a profile": sum(measures(judged(export, scanner=profile)) for export, _ in alone),
            "with four other scans": sum(
                measures(judged(export, probe_radius_mm=radius.get("it")))
                for (export, _), radius in zip(alone, radii, strict=True)
            ),
            "after a whole frame": sum(
                played([planes[0].pixels, export.pixels], [planes[0].mm, export.mm])[1] for export, _ in alone
            ),
        }
        print(f"Of {len(exports)} {name}, those with a face and a scale:", counts)


def depth_settings(planes):
    frames = [at_setting(plane, 1).pixels for plane in planes]
    print(
        f"{sum(played(frames, [planes[0].mm] * len(frames)))} of {len(frames)} frames of one setting keep their scale"
    )
    for factor in (0.96, 0.98, 0.99, 1.01, 1.02, 1.04):
        pairs = [(frames[at], at_setting(planes[at + 1], factor).pixels) for at in range(0, len(planes) - 1, 5)]
        seen = sum(played(pair, [planes[0].mm] * 2) == [True, False] for pair in pairs)
        print(f"A change to {factor} times the size is seen at once in {seen} of {len(pairs)}")


def lifts(videos, rng):
    kept = total = back = wrong = 0
    for path in videos:
        frames = [frame.pixels for frame in read_scan(path)]
        before, after = frames[: len(frames) // 2 : 2], frames[len(frames) // 2 + 8 :: 2]
        air = [in_air(before[-1], rng) for _ in range(3)]
        changed = [magnified(pixels, factor) for factor in [rng.choice([0.8, 0.9, 1.1, 1.25])] for pixels in after]
        scaled = played(frames, [0.1] * len(frames))
        kept, total = kept + sum(scaled), total + len(scaled)
        count = len(before) + len(air) + len(after)
        back += played([*before, *air, *after], [0.1] * count)[-1]
        wrong += any(played([*before, *air, *changed], [0.1] * count)[-len(after) :])
    print(f"{kept} of {total} frames of {len(videos)} videos keep their scale")
    print(f"After a lift it comes back in {back}, and in {wrong} when the setting was changed meanwhile")


if __name__ == "__main__":
    folder, *videos = map(Path, sys.argv[1:])
    planes = [Export(read_scan(path)[0].pixels, (242, 57.6), 0.248, 40) for path in sorted(folder.glob("lamina*.jpg"))]
    zooms(planes, np.random.default_rng(0))
    depth_settings(planes)
    if videos:
        lifts(videos, np.random.default_rng(0))

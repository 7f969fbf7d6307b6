"""Following and finding in the real videos of abhi25t/nerve_segmentation, whose boxes hold the brachial plexus."""

import json
import time
from collections import Counter

import numpy as np

from SpineUSGuideLogic import Click, NerveFinder, read_scan

from .pointing import dice
from .scoring import detections, print_detections

RATE = 20
HALVES = {"settings chosen on": range(0, 6000, 5), "held out": range(6000, 10000, 5)}  # other numbers stay unopened


def videos_in(folder, numbers):
    """Yields each video's frames, and for each frame the union of its boxes."""
    for path in sorted(folder.glob("us_videos/*.mp4")):
        if int(path.stem) in numbers:
            frames = [plane.pixels for plane in read_scan(path)]
            regions = np.zeros((len(frames), *frames[0].shape), bool)
            for line in (folder / "bb_annotations" / f"{path.stem}.txt").read_text().splitlines():
                ((index, label),) = json.loads(line).items()
                for x, y, width, height in json.loads(label["bounding_boxes"].replace("None", "[]")):
                    regions[int(index), max(y, 0) : y + height, max(x, 0) : x + width] = True
            yield frames, regions


def played(stream, frames, seconds):
    for count, pixels in enumerate(frames):
        began, frame = time.process_time(), stream.process(pixels, count / RATE)
        seconds += [time.process_time() - began] * bool(count)
        yield frame


def print_times(seconds):
    print(
        "  CPU time of a frame in ms, median and 99th percentile:", (1000 * np.percentile(seconds, (50, 99))).round(1)
    )


def click_in(region):
    pixels = np.argwhere(region)[:, ::-1]
    return Click(tuple(pixels[np.linalg.norm(pixels - pixels.mean(axis=0), axis=1).argmin()].tolist()))


def verdict(nerves, region, clicked_area):
    if not region.any():
        return "unlabelled, " + ("outlined" if nerves else "no outline")
    if not nerves:
        return "no outline"
    (nerve,) = nerves
    is_on = region[nerve.window][nerve.inside].mean() >= 0.5 and 0.5 <= nerve.area_pixels / clicked_area <= 2
    return "on the nerve" if is_on else "strayed"


def follow_videos(folder):
    """From a click in the first labelled frame to the video's end, which is scored, and back again."""
    finder = NerveFinder("cpu")
    for name, numbers in HALVES.items():
        counts, returns, seconds = Counter(), [], []
        for frames, regions in videos_in(folder, numbers):
            labelled = np.flatnonzero(regions.any(axis=(1, 2)))
            if not len(labelled):
                continue
            there = list(range(labelled[0], len(frames)))
            (stream := finder.stream()).point(click_in(regions[there[0]]))
            found = list(played(stream, [frames[index] for index in there + there[::-1]], seconds))
            area = found[0].nerves[0].area_pixels
            counts.update(verdict(frame.nerves, regions[at], area) for at, frame in zip(there, found, strict=False))
            returns += [dice(*(found[at].mask(regions[0].shape) for at in (0, -1)))] * bool(found[-1].nerves)
        print(f"{name}: {dict(counts)}")
        print(f"  back at the click with an outline in {len(returns)}, with a Dice of", np.sort(returns).round(2))
        print_times(seconds)


def find_videos(folder):
    finder = NerveFinder("cpu")
    for name, numbers in HALVES.items():
        by_box, by_area, unlabelled, seconds = Counter(), Counter(), Counter(), []
        for frames, regions in videos_in(folder, numbers):
            for frame, region in zip(played(finder.stream(), frames, seconds), regions, strict=True):
                if not region.any():
                    unlabelled["outlined" if frame.nerves else "no outline"] += 1
                    continue
                by_box += detections([nerve.box for nerve in frame.nerves], region)
                shared = [(region[nerve.window][nerve.inside].sum(), nerve.area_pixels) for nerve in frame.nerves]
                right = sum(2 * both >= min(area, region.sum()) for both, area in shared)
                by_area.update(right=right, false=len(shared) - right, with_nerve=1, found=int(right > 0), frames=1)
        print_detections(f"{name}, by box", by_box)
        print_detections(f"{name}, by area", by_area)
        print("  unlabelled frames:", dict(unlabelled))
        print_times(seconds)

"""What the benchmarks of the nerve methods share."""

from collections import Counter

import numpy as np
from scipy import ndimage

from Testing.guidance.nerve.clips import clip, cropped, nerve_patch


def clips_of(stills):
    """For each still, 40 frames with their masks. Another still's nerve passes by."""
    small = [cropped(*still) for still in stills]
    for number, (pixels, mask) in enumerate(small):
        other = small[number - len(small) // 2]
        other = other if (other[1] == 1).any() else (pixels, mask)  # one still is cut off short of its nerve
        yield list(clip(pixels, mask, np.random.default_rng(number), nerve_patch(*other)))


def hits(boxes, mask):
    """Of each box, the nerve that it overlaps by half of the smaller of the two boxes, or -1."""
    true = [(x.start, y.start, x.stop, y.stop) for y, x in ndimage.find_objects(ndimage.label(mask == 1)[0])]

    def shared(one, other):
        sides = np.minimum(one[2:], other[2:]) - np.maximum(one[:2], other[:2])
        return sides.clip(0).prod() / min(np.subtract(box[2:], box[:2]).prod() for box in (one, other))

    return [next((at for at, nerve in enumerate(true) if shared(box, nerve) >= 0.5), -1) for box in boxes], len(true)


def detections(boxes, mask):
    matched, nerves = hits(boxes, mask)
    right = sum(at >= 0 for at in matched)
    return Counter(right=right, false=len(matched) - right, with_nerve=int(nerves > 0), found=int(right > 0), frames=1)


def print_detections(name, counts):
    precision, recall = counts["right"] / (counts["right"] + counts["false"]), counts["found"] / counts["with_nerve"]
    figures = f"precision {precision:.3f}, recall {recall:.3f}, F {2 / (1 / precision + 1 / recall):.3f}"
    print(f"{name}: {figures}, {counts['false']} false in {counts['frames']} frames")


def print_overlaps(name, rows):
    """Rows are from `overlap`."""
    known = {key: [row[key] for row in rows if row[key] is not None] for key in rows[0]}
    print(
        f"{name}:",
        "; ".join(f"{key} {np.mean(values):.3f} of {len(values)}" for key, values in known.items() if values),
    )

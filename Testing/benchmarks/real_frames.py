"""Development figures on the public real frames. No gradient, threshold or checkpoint may come from these.

python -m Testing.benchmarks.real_frames DATA [MODEL]
"""

import json
import sys
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw
from scipy import ndimage

from SpineUSGuideLogic import Guide, read_scan
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.imaging.views import TRANSVERSE_VIEWS
from SpineUSGuideLogic.simulation.rendering.screen import compress
from Tools.real_sets import NERVE_STILLS_LEARNED

STILLS = {"lamina.jpg": True, "img_268.jpg": True, "IMG_104.jpg": False, "IMG_200.jpg": False}
CHANGES = {
    "as it is": lambda pixels: pixels,
    "mirrored": lambda pixels: pixels[:, ::-1],
    "gamma 0.6": lambda pixels: ((pixels / 255) ** 0.6 * 255).round().astype(np.uint8),
    "gamma 1.6": lambda pixels: ((pixels / 255) ** 1.6 * 255).round().astype(np.uint8),
    "half size": lambda pixels: np.asarray(Image.fromarray(pixels).reduce(2)),
    "JPEG 25": lambda pixels: compress(pixels, 25),
}
TOLERANCE_PIXELS = 4


def paramedian_stills(guide, data):
    figures = {}
    for name in STILLS:
        pixels = read_scan(data / "spine/paramedian-stills" / name)[0].pixels
        scans = [scan_from_array(change(pixels), np.eye(4), name) for change in CHANGES.values()]
        figures[name] = [round(guide.analyze(scan).frames[0].probabilities["lamina"], 2) for scan in scans]
    return figures


def back_stills(guide, data):
    """The F-score pools the pixels of all stills; the predicted surface is drawn one pixel wide."""
    spine, counts = [], np.zeros(4)
    for mask_path in sorted((data / "spine/back-stills").glob("*_bone.png")):
        mask = np.asarray(Image.open(mask_path).convert("L")) > 0
        frame = guide.analyze(read_scan(str(mask_path).replace("_bone.png", ".png"))).frames[0]
        drawn = _surface(frame.bone_pixels, mask.shape)
        spine += [frame.probabilities["spine"] >= 0.5] * bool(mask.any())
        counts += [(drawn & _near(mask)).sum(), drawn.sum(), (mask & _near(drawn)).sum(), mask.sum()]
    precision, recall = counts[0] / counts[1], counts[2] / counts[3]
    f_score = 2 * precision * recall / (precision + recall)
    return {
        "called_spine": f"{sum(spine)} of {len(spine)}",
        "precision": precision,
        "recall": recall,
        "f_score": f_score,
    }


def _surface(points, shape):
    image = Image.new("1", shape[::-1])
    draw = ImageDraw.Draw(image)
    for point, following in zip(points, [*points[1:], *points[-1:]], strict=True):
        joined = np.linalg.norm(following - point) < shape[1] / 40
        draw.line([tuple(point.round()), tuple((following if joined else point).round())], 1)
    return np.asarray(image)


def _near(mask):
    return ndimage.distance_transform_edt(~mask) <= TOLERANCE_PIXELS if mask.any() else mask


def sequences(guide, data):
    lumbar = guide.analyze(read_scan(next((data / "spine/lumbar-tracked").glob("*.mha"))))
    phantom = guide.analyze(read_scan(data / "spine/phantom/SpinePhantomFreehand.igs.mha"))
    transverse = sum(frame.view in TRANSVERSE_VIEWS for frame in phantom.frames)
    return {
        "lumbar_spine": [round(frame.probabilities["spine"], 2) for frame in lumbar.frames],
        "phantom_transverse": f"{transverse} of {len(phantom.frames)}",
        "phantom_midline_marked": sum(frame.midline_pixel is not None for frame in phantom.frames),
    }


def not_spine(guide, data):
    paths = [*(data / "not-spine").glob("*.mha"), *(data / "not-spine").glob("*.nrrd")]
    frames = [frame for path in paths for frame in guide.analyze(read_scan(path)).frames]
    stills = sorted((data / "nerve/images").glob("*.png"))
    looks = np.array([_look(path) for path in stills])
    unlike_textures = (looks @ looks[:NERVE_STILLS_LEARNED].T).max(axis=1) < 0.9
    results = [guide.analyze(read_scan(path)) for path, keep in zip(stills, unlike_textures, strict=True) if keep]
    return {
        "not_spine_frames_with_a_target": f"{sum(bool(frame.targets) for frame in frames)} of {len(frames)}",
        "not_spine_frames_called_spine": sum(frame.view != "none" for frame in frames),
        "nerve_stills_with_a_target": f"{sum(result.best is not None for result in results)} of {len(results)}",
        "nerve_stills_called_spine": sum(result.frames[0].view != "none" for result in results),
    }


def _look(path):
    small = np.asarray(Image.open(path).convert("L").resize((32, 32), Image.Resampling.BOX), float).ravel()
    return (small - small.mean()) / np.linalg.norm(small - small.mean())


if __name__ == "__main__":
    folder, model = Path(sys.argv[1]), Guide("cpu", *sys.argv[2:])
    for measure in (paramedian_stills, back_stills, sequences, not_spine):
        print(measure.__name__, json.dumps(measure(model, folder)), flush=True)

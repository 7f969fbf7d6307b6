"""The method of Hafiane et al. 2017, step by step, on the held-out stills and on synthetic clips made from them."""

import time
from collections import Counter, defaultdict

import numpy as np
from scipy import ndimage
from skimage.segmentation import active_contour

from SpineUSGuideLogic import NerveFinder
from SpineUSGuideLogic.guidance.nerve.outline import NerveFrame
from SpineUSGuideLogic.guidance.nerve.published import PaperDetector, nerve_contour, overlapping_windows
from SpineUSGuideLogic.imaging.features.snake import box_contour
from SpineUSGuideLogic.imaging.sector_finding.sector_fit import fit_geometry, mean_frame
from SpineUSGuideLogic.models.nerve.patch_cnn import PATCH, STRIDE
from SpineUSGuideLogic.training.nerve.scores import overlap

from .scoring import clips_of, detections, print_detections, print_overlaps
from .sets import FOLDS, stills_in


def paper(work):
    counts, overlaps, seconds = defaultdict(Counter), defaultdict(list), defaultdict(list)
    for fold in range(FOLDS):
        model, stills = (
            NerveFinder("cpu", work / f"nerve-paper-{fold}.safetensors").model,
            stills_in(work / f"test-{fold}"),
        )
        for plane, mask in stills:
            found = (published := PaperDetector(model)).localise(plane)
            for name, contour in CONTOURS.items():
                began, points = time.perf_counter(), contour(published)
                seconds[name].append(time.perf_counter() - began)
                outlines = [published.outline(plane, points)] if found else []
                overlaps[name].append(overlap(NerveFrame(0, 0, outlines).mask(mask.shape) == 1, mask == 1))
        for frames in clips_of(stills):
            geometry, published = fit_geometry(mean_frame([frame for frame, _ in frames])), PaperDetector(model)
            for frame, truth in frames:
                for name, centres in steps_of(published, plane := geometry.plane(frame), model.card.thresholds).items():
                    boxes = [published.outline(plane, box_contour(centre, PATCH)).box for centre in centres]
                    counts[name] += detections(boxes, truth)
    for name, rows in overlaps.items():
        print_overlaps(f"{name}, {1000 * np.median(seconds[name]):.1f} ms", rows)
    for name, count in counts.items():
        print_detections(name, count)


def steps_of(published, plane, thresholds):
    """The centres of the boxes that are left after each step."""
    over_time, likely = published.localise(plane), published.probabilities
    confident = likely >= thresholds["confidence"]
    peaks = np.argwhere(confident & (likely == ndimage.maximum_filter(likely, PATCH // STRIDE)))
    spatial = overlapping_windows(confident) + 1e-3 * likely
    best = np.argwhere((spatial == spatial.max()) & (spatial >= thresholds["windows"]))[:1]
    centres = {name: (cells[:, ::-1] + 0.5) * STRIDE - 0.5 for name, cells in (("CNN", peaks), ("spatial", best))}
    return centres | {"spatiotemporal": [published.centre] if over_time else []}


def stock_contour(published):
    smooth = ndimage.gaussian_filter(published.picture / published.picture.max(), 2)
    return active_contour(smooth, box_contour(published.centre, PATCH)[:, ::-1], alpha=0.001, beta=0.1)[:, ::-1]


CONTOURS = {
    "box": lambda published: box_contour(published.centre, PATCH),
    "contour": lambda published: nerve_contour(published.picture, published.probabilities, published.centre),
    "active_contour": stock_contour,
}

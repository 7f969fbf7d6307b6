from functools import cache

import numpy as np
from PIL import Image

from SpineUSGuideLogic.simulation.sample import sample_sweep_steps, sample_volume_steps
from SpineUSGuideLogic.steps import finish

volume = cache(lambda: finish(sample_volume_steps()))


def resized(frames, size):
    return np.array([Image.fromarray(frame).resize(size, Image.Resampling.BICUBIC) for frame in frames])


@cache
def sweep(size=(640, 480)):
    """Frames and poses, up the spine and down again."""
    return [np.concatenate([part, part[::-1]]) for part in _at_size(simulated(True, False), size)]


@cache
def procedure():
    """Frames, poses and the needle's tips, from the sacrum to the puncture."""
    return *_at_size(simulated(False, True), (640, 480)), simulated(False, True).needle_to_ras


@cache
def simulated(transverse, procedure):
    return finish(sample_sweep_steps(transverse, procedure))


def _at_size(swept, size):
    return resized(swept.pixels, size), swept.pixel_to_ras / (*np.divide(size, swept.pixels.shape[:0:-1]), 1, 1)


def clip(count):
    frames, _ = sweep()
    return [frames[index % len(frames)] for index in range(count)]


def write_stills(folder, count):
    """The volume's planes, each in a place of its own so that no sector repeats, with labels."""
    folder.mkdir(exist_ok=True)
    rows, sample = ["file,subject,spacing_mm,lamina,facet"], volume()
    for number in range(count):
        index = number % len(sample.frames)
        pixels = np.pad(sample.voxels[index], ((number % 11, 0), (number % 91, 0)))
        Image.fromarray(pixels).save(folder / f"{number}.png", compress_level=1)
        truth = sample.frames[index].truth
        rows.append(f"{number}.png,{index % 11},0.25,{int(truth.lamina)},{int(truth.facet)}")
    (folder / "labels.csv").write_text("\n".join(rows))

import torch

from SpineUSGuideLogic import Guide
from SpineUSGuideLogic.imaging.beam_grid import in_fixed_range, to_beam_grid
from SpineUSGuideLogic.imaging.features.hadamard import ldh_features
from SpineUSGuideLogic.imaging.picture import to_pictures
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.models.model_file import SHIPPED, read_model
from SpineUSGuideLogic.models.thesis.catalogue import load_part
from SpineUSGuideLogic.models.thesis.localiser import patches_at, region_centroids

from . import inputs, peers
from .measuring import command, race


@torch.inference_mode()
def thesis(folder):
    sample, guide = inputs.volume(), Guide("cpu", method="thesis")
    scan = scan_from_array(sample.voxels, sample.ijk_to_ras, "")
    result = guide.analyze(scan)
    pictures = to_pictures([result.planes[each.index] for each in result.frames if each.targets])
    grids = to_beam_grid([in_fixed_range(result.planes[frame.index]) for frame in result.frames if frame.targets])
    part, everywhere = load_part(read_model(SHIPPED / "cnn-ldh.safetensors")), torch.ones(100, 100, dtype=torch.bool)

    def picture(number):
        return pictures[number % len(pictures)][None]

    def grid(number):
        return grids[number % len(grids)][None]

    def per_patch(number):
        image = part.inputs(grid(number))
        return [part(patches_at(image, 0, *some.unbind(1))) for some in everywhere.nonzero().split(500)]

    race(300, 20, ldh=lambda number: ldh_features(picture(number)))
    race(300, 20, rival_c=lambda _: peers.rival_c(sample.voxels[30]))  # apart: NumPy's threads would fight torch's
    race(
        15,
        2,
        coarse_to_fine=lambda number: region_centroids(part.one_way(part.inputs(grid(number)))[0].numpy()),
        every_pixel=lambda number: part.dense(part.inputs(grid(number))[0])(everywhere),
        per_patch=per_patch,
    )
    race(2, 0, volume=lambda _: guide.analyze(scan))
    inputs.write_stills(folder, 1000)
    command("train", "ldh", folder, "--out", folder / "ldh.safetensors", "--device", "cpu")

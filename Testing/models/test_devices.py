import numpy as np
import pytest
import torch

from SpineUSGuideLogic import Guide, InputError, NerveFinder
from SpineUSGuideLogic.imaging.beam_grid import to_beam_grid
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.models.device import choose_device
from SpineUSGuideLogic.models.guide_model import load_network
from SpineUSGuideLogic.models.layers import for_inference
from SpineUSGuideLogic.models.model_file import SHIPPED_GUIDE, read_model

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def analysed(guide, sample):
    return guide.analyze(scan_from_array(sample.voxels, sample.ijk_to_ras, "sample"))


def with_room_for(count):
    guide = Guide("cpu")
    run = guide.model.run

    def cramped(grids, mirrored):
        if len(grids) > count:
            raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")
        return run(grids, mirrored)

    guide.model.run = cramped
    return guide


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="'abacus' cannot be used"):
        choose_device("abacus")


def test_running_out_of_memory_shrinks_the_batches_and_changes_no_answer(sample, sample_result):
    result = analysed(with_room_for(3), sample)
    assert [each.view for each in result.frames] == [each.view for each in sample_result.frames]
    assert result.best.depth_mm == pytest.approx(sample_result.best.depth_mm, abs=0.01)
    with pytest.raises(InputError, match=r"no memory left.*cpu"):
        analysed(with_room_for(0), sample)


def test_the_grid_and_the_network_use_nothing_from_another_device(sample_result):
    """The meta device holds no values, but refuses to mix with the CPU, as a GPU does."""
    grids = to_beam_grid([sample_result.planes[index] for index in range(6)], device=torch.device("meta"))
    network = for_inference(load_network(read_model(SHIPPED_GUIDE))).to("meta", torch.float16)
    assert {(part.device.type, part.dtype, len(part)) for part in network(grids)} == {("meta", torch.float32, 6)}


@needs_cuda
def test_cuda_agrees_with_the_cpu(sample, sample_result):
    result = analysed(Guide("cuda"), sample)
    assert result.provenance["device"] == "cuda"
    assert np.allclose(result.best.ras_mm, sample_result.best.ras_mm, atol=0.2)


@needs_cuda
def test_a_nearly_full_gpu_gives_the_same_probabilities(sample_result):
    model, planes = Guide("cuda").model, [sample_result.planes[30]] * 256
    (alone,) = model.predict(planes[:1])
    torch.cuda.empty_cache()
    room = torch.cuda.memory_reserved() + 2**26
    torch.cuda.set_per_process_memory_fraction(room / torch.cuda.get_device_properties(0).total_memory)
    try:
        predictions = model.predict(planes)
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)
    assert model.batches.limit < len(predictions) == 256
    assert predictions[-1].flags == pytest.approx(alone.flags, abs=0.01)


@needs_cuda
@pytest.mark.parametrize("method", ["guide", "paper"])
def test_the_nerve_networks_agree_on_cuda(sample_result, method):
    on_cpu, on_cuda = (NerveFinder(device, method=method).model for device in ("cpu", "cuda"))
    picture = on_cpu.picture(sample_result.planes[30])
    assert torch.allclose(on_cpu.probabilities(picture), on_cuda.probabilities(picture), atol=0.05)

import numpy as np
import pytest
import torch

from SpineUSGuideLogic import Click, Guide, InputError, NerveFinder
from SpineUSGuideLogic.imaging.scan import scan_from_array
from SpineUSGuideLogic.models import device, trial
from SpineUSGuideLogic.models.device import choose_device
from SpineUSGuideLogic.models.guide_model import GuideModel
from SpineUSGuideLogic.models.model_file import SHIPPED_GUIDE, read_model
from Testing.models.simulated_gpu import simulated_gpu

needs_cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs CUDA")


def analysed(guide, sample):
    return guide.analyze(scan_from_array(sample.voxels, sample.ijk_to_ras, "sample"))


def test_an_unknown_device_is_refused():
    with pytest.raises(InputError, match="'abacus' cannot be used"):
        choose_device("abacus")


def test_a_full_gpu_is_named(sample_result, gpu, monkeypatch):
    def full(*_):
        raise torch.cuda.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB")

    model = GuideModel(read_model(SHIPPED_GUIDE), torch.device("mps"))
    monkeypatch.setattr(torch.nn.Conv2d, "forward", full)
    with pytest.raises(InputError, match=r"no memory left.*cpu"):
        model.predict(sample_result.planes[28:30])


def test_two_cores_give_the_result_of_one(guide, sample_result):
    usual = torch.get_num_threads()
    torch.set_num_threads(2)
    try:
        predictions = guide.model.predict(sample_result.planes[26:34])
    finally:
        torch.set_num_threads(usual)
    laminae = [frame.probabilities["lamina"] for frame in sample_result.frames[26:34]]
    assert [min(one.flags["lamina"], one.spine) for one in predictions] == pytest.approx(laminae, abs=1e-5)


@pytest.fixture
def gpu():
    if torch.cuda.is_available():
        pytest.skip("auto would take the real GPU")
    with simulated_gpu() as kernels:
        yield kernels
    trial.wrong_answer.cache_clear()


def test_the_simulated_gpu_refuses_what_a_mac_does(gpu):
    there = torch.ones(4, 4).to("mps")
    assert (there[1:].device.type, (there * 2).cpu().device.type) == ("mps", "cpu")
    for mistake in (lambda: there + torch.ones(4), there.numpy, there.double, lambda: torch.fft.fft2(there)):
        with pytest.raises((RuntimeError, TypeError)):
            mistake()


def test_a_gpu_that_works_is_taken_and_gives_the_same_results(guide, sample, gpu):
    assert device.device_fault("mps") is None
    frames = sample.voxels[29:32]
    scan = scan_from_array(frames, sample.ijk_to_ras, "sample")
    on_gpu, on_cpu = Guide().analyze(scan), guide.analyze(scan)
    assert on_gpu.provenance["device"] == "mps"
    assert on_gpu.best.depth_mm == pytest.approx(on_cpu.best.depth_mm, abs=0.1)
    stream, expected = (reader.stream(0.25) for reader in (Guide(), guide))
    for time, frame in enumerate(frames):
        assert stream.process(frame, time).view == expected.process(frame, time).view
    still = scan_from_array(frames[1], np.eye(4), "still")
    assert Guide(method="thesis").analyze(still).frames[0].view != "none"
    for method in ("guide", "paper"):
        finder = NerveFinder(method=method)
        assert finder.analyze(still).provenance["device"] == "mps"
        finder.stream().process(frames[1], 0)
    assert NerveFinder().analyze(still, marks=[Click((240, 100))]).provenance["device"] == "mps"


@pytest.mark.parametrize(("fault", "told"), [("missing", "no kernel for amax"), ("wrong", "other answers.*guide")])
def test_a_gpu_that_can_convolve_but_not_run_the_networks_is_passed_over(gpu, fault, told):
    getattr(gpu, fault).add("amax")
    assert choose_device("auto").type == "cpu"
    with pytest.raises(InputError, match=told):
        choose_device("mps")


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
    assert predictions[-1].flags == pytest.approx(alone.flags, abs=0.01)


@needs_cuda
@pytest.mark.parametrize("method", ["guide", "paper"])
def test_the_nerve_networks_agree_on_cuda(sample_result, method):
    on_cpu, on_cuda = (NerveFinder(device, method=method).model for device in ("cpu", "cuda"))
    picture = on_cpu.picture(sample_result.planes[30])
    assert torch.allclose(on_cpu.probabilities(picture), on_cuda.probabilities(picture), atol=0.05)

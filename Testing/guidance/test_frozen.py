"""Pictures that are no longer live."""

import numpy as np
import pytest

from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames


def through_grabber(pixels, noise, rng):
    return (pixels + rng.normal(0, noise, pixels.shape) * (pixels > 0)).clip(0, 255).astype(np.uint8)


def frozen(guide, sweep, indices, noise=0):
    stream, rng = guide.stream(), np.random.default_rng(0)
    pictures = (through_grabber(sweep.pixels[at], noise, rng) for at in indices)
    return [stream.process(pixels, step / 8).reason == "frozen" for step, pixels in enumerate(pictures)]


@pytest.mark.parametrize("grabber_noise", [0, 3, 6])
def test_a_frozen_picture_stays_where_it_was_taken_and_then_gives_no_guidance(guide, frame, grabber_noise):
    (pixels, spacing), stream, rng = frame, guide.stream(), np.random.default_rng(0)

    def grabbed(step):
        noisy = through_grabber(pixels, grabber_noise, rng)
        return stream.process(noisy, step / 10, np.diag([spacing, spacing, 1, 1]) + np.eye(4, k=3) * 5 * step)

    first, *repeats = (grabbed(step) for step in range(8))
    assert np.allclose(repeats[2].targets[0].ras_mm, first.targets[0].ras_mm, atol=1)
    for result in repeats[4:]:
        assert (result.reason, result.targets, result.steady.depth_mm, result.level) == ("frozen", [], None, None)
    assert stream.process(np.roll(pixels, 2, axis=0), 0.8).targets


@pytest.mark.parametrize("grabber_noise", [0, 6])
def test_a_probe_held_still_is_not_frozen(guide, sweep, grabber_noise):
    assert not any(frozen(guide, sweep, range(5), grabber_noise))


def test_a_stored_clip_under_a_resting_tracked_probe_is_not_live(guide, sweep):
    def last_reason(pose_of):
        stream = guide.stream()
        return [stream.process(sweep.pixels[at], sweep.times[at], pose_of(at)) for at in range(30, 54, 2)][-1].reason

    assert last_reason(lambda at: sweep.pixel_to_ras[30]) == "frozen" != last_reason(sweep.pixel_to_ras.__getitem__)


def test_a_clips_target_stays_put_where_the_probe_moves_on_under_a_frozen_picture(guide, frame):
    pixels, spacing = frame
    poses = [np.diag([spacing, spacing, 1, 1]) + np.eye(4, k=3) * 5 * step for step in range(9)]
    frames = guide.analyze(clip_from_frames([Frame(pixels, pose) for pose in poses], "")).frames
    assert {result.targets[0].ras_mm for result in frames if result.targets} == {frames[0].targets[0].ras_mm}
    assert frames[-1].reason == "frozen"


@pytest.mark.parametrize("grabber_noise", [0, 6])
def test_a_cine_loop_stays_frozen_until_the_scanner_is_live_again(guide, sweeps, grabber_noise):
    live, freeze, loop, again = [20, 21, 23, 24], [24] * 5, [20, 21, 22, 23, 24] * 2 + [23, 23, 21], range(25, 30)
    told = frozen(guide, sweeps("transverse"), [*live, *freeze, *loop, *again], grabber_noise)
    assert told == [False] * 7 + [True] * (2 + len(loop) + 3) + [False] * 2


def test_a_cine_loop_that_begins_off_the_back_is_frozen_live_and_in_a_clip(guide, sweeps):
    sweep, stream = sweeps("transverse"), guide.stream()
    buffer = [*[0 * sweep.pixels[0]] * 10, *sweep.pixels[20:24]]
    pictures = [*buffer[10:], *[buffer[-1]] * 5, *buffer]
    live = [stream.process(pixels, step / 8) for step, pixels in enumerate(pictures)]
    clip = guide.analyze(clip_from_frames([Frame(pixels, None, step / 8) for step, pixels in enumerate(pictures)], ""))
    for frames in (live, clip.frames):
        assert [frame.reason == "frozen" for frame in (*frames[:4], *frames[-4:])] == [False] * 4 + [True] * 4


def test_a_recording_that_plays_again_or_backwards_is_still_guided(guide, sweeps):
    assert not any(frozen(guide, sweeps("transverse"), [20, 21, 22, 23, 20, 21, 22, 23, 22, 21, 20]))

import json
import queue
import subprocess
import sys
import threading

import numpy as np
import pytest

from SpineUSGuideLogic import InputError, read_scan
from SpineUSGuideLogic.cli.main import main
from SpineUSGuideLogic.guidance.streaming.stream import TOO_HIGH
from SpineUSGuideLogic.imaging.scan import Frame, clip_from_frames, scan_from_array
from SpineUSGuideLogic.imaging.volume import Fan
from SpineUSGuideLogic.live.follow import STALE, follow, result_messages
from SpineUSGuideLogic.live.messages import HEADER, image_content, pack, read_header, transform_content
from SpineUSGuideLogic.live.receiver import Receiver
from SpineUSGuideLogic.live.replay import replay
from SpineUSGuideLogic.live.server import Server
from Testing.live.plus import plus_frame


@pytest.mark.parametrize(
    ("name", "spacing"),
    [("lumbar-tracked/SpineUltrasound-Lumbar-C5-Trimmed.mha", 0.187), ("phantom/SpinePhantomFreehand.igs.mha", None)],
)
def test_a_real_sequence_replays_through_the_two_commands(data, capsys, name, spacing):
    path = data / "spine" / name
    command = [sys.executable, "-m", "SpineUSGuideLogic", "replay", path, "--port", "0", "--rate", "20"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        address = server.stderr.readline().rpartition(" on ")[2].partition(". ")[0]
        status = main(["live", address, "--json", "--frames", "12"])
        server.terminate()
    frames = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert (status, len(frames)) == (0, 12)
    assert frames[-1]["tracked"]
    assert frames[-1]["spacing_mm"][0] == pytest.approx(spacing or read_scan(path).spacing_mm[0], abs=1e-3)
    assert np.mean([frame["view"] != "none" for frame in frames]) > 0.8


@pytest.mark.parametrize("kind", ["frame", "volume"])
def test_results_follow_the_frames_and_go_stale_when_they_stop(guide, sample, sample_result, kind):
    if kind == "volume":
        scan = scan_from_array(sample.voxels, sample.ijk_to_ras, "")
    else:
        scan = clip_from_frames(
            [Frame(sample.voxels[sample_result.best.frame])], "", spacing_mm=sample_result.spacing_mm
        )
    with Server(0) as server, Receiver("127.0.0.1", server.port, print) as receiver:
        server.wait_for_client()
        threading.Thread(target=lambda: list(replay(scan, server)), daemon=True).start()
        results = follow(receiver, guide, None)
        first = next(results)
        assert next(results) is STALE
    best = first["best"] if kind == "volume" else first["targets"][0]
    assert best["depth_mm"] == pytest.approx(sample_result.best.depth_mm, abs=2)
    assert (best["ras_mm"] is None) == (kind == "frame")


def test_a_fan_is_not_replayed_as_parallel_planes(sample):
    scan = scan_from_array(sample.voxels, sample.ijk_to_ras, "", fan=Fan(44, 27))
    with Server(0) as server, pytest.raises(InputError, match="fan"):
        next(replay(scan, server))


def test_a_hidden_probe_marker_is_not_tracked_and_a_hidden_stylus_is_no_matter(guide, sweeps):
    sweep, tracked = sweeps("transverse"), []
    with Server(0) as server, Receiver("127.0.0.1", server.port, print) as receiver:
        server.wait_for_client()
        results = follow(receiver, guide, None)
        for index, hidden in enumerate(["Stylus", "Stylus", "Reference", "Needle", "Probe", "Probe"]):
            server.publish(plus_frame(sweep.pixels[index], sweep.pixel_to_ras[index], index / 15, [hidden]))
            tracked.append(next(result for result in results if result is not STALE)["tracked"])
    assert tracked == [False, True, False, True, False, False]


def test_video_is_named_at_its_first_message_with_the_way_to_change_it(scripted):
    said, video = queue.Queue(), plus_frame(np.zeros((8, 8), np.uint8), np.eye(4), 0, codec="VP90")
    with Receiver("127.0.0.1", scripted([video, video, 0.2]), said.put):
        connected, advice, closed = (said.get(timeout=10) for _ in range(3))
    assert ("VIDEO" in advice, "ImageNames" in advice, "VIDEO" in connected + closed) == (True, True, False)


def test_a_needle_is_placed_by_its_transform_only_while_it_and_the_reference_are_seen():
    tip, seen = np.eye(4) + np.eye(4, k=3) * 7, []
    with Server(0) as server, Receiver("127.0.0.1", server.port, print) as receiver:
        server.wait_for_client()
        for time, hidden in enumerate(["Stylus", "Probe", "Needle", "Reference"]):
            image = plus_frame(np.zeros((8, 8), np.uint8), np.eye(4), time + 1, [hidden], tip)
            server.publish(image[(cut := HEADER.size + read_header(image[: HEADER.size]).size) :] + image[:cut])
            seen.append(receiver.take(10).tracking.place_needle())
    assert np.allclose(seen[:2], tip)
    assert seen[2:] == [None, None]


def test_a_tracker_on_another_clock_is_followed_with_a_word(scripted, monkeypatch):
    monkeypatch.setattr("SpineUSGuideLogic.live.receiver._POSE_AGE_S", 5)  # the machine may be busy
    poses = [pack("TRANSFORM", "ProbeToReference", 3600 + at, transform_content(np.eye(4))) for at in range(3)]
    image, said = pack("IMAGE", "Image_Probe", 1, image_content(np.zeros((1, 8, 8), np.uint8), np.eye(4))), []
    with Receiver("127.0.0.1", scripted([b"".join(poses) + image, 1]), said.append) as receiver:
        assert receiver.take(10).tracking.place_image()[1]
    assert "clock" in " ".join(said)


def test_a_served_point_that_is_too_high_says_so():
    path = {"entry_ras_mm": [1, 2, 3]}
    capture = {"level": "L1-L2", "level_warning": "TOO HIGH", "path": None, "midline_path": path}
    result = {"targets": [{"ras_mm": [1, 2, 3]}], "captures": [capture], "tracked": True, "warnings": [TOO_HIGH]}
    assert all(name in result_messages(result) for name in (b"Puncture L1-L2 TOO HIGH\0", b"Target 1 TOO HIGH\0"))

"""Real loopback sockets, against peers that we did not write and against broken ones."""

import json
import socket
import subprocess
import threading
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pyigtl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from SpineUSGuideLogic.imaging.scan import USUAL_RATE, Frame, clip_from_frames
from SpineUSGuideLogic.live import receiver as receiver_module
from SpineUSGuideLogic.live.follow import result_messages
from SpineUSGuideLogic.live.messages import (
    HEADER,
    BadMessage,
    image_content,
    pack,
    read_body,
    read_header,
    transform_content,
)
from SpineUSGuideLogic.live.receiver import Receiver
from SpineUSGuideLogic.live.replay import replay
from SpineUSGuideLogic.live.server import Server

PIXELS = np.arange(48 * 64).reshape(1, 48, 64).astype(np.uint8)
POSE = np.array([[0, -0.2, 0, 5], [0.3, 0, 0, -7], [0, 0, 1, 11], [0, 0, 0, 1]])


def image(value=0, name="Image_Image", at=1.0, matrix=POSE):
    return pack("IMAGE", name, at, image_content(np.full_like(PIXELS, value), matrix))


GOOD = image(7)


@contextmanager
def publishing(messages):
    """Again and again, for a client that connects when it likes."""
    with Server(0) as server:
        done = threading.Event()

        def publish():
            while not done.wait(0.01):
                messages(server) if callable(messages) else server.publish(messages)

        threading.Thread(target=publish, daemon=True).start()
        yield server
        done.set()


def replaying():
    scan = clip_from_frames([Frame(PIXELS[0], POSE, 0.0)], "one frame")
    return publishing(lambda server: list(replay(scan, server, rate=100)))


@pytest.mark.parametrize(
    ("version", "voxels"),
    [(1, PIXELS), (2, np.stack([PIXELS] * 4, axis=-1)), (2, PIXELS.astype(">u2") * 200), (1, np.repeat(PIXELS, 3, 0))],
)
def test_images_from_a_pyigtl_server_arrive_whole(version, voxels):
    server = pyigtl.OpenIGTLinkServer(port=0, local_server=True)
    message = pyigtl.ImageMessage(voxels, POSE, "ras", timestamp=12.5, device_name="Image_Reference")
    message.header_version, message.metadata = version, {"Note": "a note"} if version > 1 else {}
    with Receiver("127.0.0.1", server.server_address[1], print) as receiver:
        server.send_message(message, wait=False)
        got = receiver.take(10).image
    server.stop()
    assert np.array_equal(got.voxels, voxels)
    assert np.allclose(got.matrix, POSE, atol=1e-4)
    assert (got.time, got.metadata) == (pytest.approx(12.5), message.metadata)


def test_a_pyigtl_client_reads_a_replay_and_our_results():
    result = {"view": "interspace", "targets": [{"ras_mm": [1, 2, 3]}], "captures": []}
    with replaying() as frames, publishing(result_messages(result)) as results:
        clients = [pyigtl.OpenIGTLinkClient("127.0.0.1", server.port) for server in (frames, results)]
        got, pose = (clients[0].wait_for_message(name, 10) for name in ("Image_Reference", "ImageToReference"))
        text, points = (clients[1].wait_for_message(name, 10) for name in ("SpineUSGuide", "SpineUSPoints"))
        for client in clients:
            client.stop()
    assert np.array_equal(got.image, PIXELS)
    assert np.allclose([got.ijk_to_world_matrix, pose.matrix], POSE, atol=1e-4)
    assert json.loads(text.string) == result
    assert np.allclose(points.positions, [[1, 2, 3]])


def test_the_cpp_library_reads_a_replay(cpp_peer):
    with replaying() as server:
        output = subprocess.run(
            [cpp_peer, "read", str(server.port)], capture_output=True, check=True, timeout=20
        ).stdout
    assert np.allclose([*map(float, output.split())], [64, 48, PIXELS.sum(), 0.3, *(POSE @ [31.5, 23.5, 0, 1])[:3]])


def test_what_the_cpp_library_writes_is_read_and_chained(cpp_peer, scripted):
    """The library's own server would listen on every interface, so its bytes are relayed."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        subprocess.run([cpp_peer, "write", str(listener.getsockname()[1])], check=True, timeout=20)
        with listener.accept()[0] as connection, connection.makefile("rb") as stream:
            written = stream.read()
    with Receiver("127.0.0.1", scripted([written, 1]), print) as receiver:
        arrival = receiver.take(10)
    assert arrival.image.voxels.tolist() == np.arange(15).reshape(1, 3, 5).tolist()
    matrix, valid = arrival.tracking.place_image()
    assert valid
    assert np.allclose(matrix @ [2, 1, 0, 1], [20, 40, 60, 1])
    assert np.allclose(np.diag(matrix), [0.5, 0.25, 1, 1])


@pytest.mark.parametrize(
    ("scripts", "message"),
    [
        ([[GOOD[:20], 0.35, GOOD[20:], 1]], "stalled"),
        ([[GOOD[:900], 0.35, GOOD[900:], 1]], "stalled"),
        ([[GOOD[:900], 1.3], [GOOD, 1]], "never came"),
        ([[GOOD[:900]], [GOOD, 1]], "closed the connection"),
        ([[image(1)[:-1] + b"x" + GOOD, 1]], "bad CRC"),
        ([[pack("IMAGE", "a", 1, b"short") + GOOD, 1]], "malformed"),
        ([[b"HTTP/1.1 400 Bad Request\r\n" * 9, 0.1], [GOOD, 1]], "not OpenIGTLink"),
        ([[HEADER.pack(1, b"IMAGE", b"a", 0, 0, 2**31, 0), 0.1], [GOOD, 1]], "claims 2048 MiB"),
        ([[pack("NEW_TYPE", "a", 1, b"anything", 2) + GOOD, 1]], "Connected"),
    ],
)
def test_each_fault_is_survived_with_a_message(scripted, monkeypatch, scripts, message):
    monkeypatch.setattr(receiver_module, "_STALL_S", 0.2)
    said = []
    with Receiver("127.0.0.1", scripted(*scripts), said.append) as receiver:
        assert receiver.take(10).image.voxels[0, 0, 0] == 7
    assert message in " ".join(said)


def test_a_restarted_server_is_found_again_after_one_waiting_message():
    said = []
    with publishing(image(1)) as first:
        receiver = Receiver("127.0.0.1", first.port, said.append).__enter__()
        assert receiver.take(10)
    time.sleep(1.2)
    receiver.take(0)
    with Server(first.port) as second:
        second.wait_for_client()
        second.publish(GOOD)
        assert receiver.take(10).image.voxels[0, 0, 0] == 7
        receiver.__exit__()
    assert [line.split()[0] for line in said] == ["Connected", "Reconnecting", "Waiting", "Connected"]


def test_only_the_newest_frame_is_kept_with_its_own_pose(scripted):
    def pose(at):
        return pack("TRANSFORM", "ImageToReference", at, transform_content(POSE + np.eye(4, k=3) * at))

    burst = b"".join(image(at, at=at) + pose(at) for at in (1, 2, 3)) + pose(3.05)
    with Receiver("127.0.0.1", scripted([burst, 0.8, image(4, at=4), 1]), print) as receiver:
        time.sleep(0.4)
        newest, without_pose = receiver.take(10), receiver.take(10)
    assert newest.image.voxels[0, 0, 0] == 3
    assert newest.tracking.place_image()[0][0, 3] == pytest.approx(POSE[0, 3] + 3)
    assert not without_pose.tracking.place_image()[1]


def test_a_slow_scanners_image_waits_for_the_pose_that_plus_sends_after_it(scripted, monkeypatch):
    monkeypatch.setattr(receiver_module, "_POSE_WAIT_S", 5)  # the machine may be busy
    first, second = (pack("TRANSFORM", "ImageToReference", at, transform_content(POSE)) for at in (1, 1.2))
    with Receiver(
        "127.0.0.1", scripted([first + image(1, at=1) + image(2, at=1.2), 0.2, second, 1]), print
    ) as receiver:
        while (arrival := receiver.take(10)).image.time == 1:
            pass
    assert arrival.tracking.place_image()[1]


def test_plus_is_told_to_replay_faster_than_its_default_of_ten_frames_a_second():
    device_set = Path(__file__).parents[2] / "Resources/PLUS/PlusDeviceSet_Server_SpineUSLive_Replay.xml"
    assert float(ElementTree.parse(device_set).find(".//Device").get("AcquisitionRate")) >= 2 * USUAL_RATE


def test_a_client_that_never_reads_holds_up_nobody():
    large = pack("IMAGE", "a", 1, image_content(np.zeros((1, 1000, 1000), np.uint8), POSE))
    with publishing(large) as server, socket.create_connection(("127.0.0.1", server.port)):
        assert server.server_address[0] == "127.0.0.1"
        with Receiver("127.0.0.1", server.port, print) as receiver:
            assert all(receiver.take(5) for _ in range(30))


@given(st.integers(1, 2), st.sampled_from(["IMAGE", "TRANSFORM"]), st.integers(0, 90), st.binary(max_size=30))
def test_any_body_with_a_right_crc_gives_a_message_or_a_named_fault(version, kind, at, junk):
    body = pack(kind, "a", 0, image_content(PIXELS[:, :2, :2], POSE), version)[HEADER.size :]
    raw = pack(kind, "a", 0, body[:at] + junk + body[at + len(junk) :])
    with suppress(BadMessage):
        message = read_body(read_header(raw[: HEADER.size])._replace(version=version), raw[HEADER.size :])
        assert message.matrix.shape == (4, 4)

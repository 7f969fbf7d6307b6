"""A client that keeps only a server's newest image, and outlasts whatever the server does."""

import socket
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from math import inf
from typing import NamedTuple, Self

import numpy as np

from ..guidance.streaming.poses import STATUS, Tracking, frame_of
from .messages import ALL_IS_WELL, HEADER, BadMessage, Message, OutOfStep, pack, read_body, read_header

_FIRST_RETRY_S, _SLOWEST_RETRY_S = 0.1, 2.0
_STALL_S, _GIVE_UP_STALLS = 1.0, 5
_MOST_TRANSFORMS, _KEPT_PER_TRANSFORM, _SAMPLES_TO_DOUBT_CLOCK = 64, 16, 3
_POSE_WAIT_S, _POSE_AGE_S = 0.03, 0.1
_VIDEO = (
    "The server sends compressed VIDEO, which only the Slicer module reads. In its device set, change "
    '<Message Type="VIDEO"> to "IMAGE", and <VideoNames><Video> to <ImageNames><Image>, without an EncodingType.'
)


class Arrival(NamedTuple):
    image: Message
    tracking: Tracking
    received: float  # on the monotonic clock


class Receiver:
    def __init__(self, host: str, port: int, say: Callable[[str], object], device: str | None = None) -> None:
        """Without `device`, the first image to arrive on each connection decides which are taken."""
        self._address, self._say, self._device, self._said = (host, port), say, device, ""
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._newest: tuple[Message, float] | None = None
        self._transforms: dict[str, deque[tuple[Message, float]]] = {}  # each sample with when it came
        self._on_same_clock: set[str] = set()
        self._image_times = deque([inf] * 2, maxlen=2)
        self._socket: socket.socket | None = None
        self._thread = threading.Thread(target=self._stay_connected, daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closing.set()
        with suppress(OSError):
            if self._socket:
                self._socket.shutdown(socket.SHUT_RDWR)
        self._thread.join(3)

    def take(self, timeout_s: float) -> Arrival | None:
        with self._changed:
            if not self._changed.wait_for(lambda: self._newest, timeout_s):
                return None
            assert self._newest is not None
            (image, received), self._newest = self._newest, None
            since = min(self._image_times) - _POSE_AGE_S

            def awaited() -> bool:  # PLUS sends a frame's transforms after its image, so those of the last one are due
                return any(since < kept[-1][0].time < image.time for kept in self._transforms.values())

            self._changed.wait_for(lambda: not awaited(), _POSE_WAIT_S)
            transforms = {name: self._matrix_for(image, received, name) for name in self._transforms}
        return Arrival(image, Tracking(image.matrix, frame_of(image.device), image.metadata, transforms), received)

    def _matrix_for(self, image: Message, received: float, name: str) -> np.ndarray | None:
        """A transform at the time of an image, or None if it has lapsed or is not valid."""
        kept = self._transforms[name]
        sample, _ = min(kept, key=lambda each: abs(each[0].time - image.time))
        if abs(sample.time - image.time) <= _POSE_AGE_S:
            self._on_same_clock.add(name)
        else:
            sample, came = min(kept, key=lambda each: abs(each[1] - received))
            if name in self._on_same_clock or len(kept) < _SAMPLES_TO_DOUBT_CLOCK or abs(came - received) > _POSE_AGE_S:
                return None
            self.report("The tracker's clock is not the images', so each image gets the pose that arrived with it.")
        return sample.matrix if sample.metadata.get(STATUS, "OK") == "OK" else None

    def _stay_connected(self) -> None:
        pause, where = _FIRST_RETRY_S, "{}:{}".format(*self._address)
        while not self._closing.is_set():
            began = time.monotonic()
            try:
                with socket.create_connection(self._address, _STALL_S) as self._socket:
                    self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
                    # PLUS sends metadata, and with it a transform's status, only to a client that has used version 2.
                    self._socket.sendall(pack("STATUS", "SpineUSGuide", time.time(), ALL_IS_WELL, version=2))
                    self.report(f"Connected to {where}.")
                    self._read_messages(self._socket)
            except OutOfStep as fault:
                self.report(f"Reconnecting to {where}: {fault}.")
            except OSError as fault:
                self.report(f"Waiting for {where}: {fault.strerror or fault}.")
            pause = _FIRST_RETRY_S if time.monotonic() - began > _SLOWEST_RETRY_S else min(2 * pause, _SLOWEST_RETRY_S)
            self._closing.wait(pause)

    def _read_messages(self, connection: socket.socket) -> None:
        device = self._device and self._device.encode()[:20].decode(errors="replace")
        has_images = False
        with self._changed:
            self._transforms.clear()
            self._on_same_clock.clear()
        while True:
            header = read_header(self._read(connection, HEADER.size, between_messages=True))
            has_images |= header.kind == "IMAGE"
            if header.kind == "VIDEO" and not has_images:
                self.report(_VIDEO)
            try:
                message = read_body(header, self._read(connection, header.size))
            except BadMessage as fault:
                self.report(f"Dropped a message: {fault}.")
                continue
            with self._changed:
                if message and message.voxels is None:
                    if message.device in self._transforms or len(self._transforms) < _MOST_TRANSFORMS:
                        kept = self._transforms.setdefault(message.device, deque(maxlen=_KEPT_PER_TRANSFORM))
                        kept.append((message, time.monotonic()))
                elif message and message.device == (device := device or message.device):
                    self._newest = message, time.monotonic()
                    self._image_times.append(message.time)
                elif message:
                    self.report(f"Taking the image {device!r}, and not {message.device!r}.")
                self._changed.notify_all()

    def _read(self, connection: socket.socket, size: int, between_messages: bool = False) -> bytearray:
        buffer, filled, stalls = bytearray(size), 0, 0
        while filled < size:
            try:
                count = connection.recv_into(memoryview(buffer)[filled:])
            except TimeoutError:
                stalls += bool(filled or not between_messages)
                if stalls >= _GIVE_UP_STALLS or self._closing.is_set():
                    raise OutOfStep("the rest of a message never came") from None
                if stalls:
                    self.report("The server has stalled in the middle of a message.")
                continue
            if not count:
                raise OutOfStep("the server closed the connection")
            filled, stalls = filled + count, 0
        return buffer

    def report(self, message: str) -> None:
        if message != self._said and not self._closing.is_set():
            self._said = message
            self._say(message)

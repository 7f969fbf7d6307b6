"""A server that gives each client the newest messages, so that a slow one holds up nobody."""

import select
import socket
import socketserver
import threading
from contextlib import suppress
from typing import Any, Self

from ..errors import InputError

LOOPBACK = "127.0.0.1"
_MOST_CLIENTS, _DEAF_S, _IDLE_S = 16, 10.0, 0.5
_SEND_BUFFER_BYTES = 256 * 1024  # a larger one would only queue old frames


class Server(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = not hasattr(socket, "SO_EXCLUSIVEADDRUSE")  # on Windows it would let two servers share a port

    def __init__(self, port: int, host: str = LOOPBACK) -> None:
        self.clients = 0
        self._changed, self._newest, self._closed = threading.Condition(), (0, b""), False
        try:
            super().__init__((host, port), socketserver.BaseRequestHandler)
        except OSError as error:
            raise InputError(f"cannot serve on {host}:{port}: {error.strerror}") from None
        self.port = self.server_address[1]

    def __enter__(self) -> Self:
        threading.Thread(target=self.serve_forever, args=(0.1,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._closed = True
            self._changed.notify_all()
        self.shutdown()
        self.server_close()

    def publish(self, messages: bytes) -> None:
        """The messages of one frame go out together or not at all."""
        with self._changed:
            self._newest = self._newest[0] + 1, messages
            self._changed.notify_all()

    def wait_for_client(self) -> None:
        with self._changed:
            while not self.clients:
                self._changed.wait(_IDLE_S)  # with a limit, so that Ctrl+C works on Windows

    def finish_request(self, request: Any, client_address: Any) -> None:
        with self._changed:
            self.clients += 1
            sent, welcome = self._newest[0], self.clients <= _MOST_CLIENTS
            self._changed.notify_all()
        with suppress(OSError):
            request.settimeout(_DEAF_S)
            request.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            request.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SEND_BUFFER_BYTES)
            while welcome:
                with self._changed:
                    if self._newest[0] == sent and not self._closed:
                        self._changed.wait(_IDLE_S)
                    number, messages = self._newest
                if number != sent:
                    request.sendall(messages)
                # What a client says is not needed, and is read only to see that it has hung up.
                hung_up = select.select([request], [], [], 0)[0] and not request.recv(65536)
                sent, welcome = number, not (self._closed or hung_up)
        with self._changed:
            self.clients -= 1

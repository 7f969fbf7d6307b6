from argparse import Namespace

from ...io.read import read_scan
from ...live.replay import replay
from ...live.server import Server
from ..console import bar, say


def run(arguments: Namespace) -> int:
    scan = read_scan(arguments.file, kind=arguments.kind, spacing_mm=arguments.spacing)
    with Server(arguments.port, arguments.bind) as server:
        say(f"Serving {arguments.file} on {arguments.bind}:{server.port}. Ctrl+C stops it.")
        while True:
            server.wait_for_client()
            with bar("Replaying", len(scan), unit="frame") as progress:
                for _ in replay(scan, server, arguments.rate):
                    progress.update()
            if arguments.once:
                return 0

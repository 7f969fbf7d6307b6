"""Live sessions on real MRML nodes, with a clock that the test moves."""

import socket
import threading

import numpy as np
import slicer

from SpineUSGuideLogic.scene.live.feeds import NodeFeed, PlusFeed
from SpineUSGuideLogic.scene.live.session import Session
from Testing.live.plus import plus_frame
from Testing.slicer_harness.connector import write_as_a_connector_does
from Testing.slicer_harness.rendering import drawn_over


class Rig:
    """A session on a node, with a clock that the test moves."""

    def __init__(self, guide, sweep, class_name="vtkMRMLScalarVolumeNode", study=None):
        self.now, self.sweep = 100.0, sweep
        self.node = slicer.mrmlScene.AddNewNodeByClass(class_name, "Image_Reference")
        self.session = Session(guide, NodeFeed(self.node), lambda: self.now, study)
        centred = [
            each.truth.view == "interspace" and each.truth.usable and not each.truth.borders for each in sweep.frames
        ]
        self.good = int(np.convolve(centred, [1, 2, 3, 2, 1], "same").argmax())

    def send(self, pixels, matrix):
        write_as_a_connector_does(self.node, pixels, matrix)
        self.wait(1 / 15)
        return self.session.result

    def play(self, indices, **options):
        return [self.send(self.sweep.pixels[at][None], self.sweep.pixel_to_ras[at], **options) for at in indices]

    def wait(self, seconds):
        self.now += seconds
        self.session.tick()

    def shows(self, colour):
        return colour in drawn_over()[1]


class PlusRig(Rig):
    """A session on what PLUS sends, through a loopback socket and the connector."""

    def __init__(self, guide, sweep):
        super().__init__(guide, sweep)
        self.session.stop(keep=False)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            self.session = Session(guide, PlusFeed(*listener.getsockname()), lambda: self.now)
            self.server = listener.accept()[0]

    def send(self, pixels, matrix, **options):
        sender = threading.Thread(target=self.server.sendall, args=[plus_frame(pixels[0], matrix, self.now, **options)])
        sender.start()
        connector = slicer.util.getNode("SpineUSLive connector")
        while sender.is_alive():
            connector.PeriodicProcess()
            sender.join(0.001)
        connector.PeriodicProcess()
        self.wait(1 / 15)
        return self.session.result


def spin(until):
    while not until():
        slicer.app.processEvents()

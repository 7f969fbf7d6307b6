"""A stand-in for SlicerOpenIGTLink's connector, which slicer-core lacks."""

import select
import socket

import numpy as np
import slicer
from PySide6.QtCore import QTimer
from vtk.util.numpy_support import numpy_to_vtk

from SpineUSGuideLogic.live.messages import ALL_IS_WELL, HEADER, pack, read_body, read_header
from Testing.live.plus import read_video


def write_as_a_connector_does(node, voxels, matrix):
    """The pixels first, in place, and the matrix after: observers see new pixels with the old pose."""
    slicer.util.updateVolumeFromArray(node, voxels)
    node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(matrix))


class Connector(slicer.vtkMRMLScriptedModuleNode):
    """SlicerOpenIGTLink: OpenIGTLinkIF/MRML/vtkMRMLIGTLConnectorNode.cxx"""

    def SetTypeClient(self, hostname, port):
        self._address, self._incoming, self._timer = (hostname, port), {}, QTimer()

    def Start(self):
        self._socket = socket.create_connection(self._address)
        self._socket.sendall(pack("STATUS", "", 0, ALL_IS_WELL, version=2))
        self._timer.timeout.connect(self.PeriodicProcess)
        self._timer.start(5)

    def Stop(self):
        self._timer.stop()
        self._socket.close()

    def GetNumberOfIncomingMRMLNodes(self):
        return len(self._incoming)

    def GetIncomingMRMLNode(self, index):
        return list(self._incoming.values())[index]

    def PeriodicProcess(self):
        while select.select([self._socket], [], [], 0)[0] and (raw := self._read(HEADER.size)):
            header = read_header(raw)
            body = self._read(header.size)
            if header.kind == "VIDEO":
                self._take_video(self._node("vtkMRMLStreamingVolumeNode", header.device), *read_video(body))
            elif message := read_body(header, body):
                self._take(message)

    def _read(self, size):
        return self._socket.recv(size, socket.MSG_WAITALL)

    def _node(self, class_name, name):
        if name not in self._incoming:
            self._incoming[name] = slicer.mrmlScene.AddNewNodeByClass(class_name, name)
        return self._incoming[name]

    def _take(self, message):
        if message.voxels is None:
            node = self._node("vtkMRMLLinearTransformNode", message.device)
            node.SetMatrixTransformToParent(slicer.util.vtkMatrixFromArray(message.matrix))
            node.Modified()
            node.SetAttribute("TransformStatus", message.metadata.get("TransformStatus"))
        else:
            node = self._node("vtkMRMLScalarVolumeNode", message.device)
            write_as_a_connector_does(node, message.voxels, message.matrix)
        for key, value in message.metadata.items():
            node.SetAttribute(f"OpenIGTLink.{key}", value)

    def _take_video(self, node, codec, size, matrix, stream):
        frame = slicer.vtkStreamingVolumeFrame()
        frame.SetFrameData(numpy_to_vtk(np.frombuffer(stream, np.uint8), deep=True))
        frame.SetFrameType(frame.IFrame)
        frame.SetDimensions(*size)
        frame.SetNumberOfComponents(3)
        frame.SetCodecFourCC(codec)
        node.SetIJKToRASMatrix(slicer.util.vtkMatrixFromArray(matrix))
        node.SetAndObserveFrame(frame)

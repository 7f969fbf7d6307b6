"""The open peers' steps, rewritten from their descriptions. Run as a module with a port, it is Rival B."""

import json
import sys
from math import ceil

import numpy as np
import torch
from PIL import Image
from scipy import linalg


def aigt_network():
    from monai.networks.nets import UNet

    return UNet(2, 1, 2, (16, 32, 64, 128, 256), (2, 2, 2, 2), num_res_units=2).eval()


def rival_a():
    """aigt's TorchLiveUs, on its default network with random weights."""
    import cv2

    cv2.setNumThreads(torch.get_num_threads())
    traced = torch.jit.trace(aigt_network(), torch.rand(1, 1, 128, 128))

    @torch.inference_mode()
    def segment(frame):
        small = torch.from_numpy(cv2.resize(frame, (128, 128)))[None, None].float()
        bone = (traced(small).softmax(dim=1)[0].numpy() * 255)[1]
        return cv2.resize(bone, frame.shape[::-1]).astype(np.uint8)

    return segment


def rival_b(port):
    """The same behind pyigtl, as in aigt's relay. It is spared sending its mask on."""
    import pyigtl

    segment, client = rival_a(), pyigtl.OpenIGTLinkClient("127.0.0.1", port)
    while True:
        message = client.wait_for_message("Image_Reference")
        segment(message.image[0])
        print(json.dumps({"time": message.timestamp}), flush=True)


def rival_c(frame):
    """The features of Pesteie's NumPy classifier, which builds its masks for every frame."""
    square = np.asarray(Image.fromarray(frame).resize((256, 256), Image.Resampling.NEAREST), float)
    square, features = (square - square.mean()) / square.std(), []
    for size in (128, 64, 32):
        natural, (rows, columns) = linalg.hadamard(size, float), np.indices((size, size))
        walsh = natural[np.argsort((np.diff(natural) != 0).sum(axis=1))]
        wedge = (columns * size <= rows * ceil(0.2 * size)) & (rows + columns > 0)
        masks = wedge, wedge.T, ~wedge & ~wedge.T & (rows + columns > 0)
        for block in square.reshape(-1, size, 256 // size, size).swapaxes(1, 2).reshape(-1, size, size):
            transformed = walsh @ block @ walsh.T
            features += [transformed[mask].var() for mask in masks]
    return features


if __name__ == "__main__":
    rival_b(int(sys.argv[1]))

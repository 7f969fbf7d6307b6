"""Chapter 3: a CNN and LDH features classify the patch around each pixel. Either alone is a baseline."""

from collections.abc import Callable

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...imaging.features.hadamard import gather_ldh, ldh_features, sliding_ldh
from .localiser import MAP_SIDE, PATCH, Localiser, padded
from .part import Dropout, Standardise, as_maps, initialise_he

_KERNELS, _HIDDEN_UNITS, _LDH_FEATURES = 10, 2000, 252
_COARSE_STEP, _GROW_ABOVE = 3, 0.1


class PatchNet(Localiser):
    def __init__(self, cnn: bool = True, ldh: bool = True, mirrors: bool = True) -> None:
        """With `mirrors`, it also reads each frame the other way round, and gives the mean."""
        super().__init__(cnn=cnn, ldh=ldh, mirrors=mirrors)
        shapes = [(1, 5), (_KERNELS, 3), (_KERNELS, 3)] if cnn else []
        self.convolutions = nn.ModuleList(nn.Conv2d(inputs, _KERNELS, size) for inputs, size in shapes)
        self.standardise, self.dropout = Standardise(_LDH_FEATURES), Dropout()
        features = (4 * _KERNELS if cnn else 0) + (_LDH_FEATURES if ldh else 0)
        self.head = nn.Sequential(
            nn.Linear(features, _HIDDEN_UNITS), nn.ReLU(inplace=True), nn.Linear(_HIDDEN_UNITS, 2)
        )
        initialise_he(self)
        nn.init.zeros_(self.head[2].get_parameter("weight"))

    def fit_inputs(self, patches: Tensor) -> None:
        self.standardise.fit(_compressed(ldh_features(patches)))

    def forward(self, patches: Tensor) -> Tensor:
        """Returns the [N, 2] logits of patches, one by one as published."""
        features = []
        if self.options["cnn"]:
            maps = as_maps(patches)
            for convolution in self.convolutions:
                maps = self.dropout(functional.max_pool2d(convolution(maps), 2).relu())
            features.append(maps.flatten(1))
        if self.options["ldh"]:
            features.append(self.standardise(_compressed(ldh_features(patches))))
        return self.head(torch.cat(features, dim=1)).float()

    def dense(self, image: Tensor) -> Callable[[Tensor], Tensor]:
        """Does the work that all patches share. The result gives the probabilities of the pixels of a mask."""
        image = padded(image)
        maps = image[None, None]
        for layer, convolution in enumerate(self.convolutions):
            weight, bias = convolution.get_parameter("weight"), convolution.get_parameter("bias")
            maps = functional.conv2d(maps, weight, bias, dilation=2**layer)
            maps = functional.max_pool2d(maps, 2, stride=1, dilation=2**layer).relu_()
        levels = sliding_ldh(image, PATCH) if self.options["ldh"] else []
        taps = torch.tensor([0, 8], device=image.device)

        def probabilities_at(mask: Tensor) -> Tensor:
            rows, columns = mask.nonzero().unbind(1)
            features = []
            if self.options["cnn"]:
                found = maps[0][:, rows[:, None, None] + taps[:, None], columns[:, None, None] + taps]
                features.append(found.transpose(0, 1).flatten(1))
            if levels:
                features.append(self.standardise(_compressed(gather_ldh(levels, PATCH, rows, columns))))
            return self.head(torch.cat(features, dim=1)).softmax(dim=1)[:, 1]

        return probabilities_at

    def probabilities(self, inputs: Tensor) -> Tensor:
        found = self.one_way(inputs)
        return (found + self.one_way(inputs.flip(-1)).flip(-1)) / 2 if self.options["mirrors"] else found

    def one_way(self, inputs: Tensor) -> Tensor:
        return torch.stack([self._coarse_to_fine(image) for image in inputs])

    def _coarse_to_fine(self, image: Tensor) -> Tensor:
        """Looks at every third pixel, then grows each find until it is ringed by pixels that are clearly not one."""
        probabilities_at, probabilities = self.dense(image), image.new_zeros((MAP_SIDE, MAP_SIDE))
        seen, wanted = torch.zeros((2, MAP_SIDE, MAP_SIDE), dtype=torch.bool, device=image.device)
        wanted[::_COARSE_STEP, ::_COARSE_STEP] = True
        while wanted.any():
            probabilities[wanted] = probabilities_at(wanted)
            seen |= wanted
            wanted = (functional.max_pool2d(probabilities[None], 3, 1, 1)[0] > _GROW_ABOVE) & ~seen
        return probabilities


def _compressed(variances: Tensor) -> Tensor:
    return (variances.flatten(1) + 1e-3).log()

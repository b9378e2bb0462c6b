"""The small U-Net that the shipped networks are made of."""

import torch
from torch import Tensor, nn
from torch.nn.functional import pixel_shuffle, relu

Widths = tuple[int, int, int]  # at 1/2, 1/4 and 1/8 size: no layer works at full size, for speed


class Residual(nn.Module):
    def __init__(self, width: int, bias: bool) -> None:
        super().__init__()
        self.first = nn.Conv2d(width, width, 3, padding=1, bias=bias)
        self.second = nn.Conv2d(width, width, 3, padding=1, bias=bias)
        with torch.no_grad():
            self.second.weight *= 0.3

    def forward(self, x: Tensor) -> Tensor:
        return x + self.second(relu(self.first(x)))


class Body(nn.Module):
    """Features to features. Without biases it commutes with a change of brightness scale."""

    def __init__(self, widths: Widths, bias: bool) -> None:
        super().__init__()
        fine, middle, coarse = widths
        self.blocks = nn.ModuleList(Residual(n, bias) for n in (fine, middle, coarse, middle, fine))
        steps = ((fine, middle), (middle, coarse))
        self.down = nn.ModuleList(nn.Conv2d(a, b, 2, 2, bias=False) for a, b in steps)
        self.up = nn.ModuleList(nn.ConvTranspose2d(b, a, 2, 2, bias=False) for a, b in steps)

    def forward(self, x: Tensor) -> Tensor:
        fine = self.blocks[0](x)
        middle = self.blocks[1](self.down[0](fine))
        coarse = self.blocks[2](self.down[1](middle))
        middle = self.blocks[3](middle + self.up[1](coarse))
        return self.blocks[4](fine + self.up[0](middle))


def head(channels: int, width: int, bias: bool) -> nn.Module:
    return nn.Conv2d(channels, width, 4, 2, 1, bias=bias)


class Tail(nn.Module):
    def __init__(self, width: int, channels: int, bias: bool) -> None:
        super().__init__()
        self.convolution = nn.Conv2d(width, 4 * channels, 3, padding=1, bias=bias)
        with torch.no_grad():
            self.convolution.weight *= 0.1

    def forward(self, x: Tensor) -> Tensor:
        return pixel_shuffle(self.convolution(x).float(), 2)


def mixed_precision(inputs: Tensor, training: bool) -> torch.autocast:
    """bfloat16 while training on a GPU; many processors would only emulate it."""
    return torch.autocast(inputs.device.type, torch.bfloat16, enabled=training and inputs.is_cuda)


class UNet(nn.Module):
    """Maps to maps, for the networks that need nothing more."""

    def __init__(self, inputs: int, outputs: int, widths: Widths) -> None:
        super().__init__()
        self.head, self.body = head(inputs, widths[0], True), Body(widths, bias=True)
        self.tail = Tail(widths[0], outputs, True)

    def forward(self, inputs: Tensor) -> Tensor:
        inputs = inputs.contiguous(memory_format=torch.channels_last)
        with mixed_precision(inputs, self.training):
            return self.tail(self.body(self.head(inputs)))

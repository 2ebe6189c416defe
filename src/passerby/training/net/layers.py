"""The shapes of new networks. A trained network's shape is in its graph."""

from typing import NamedTuple


class Layer(NamedTuple):
    """A convolution with normalisation and a capped rectifier.

    inputs: a second one is coarser: it is enlarged and joined to the first.
    adds: a layer whose output is added before the rectifier.
    signed: it has no rectifier, since it is only ever added to another.
    pooled: 3x3 max pooling then halves it.
    """

    name: str
    channels: int
    inputs: tuple[str, ...]
    kernel: tuple[int, ...] = (3, 3)
    stride: tuple[int, ...] = (1, 1)
    padded: bool = True
    adds: str | None = None
    signed: bool = False
    pooled: bool = False


class Shape(NamedTuple):
    """pixels_per_column: so many neighbours are read as one pixel. That is the same memory, and suits int8 kernels."""

    layers: tuple[Layer, ...]
    pixels_per_column: int


PROPOSER = Shape(
    (
        Layer("stem", 32, ("pixels",), (5, 1), (4, 1)),
        Layer("fine1", 64, ("stem",), stride=(2, 2)),
        Layer("fine2", 64, ("fine1",)),
        Layer("middle1", 96, ("fine2",), stride=(2, 2)),
        Layer("middle2", 96, ("middle1",)),
        Layer("middle3", 96, ("middle2",)),
        Layer("coarse1", 128, ("middle3",), stride=(2, 2)),
        Layer("coarse2", 128, ("coarse1",)),
        Layer("coarse3", 128, ("coarse2",)),
        Layer("coarse4", 96, ("coarse3",), (5, 3)),
        Layer("middle_join", 96, ("middle3", "coarse4"), (1, 1)),
        Layer("middle_out", 64, ("middle_join",)),
        Layer("fine_join", 48, ("fine2", "middle_out"), (1, 1)),
        Layer("fine_out", 48, ("fine_join",)),
    ),
    pixels_per_column=4,
)


def verifier_shape(side: int, stages: int) -> Shape:
    """The first stages of ResNet-18 (He et al. 2016), then two layers that sum up a crop of this side."""
    layers = [Layer("stem", 64, ("pixels",), (7, 7), (2, 2), pooled=True)]
    for stage in range(1, stages + 1):
        for block in range(2):
            name, channels, source = f"stage{stage}_{block}", 32 * 2**stage, layers[-1].name
            shortcut, stride = source, (1, 1)
            if stage > 1 and block == 0:
                shortcut, stride = f"{name}_shortcut", (2, 2)
                layers.append(Layer(shortcut, channels, (source,), (1, 1), stride, signed=True))
            layers.append(Layer(f"{name}_first", channels, (source,), stride=stride))
            layers.append(Layer(f"{name}_second", channels, (f"{name}_first",), adds=shortcut))
    cells = -(-side // 2 ** (stages + 1))
    layers.append(Layer("narrow", 96, (layers[-1].name,), (1, 1)))
    layers.append(Layer("summary", 128, ("narrow",), (cells, cells), padded=False))
    return Shape(tuple(layers), pixels_per_column=1)

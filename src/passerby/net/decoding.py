"""What the network's output means. Training and detection share it."""

from typing import Any

STRIDE = 8  # pixels between output cells
COARSEST_STRIDE = 32  # the input's sides are multiples of this
UNIT_HEIGHT = 64.0


def decode(cells: Any, outputs: Any) -> tuple[Any, Any]:
    """Boxes' centres and sizes in input pixels, from NumPy arrays or PyTorch tensors.

    cells: (..., 2) column and row.
    outputs: (..., 4) the centre's offset as a share of the box's size, and the size in octaves.
    """
    sizes = UNIT_HEIGHT * 2 ** outputs[..., 2:].clip(-6, 5)
    return (cells + 0.5) * STRIDE + outputs[..., :2] * sizes, sizes

"""Which answer is for which person, and what its errors cost."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from passerby.net.crops import decode_in_crop
from passerby.net.decoding import STRIDE, decode

CELLS_PER_PERSON = 7
BOX_WEIGHT = 2.5
# A verifier's score should rise from 0 to 1 as its corrected box overlaps the person from this much to that.
RISING_OVERLAPS = (0.3, 0.7)


def proposer_loss(outputs: Tensor, people: Tensor, ignored: Tensor) -> Tensor:
    """Quality focal loss (Li et al. 2020) and generalised overlap loss, on task-aligned cells (Feng et al. 2021).

    outputs: (batch, rows, columns, 5).
    people: (n, 5) the crop's number and a box.
    ignored: (batch, rows, columns) cells that are not to be taught as background.
    """
    _, rows, columns, _ = outputs.shape
    ranges = [torch.arange(count, device=outputs.device) for count in (columns, rows)]
    cells = torch.stack(torch.meshgrid(*ranges, indexing="xy"), dim=-1).reshape(-1, 2).float()
    outputs = outputs.flatten(1, 2)
    person, cell, quality = _assign(outputs.detach(), cells, people)
    crop, logits = people[person, 0].long(), outputs[..., 4]

    wanted = torch.zeros_like(logits).index_put((crop, cell), quality)
    counted = ~ignored.flatten(1) | (wanted > 0)
    focus = (logits.sigmoid() - wanted).square() * counted
    score_loss = (binary_cross_entropy_with_logits(logits, wanted, reduction="none") * focus).sum()
    overlap, slack = _overlap(*decode(cells[cell], outputs[crop, cell, :4]), people[person, 1:])
    box_loss = ((1 - overlap + slack) * quality).sum()
    return (score_loss + BOX_WEIGHT * box_loss) / quality.sum().clamp(min=len(outputs))


def verifier_loss(outputs: Tensor, people: Tensor, present: Tensor) -> Tensor:
    """Cross-entropy on how well the corrected box fits, and generalised overlap loss.

    outputs: (crops, 1, 1, 5).
    people: (crops, 4) the person's box, in shares of the crop's side.
    present: (crops,) whether the crop is of a person. If not, the box means nothing.
    """
    outputs = outputs[:, 0, 0]
    overlap, slack = _overlap(*decode_in_crop(outputs[:, :4]), people)
    low, high = RISING_OVERLAPS
    wanted = ((overlap.detach() - low) / (high - low)).clamp(0, 1) * present
    box_loss = ((1 - overlap + slack) * present).mean()
    return binary_cross_entropy_with_logits(outputs[:, 4], wanted) + BOX_WEIGHT * box_loss


def _assign(outputs: Tensor, cells: Tensor, people: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Pairs of a person and a cell, and the score that the cell should give."""
    crop, xyxy = people[:, 0].long(), people[:, 1:]
    reach = ((xyxy[:, 2:] - xyxy[:, :2]) / 2).clamp(min=0.8 * STRIDE)
    offsets = ((cells + 0.5) * STRIDE - (xyxy[:, None, :2] + xyxy[:, None, 2:]) / 2) / reach[:, None]
    person, cell = (offsets.abs().amax(dim=2) < 1).nonzero(as_tuple=True)
    answers = outputs[crop[person], cell]
    overlap = _overlap(*decode(cells[cell], answers[:, :4]), xyxy[person])[0] + 0.01
    centrality = torch.exp(-offsets[person, cell].square().sum(dim=1))
    fit = answers[:, 4].sigmoid().sqrt() * overlap**4 * centrality

    def best_of(values: Tensor, groups: Tensor, count: int) -> Tensor:
        return values.new_zeros(count).scatter_reduce(0, groups, values, "amax")[groups]

    table = fit.new_zeros(len(people), len(cells)).index_put((person, cell), fit)
    chosen = fit >= table.topk(CELLS_PER_PERSON, dim=1).values[person, -1]
    # A cell that two people chose goes to the one whom it fits better.
    chosen &= overlap >= best_of(overlap * chosen, crop[person] * len(cells) + cell, outputs[..., 0].numel())
    person, cell, overlap, fit = person[chosen], cell[chosen], overlap[chosen], fit[chosen]
    share = (fit / best_of(fit, person, len(people)).clamp(min=1e-20)).sqrt()
    return person, cell, (share * best_of(overlap, person, len(people))).clamp(max=1)


def _overlap(centres: Tensor, sizes: Tensor, truth: Tensor) -> tuple[Tensor, Tensor]:
    """Intersection over union, and the share of the enclosing box that neither box covers."""
    low, high = centres - sizes / 2, centres + sizes / 2
    shared = (high.minimum(truth[:, 2:]) - low.maximum(truth[:, :2])).clamp(min=0).prod(dim=1)
    union = sizes.prod(dim=1) + (truth[:, 2:] - truth[:, :2]).prod(dim=1) - shared
    enclosing = (high.maximum(truth[:, 2:]) - low.minimum(truth[:, :2])).prod(dim=1)
    return shared / union, 1 - union / enclosing

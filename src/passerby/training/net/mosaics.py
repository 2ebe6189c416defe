"""What the networks learn from: mosaics of pictures at random scales and angles, as any camera might show them."""

import math
from collections import Counter

import numpy as np

from passerby import boxes
from passerby.training.corpus import Example
from passerby.training.net import figures
from passerby.training.net.cameras import as_cold_scene, as_paving, as_recorded, in_any_light, in_stripes
from passerby.training.net.canvas import BEYOND_THE_EDGE, Canvas, Tile, rotation, warped_sizes
from passerby.training.net.mistakes import BOX, EXAMPLE, NO_MISTAKES, SCALE, WEIGHT

MOST_ENLARGEMENT = 1.8
BACKGROUND_SHARE = 0.12
LARGE_SHARE = 0.25  # of subjects nearly fill their tile; few do otherwise, and the network doubts large people
PASTE_SHARE = 0.25
THERMAL_SHARE, STRIPES_SHARE, SQUARE_SHARE = 0.06, 0.015, 0.06
BENT_SHARE = 0.25  # of pasted people who stand alone
MOST_IN_A_SQUARE = 14
BUNDLE_SHARE = 0.15
# From above, people are short and point any way; so do those who lie, and those at the edge of a wide lens.
SQUASHED_SHARE, LEANING_SHARE, TURNED_SHARE = 0.15, 0.08, 0.16
NARROWEST_TILE = 24
MISTAKE_SHARE = 0.45
MISTAKE_CONTEXT = (56, 110)  # pixels beyond its box; with so little, a mosaic holds several
MOST_INTEREST = 5  # people; a crowd's labels are the least sure


class Mosaics:
    """smallest: the fewest pixels along the longer side of the person whom a tile is chosen for.
    variety: multiplies the shares of unusual poses and cameras.

    mistakes: rows from `find_mistakes`, whose places are shown more often.
    """

    def __init__(self, examples: list[Example], smallest: float, variety: float) -> None:
        self._variety = variety
        self._examples, self._smallest, self.mistakes = examples, smallest, NO_MISTAKES
        self._cutouts = [
            figures.cut_out(example.pixels, example.mask)
            for example in examples
            if example.mask is not None and example.mask.any()
        ]
        self._subjects = [np.cumsum(_interest(example.people)) for example in examples]
        # Small datasets count for more than their size.
        sizes = Counter(example.dataset for example in examples)
        interest = np.array([0.35 + math.sqrt(min(totals.max(initial=0), MOST_INTEREST)) for totals in self._subjects])
        self._weights = np.cumsum(interest * [sizes[example.dataset] ** -0.15 for example in examples])

    def make(self, width: int, height: int, random: np.random.Generator) -> Canvas:
        canvas = Canvas(np.full((height, width, 3), BEYOND_THE_EDGE, np.uint8))
        self._fill(canvas, np.array([0, 0]), np.array([width, height]), random)
        if self._cutouts and random.random() < SQUARE_SHARE:
            canvas = self._square(canvas.pixels, random)
        thermal = bool(self._cutouts) and random.random() < self._variety * THERMAL_SHARE
        if thermal:
            canvas.pixels = as_cold_scene(canvas.pixels, random)
        if striped := random.random() < self._variety * STRIPES_SHARE:
            canvas.pixels = in_stripes(canvas.pixels, random)
        if self._cutouts and (thermal or striped or random.random() < PASTE_SHARE):
            for _ in range(random.integers(1, 7 if thermal or striped else 4)):
                self._paste(canvas, random, warm=thermal)
        if self._cutouts and random.random() < BUNDLE_SHARE:
            self._drop_bundles(canvas, log_uniform(self._smallest, 0.4 * height, random), random)
        if not thermal:
            canvas.pixels = in_any_light(canvas.pixels, self._variety, random)
        canvas.ignore_invisible()
        canvas.pixels = as_recorded(canvas.pixels, self._variety, random)
        return canvas

    def _fill(self, canvas: Canvas, corner: np.ndarray, room: np.ndarray, random: np.random.Generator) -> None:
        """Cover as much of a rectangle as one tile reaches, and the rest with others."""
        if min(room) < NARROWEST_TILE:
            return
        tile = self._around_mistake(room, random) or self._anywhere(room, random)
        reduction = 1 / np.linalg.norm(tile.warp[1])
        canvas.place(tile, corner, smooth=reduction > random.uniform(1.8, 4))
        across, down = np.diag(tile.size)
        self._fill(canvas, corner + across, room - across, random)
        self._fill(canvas, corner + down, np.array([tile.size[0], room[1] - tile.size[1]]), random)

    def _anywhere(self, room: np.ndarray, random: np.random.Generator) -> Tile:
        """Mostly around a person, at any scale."""
        index = draw(self._weights, random)
        example, subjects = self._examples[index], self._subjects[index]
        size, pose = np.array(example.pixels.shape[1::-1]), _any_pose(self._variety, random)
        if not len(subjects) or random.random() < BACKGROUND_SHARE:
            scale = log_uniform(200, 700, random) / math.sqrt(size.prod())
            return _tile(example, np.tile(size * random.random(2), 2), scale * pose, room, random)
        subject = example.people[draw(subjects, random), None]
        extent = warped_sizes(boxes.sizes(subject), pose)[0]
        filling, least = 1.1 * (room / extent).min(), self._smallest / extent.max()
        least = max(least, 0.55 * filling * (random.random() < LARGE_SHARE))
        wanted = log_uniform(least, max(filling, least), random)
        # Much smaller than this, and a mosaic would be more seams than pictures.
        scale = max(min(wanted, MOST_ENLARGEMENT), 96 / math.sqrt(size.prod()) * random.uniform(1, 2))
        return _tile(example, np.tile(boxes.centres(subject)[0], 2), scale * pose, room, random)

    def _around_mistake(self, room: np.ndarray, random: np.random.Generator) -> Tile | None:
        """Sometimes; at about the scale of the mistake, if there is room for that."""
        if not len(self.mistakes) or random.random() > MISTAKE_SHARE:
            return None
        mistake = self.mistakes[draw(self.mistakes[:, WEIGHT], random)]
        warp = mistake[SCALE] * math.exp(random.normal(0, 0.12)) * _upright_pose(random)
        needed = np.abs(warp) @ boxes.sizes(mistake[None, BOX])[0]
        if (needed > 1.1 * room).any():
            return None
        wanted = needed + random.uniform(*MISTAKE_CONTEXT, 2)
        room = np.where(room - wanted < 2 * NARROWEST_TILE, room, wanted)
        return _tile(self._examples[int(mistake[EXAMPLE])], mistake[BOX], warp, room, random)

    def _paste(self, canvas: Canvas, random: np.random.Generator, *, warm: bool) -> None:
        """Add someone, mostly close beside an upright person, to make a crowd."""
        size, bent = np.array(canvas.pixels.shape[1::-1]), False
        upright = canvas.people[boxes.heights(canvas.people) > 1.8 * boxes.widths(canvas.people)]
        if len(upright) and random.random() < 0.6:
            left, top, right, bottom = upright[random.integers(len(upright))]
            length, pose = (bottom - top) * random.uniform(0.9, 1.25), _upright_pose(random)
            aside = random.choice((-1, 1)) * random.uniform(0.12, 0.4)
            centre = np.array([(left + right) / 2, bottom]) + length * np.array([aside, random.uniform(-0.5, -0.35)])
        else:
            bent, centre = random.random() < BENT_SHARE, size * random.random(2)
            length = log_uniform((1 + bent) * self._smallest, 0.7 * size[1], random)
            pose = _upright_pose(random) if bent else _any_pose(self._variety, random)
        figure, warp = self._someone(length, random, warm=warm, bent=bent)
        canvas.paste(figure, centre, pose @ warp)

    def _square(self, pixels: np.ndarray, random: np.random.Generator) -> Canvas:
        """Patterned ground seen from high above, with people of one size, often in the sun."""
        canvas, size = Canvas(as_paving(pixels, random)), np.array(pixels.shape[1::-1])
        length, foreshortening = log_uniform(1.3 * self._smallest, 0.5 * size[1], random), random.uniform(0.55, 1)
        sun = rotation(random.uniform(0, 360)) @ np.diag([1, random.uniform(0.5, 1.5)])
        darkness = max(0, random.uniform(-0.3, 0.7))
        count = random.integers(1, min(MOST_IN_A_SQUARE, 2 + size.prod() // length**2))
        self._drop_bundles(canvas, length, random)
        for centre in sorted(size * random.random((count, 2)), key=lambda centre: centre[1]):
            figure, warp = self._someone(length * random.uniform(0.85, 1.15), random)
            warp = _upright_pose(random) @ warp
            standing = rotation(random.normal(0, 7)) @ np.diag([1, foreshortening]) @ warp
            # The shadow's feet are where theirs are.
            canvas.shade(figure, centre + (standing - sun @ warp) @ (0, len(figure) / 2), sun @ warp, darkness)
            canvas.paste(figure, centre, standing)
        return canvas

    def _drop_bundles(self, canvas: Canvas, length: float, random: np.random.Generator) -> None:
        """Without these, whatever is pasted or lies on plain ground would pass for a person."""
        for _ in range(random.integers(1, 5)):
            bundle = figures.as_bundle(self._someone(3 * length, random)[0], random)
            sides = length * random.uniform(0.5, 1.1) * np.array([1, random.uniform(0.45, 1)])
            centre = canvas.pixels.shape[1::-1] * random.random(2)
            if not boxes.intersections(boxes.from_centres(centre[None], sides[[0, 0]][None]), canvas.people).any():
                warp = rotation(random.uniform(0, 360)) @ np.diag(sides / len(bundle))
                canvas.paste(bundle, centre, warp, person=False)

    def _someone(
        self, length: float, random: np.random.Generator, *, warm: bool = False, bent: bool = False
    ) -> tuple[np.ndarray, np.ndarray]:
        """A cut-out, and the warp that gives it this length."""
        # Twice the size at which it is shown is detail enough.
        figure = figures.reduced(self._cutouts[random.integers(len(self._cutouts))], 2 * length)
        if bent and figure.shape[0] > 2 * figure.shape[1]:
            figure = figures.bent_over(figure, random)
        stouter = np.diag([random.uniform(1, 1.25), 1])  # most cut-outs are of fashion models
        return figures.lit(figure, random, warm=warm), length / max(figure.shape) * stouter


def _upright_pose(random: np.random.Generator) -> np.ndarray:
    return np.diag([random.choice((-1, 1)) * math.exp(random.normal(0, 0.09)), 1])


def _any_pose(variety: float, random: np.random.Generator) -> np.ndarray:
    """(2, 2) a random mirroring, squashing and turn."""
    pose = _upright_pose(random)
    if random.random() < variety * SQUASHED_SHARE:
        pose[1, 1] = random.uniform(0.55, 0.9)
    chance = random.random() / variety
    if chance < TURNED_SHARE:
        degrees = random.uniform(0, 360) if random.random() < 0.5 else 90 * int(random.integers(1, 4))
        return np.asarray(rotation(degrees) @ pose)
    return np.asarray(rotation(random.normal(0, 18)) @ pose) if chance < TURNED_SHARE + LEANING_SHARE else pose


def _tile(example: Example, focus: np.ndarray, warp: np.ndarray, room: np.ndarray, random: np.random.Generator) -> Tile:
    """As much of the picture around the box `focus` as there is room for."""
    whole = np.array(example.pixels.shape[1::-1])
    size = np.minimum(room, warped_sizes(whole, warp)).astype(int).clip(1)
    extent = np.minimum(whole, warped_sizes(size, np.linalg.inv(warp)))
    slack = extent - (focus[2:] - focus[:2])
    corner = (focus[:2] - slack * random.uniform(0.15, 0.85, 2)).clip(0, whole - extent)
    return Tile(example, corner + extent / 2, warp, size)


def _interest(people: np.ndarray) -> np.ndarray:
    """Those with few pixels have little to teach, and cameras see more people who walk than photos do."""
    upright = boxes.heights(people) > 1.7 * boxes.widths(people)
    return np.asarray(np.where(upright, 1, 0.5) * np.minimum(boxes.longer_sides(people) / 45, 1) ** 2)


def draw(cumulative_weights: np.ndarray, random: np.random.Generator) -> int:
    return int(np.searchsorted(cumulative_weights, random.random() * cumulative_weights[-1]))


def log_uniform(low: float, high: float, random: np.random.Generator) -> float:
    return float(low * (high / low) ** random.random())

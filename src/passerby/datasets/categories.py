"""Which category of a detector's results is people."""

from passerby.datasets.dataset import Dataset
from passerby.datasets.labels import means_people
from passerby.datasets.names import plain, some
from passerby.errors import InputError
from passerby.outputs.formats.entries import Results

Category = int | str


def person_categories(results: Results, dataset: Dataset, wanted: Category | None) -> set[Category]:
    """The one `wanted`, or those that the results' own names or the dataset's classes give."""
    used = {category for entry in results.entries for category in entry.categories or ()}
    names = {category: results.class_names.get(category, str(category)) for category in sorted(used, key=str)}
    if not used:
        return set()
    if wanted is not None:
        chosen = {each for each, name in names.items() if plain(str(wanted)) in (str(each), plain(name))}
    elif results.class_names or not all(isinstance(category, int) for category in used):
        people = set(map(plain, dataset.people))
        names |= results.class_names
        chosen = {each for each, name in names.items() if means_people(name) or plain(name) in people}
    else:
        chosen = _by_numbering(used, results.first_categories, dataset)
    if not chosen:
        cause = "cannot tell which of its categories is people" if wanted is None else f"it has no category {wanted}"
        known = f"; the dataset's are {some(f'{key} {name}' for key, name in dataset.classes.items())}"
        raise InputError(
            f"{cause}. It has {some(names.values(), 10)}{known if dataset.classes else ''}. Name one with --category"
        )
    return chosen


def _by_numbering(used: set[Category], starts: tuple[int, ...], dataset: Dataset) -> set[Category]:
    """Empty where two readings differ. starts: the numbers from which the results may count the dataset's classes."""
    if dataset.is_coco and 1 in starts and used <= dataset.classes.keys():  # COCO's results share its labels' ids
        return used.intersection(dataset.person_categories)
    places = _places_of_classes(dataset)
    people = {place for place, name in places.items() if name in dataset.people}
    possible = [start for start in starts if used <= {place + start for place in places}]
    if possible and dataset.layout != "mot":
        readings = [reading for start in possible if (reading := used.intersection(place + start for place in people))]
        return readings[0] if readings and readings[0] == readings[-1] else set()
    if len(used) == 1 and (used <= {0, 1} or not dataset.classes):
        return used
    # A detector trained on COCO has people first. That is safe to assume where the dataset's would have too.
    first = 0 if 0 in used else starts[-1]
    people_come_first = 0 in people or "0" in dataset.people  # the latter in YOLO labels without names
    return used & {first} if people_come_first or not dataset.other_classes else set()


def _places_of_classes(dataset: Dataset) -> dict[int, str]:
    """The classes as a YOLO model that was trained on the dataset numbers them."""
    numbered = sorted((number, name) for number, name in dataset.classes.items() if isinstance(number, int))
    return dict(numbered) if dataset.layout == "yolo" else dict(enumerate(name for _, name in numbered))

"""The SHF paper's "classification results" may be its SVMs' margins or their signs. Train both; give a training set."""

from pathlib import Path

from common import arguments, print_rows

from passerby.methods import arrange
from passerby.training.cascades import shf_paper
from passerby.training.corpus import gather
from passerby.training.recipes import CASCADE_SIDE
from passerby.training.teacher import Teacher
from passerby.training.validation import validate

LABELS = Path(__file__).parents[1] / "labels/detr-resnet-50.jsonl"


def rows(dataset):
    corpus = gather([dataset], Teacher(LABELS), CASCADE_SIDE)
    for name, signs in (("Margins", False), ("Signs", True)):
        result = validate(arrange(shf_paper.train(corpus, seed=0, signs=signs)), corpus.validation)
        yield name, f"{result.miss_rate:.1%}", f"{result.ap50:.1%}"


if __name__ == "__main__":
    print_rows(["Reading", "Miss rate on held-out pictures", "AP50"], rows(arguments(__doc__).dataset))

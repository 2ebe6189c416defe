"""From the user's sources to their blurred copies."""

import os
from collections.abc import Generator, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

import numpy as np

from passerby.batch.plan import Task, input_files, plan
from passerby.blurring.finder import Finder
from passerby.blurring.pictures import blur_picture
from passerby.blurring.search import METHOD, THRESHOLD, Search
from passerby.blurring.smearing import smear
from passerby.blurring.threads import in_order
from passerby.errors import InputError, OutputError
from passerby.files import refuse_overwriting
from passerby.model_file import Model
from passerby.outputs.drawn_file import DRAWN_VIDEO_SUFFIXES
from passerby.outputs.ownership import Output, is_folder, whole_receipt
from passerby.outputs.tree import Leaf, places
from passerby.pipeline import Pipeline
from passerby.progress import inform, track
from passerby.sources.kinds import is_live
from passerby.sources.pictures import PICTURE_SUFFIXES, PictureLike, read_picture

PathLike = str | os.PathLike[str]


class Copy(NamedTuple):
    """A blurred copy.

    regions: for each page or frame, the (n, 4) left, top, right and bottom of what was hidden.
    """

    source: str
    path: Path
    regions: list[np.ndarray]


class Blurrer:
    """Hides whole people, or only their heads.

    method, min_height: as for `Detector`.
    threshold: boxes that score this much are hidden, and small or tracked ones that score less.
    """

    def __init__(
        self,
        method: str | Path | Model | Pipeline = METHOD,
        *,
        heads: bool = False,
        min_height: float | None = None,
        threshold: float = THRESHOLD,
    ) -> None:
        self._model_file = method if isinstance(method, str | Path) else None
        self._finder = Finder(Search(method, min_height, threshold), heads)

    def picture(self, picture: PictureLike) -> np.ndarray:
        """An upright RGB copy, with its people hidden."""
        pixels = read_picture(picture).copy()
        smear(pixels, self._finder.in_picture(pixels))
        return pixels

    def files(
        self,
        sources: PathLike | Sequence[PathLike],
        output: PathLike,
        *,
        fps: float | None = None,
        overwrite: bool = False,
    ) -> list[Copy]:
        """Blurs pictures, videos and folders into a file or a folder. If some fail, the error comes after the rest."""
        results = list(self.each_file(sources, output, fps=fps, overwrite=overwrite))
        if errors := [str(result) for result in results if isinstance(result, InputError)]:
            raise InputError("; ".join(errors))
        return [result for result in results if isinstance(result, Copy)]

    def each_file(
        self,
        sources: PathLike | Sequence[PathLike],
        output: PathLike,
        *,
        fps: float | None = None,
        overwrite: bool = False,
    ) -> Generator[Copy | InputError, None, None]:
        """As `files`, but gives each copy once it is whole, or why there is none."""
        names = [os.fspath(each) for each in ([sources] if isinstance(sources, str | os.PathLike) else sources)]
        for name in names:
            if is_live(name) or Path(name).is_fifo():
                raise InputError(f"{name}: blurring reads a video twice, so record or download it first")
        folder = is_folder(target := Path(output)) or os.fspath(output).endswith(("/", os.sep))
        tasks, listing = plan(names, target if folder and target.is_dir() else None, folders_are_clips=fps is not None)
        yield from listing.errors
        if not tasks:
            return
        paths = _paths(target, [task.leaf for task in tasks], folder)
        refuse_overwriting(paths, [self._model_file, *input_files([task.location for task in tasks])])
        with closing(Output(target, overwrite=overwrite, folder=folder)) as claimed:
            if claimed.is_stream:
                raise OutputError(f"{target}: a copy appears only once it is whole, so it must be a file")
            if not folder:
                claimed.check()
            files = {path: claimed.path / path.relative_to(target) for path in paths}
            wanted = [
                (task, path)
                for task, path in zip(tasks, paths, strict=True)
                if not folder or claimed.may_replace(files[path])
            ]
            if stills := [(task, path) for task, path in wanted if task.leaf.still]:
                yield from self._pictures(stills, claimed)
            for task, path in wanted:
                if not task.leaf.still:
                    yield self._video(task, path, claimed, fps)
        if listing.passed_over:
            inform(listing.account())

    def _pictures(self, wanted: list[tuple[Task, Path]], output: Output) -> Generator[Copy | InputError, None, None]:
        def attempt(job: tuple[Task, Path]) -> tuple[bytes, list[np.ndarray]] | InputError:
            try:
                return blur_picture(job[0].name, job[1].suffix, self._finder)
            except InputError as error:
                return error

        with closing(in_order(attempt, wanted)) as results:
            for (task, path), result in zip(wanted, track(results, "Blurring", len(wanted)), strict=True):
                if isinstance(result, InputError):
                    yield result
                else:
                    output.write(output.path / path.relative_to(output.name), result[0])
                    yield Copy(task.name, path, result[1])

    def _video(self, task: Task, path: Path, output: Output, fps: float | None) -> Copy | InputError:
        from passerby.blurring.video import blur_video

        draft, file = output.draft(), output.path / path.relative_to(output.name)
        try:
            regions = blur_video(task.name, draft, path, self._finder, fps)
            with output.becoming(whole_receipt(draft), file):
                file.parent.mkdir(parents=True, exist_ok=True)
                draft.replace(file)
        except OutputError:
            raise
        except InputError as error:
            return error
        finally:
            draft.unlink(missing_ok=True)
        return Copy(task.name, path, regions)


def _paths(output: Path, sources: Sequence[Leaf], folder: bool) -> list[Path]:
    """In a folder, a copy keeps its source's name if it can keep its format."""
    if folder:
        suffixes = [
            leaf.stem.suffix if _fits(leaf.stem, leaf) else ".png" if leaf.still else ".mp4" for leaf in sources
        ]
        return places(output, sources, suffixes)
    if sources[1:]:
        raise InputError(f"{output}: there are {len(sources)} sources, so the output must be a folder")
    if not _fits(output, sources[0]):
        kinds = "picture, such as a .jpg or .png" if sources[0].still else ".mp4, .mov or .mkv"
        raise InputError(f"{output}: blur {sources[0].name} into a {kinds}")
    return [output]


def _fits(path: Path, source: Leaf) -> bool:
    return path.suffix.lower() in (PICTURE_SUFFIXES if source.still else DRAWN_VIDEO_SUFFIXES)

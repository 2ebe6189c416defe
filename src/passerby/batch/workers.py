"""Tasks spread over processes or a Dask cluster, with their results in the tasks' own order."""

import itertools
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Executor, Future, ProcessPoolExecutor
from contextlib import closing, contextmanager
from dataclasses import replace

from passerby.batch.job import Job
from passerby.batch.plan import Task
from passerby.errors import InputError, blaming, import_extra
from passerby.outputs.results import Record
from passerby.sources.opening import public_name

PICTURES_PER_CHUNK = 32  # enough to outweigh sending the model along
CHUNKS_AHEAD_PER_WORKER = 4
LEAST_CLUSTER_WORKERS = 16  # a cluster may grow, so it is fed as if it had at least this many

Outcome = Iterable[Record | InputError]
"""A source's records, and then its error if it has one."""

_interrupted = threading.Event()


def attempt(job: Job, task: Task) -> Generator[Record | InputError, None, None]:
    try:
        yield from job.run(task)
    except InputError as error:
        yield InputError(str(error).replace(task.location, task.name, 1))


def outcomes(job: Job, tasks: Sequence[Task], jobs: int, cluster: str | None) -> Generator[Outcome, None, None]:
    """One for each task, in order. In this process they stream; from others they come a source at a time."""
    chunks = _chunks(tasks)
    jobs = min(jobs, len(chunks))
    if jobs < 2 and not cluster:
        yield from (attempt(job, task) for task in tasks)
        return
    job = replace(job, detector=job.detector.with_settings(threads=1))
    with _cluster(cluster) if cluster else _processes(jobs) as (executor, workers):
        submitted = (executor.submit(_run_chunk, job, chunk) for chunk in chunks)
        pending: deque[Future[list[Outcome]]] = deque(itertools.islice(submitted, CHUNKS_AHEAD_PER_WORKER * workers))
        while pending:
            with blaming("the workers failed; --resume goes on from here"):
                done = pending.popleft().result()
                pending.extend(itertools.islice(submitted, 1))
            yield from done


def _chunks(tasks: Sequence[Task]) -> list[list[Task]]:
    chunks: list[list[Task]] = []
    for task in tasks:
        if chunks and task.still and chunks[-1][-1].still and len(chunks[-1]) < PICTURES_PER_CHUNK:
            chunks[-1].append(task)
        else:
            chunks.append([task])
    return chunks


def _run_chunk(job: Job, tasks: list[Task]) -> list[Outcome]:
    done: list[list[Record | InputError]] = []
    for task in tasks:
        done.append([])
        with closing(attempt(job, task)) as items:
            for item in items:
                if _interrupted.is_set():
                    raise KeyboardInterrupt
                done[-1].append(item)
    return list(done)


@contextmanager
def _processes(count: int) -> Iterator[tuple[Executor, int]]:
    executor = ProcessPoolExecutor(count, initializer=_prepare_worker)
    try:
        yield executor, count
    finally:
        for child in multiprocessing.active_children():  # so that none finishes a long video for nobody
            if child.pid:
                os.kill(child.pid, signal.SIGINT)
        executor.shutdown(cancel_futures=True)


def _prepare_worker() -> None:
    def exit_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    # Stopping between frames leaves a drawn video whole.
    signal.signal(signal.SIGINT, lambda *_: _interrupted.set())
    threading.Thread(target=exit_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[tuple[Executor, int]]:
    distributed = import_extra("distributed", "cluster")
    with blaming("cannot reach the cluster " + public_name(address)):
        client = distributed.Client(address, timeout=10, set_as_default=False)
    with client:
        yield client.get_executor(pure=False), max(LEAST_CLUSTER_WORKERS, sum(client.nthreads().values()))

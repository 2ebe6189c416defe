"""Tasks spread over processes or a Dask cluster, with their results in the tasks' own order."""

import itertools
import json
import multiprocessing
import multiprocessing.connection
import os
import shutil
import signal
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, CancelledError, Executor, Future, ProcessPoolExecutor, wait
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import cv2

from passerby.batch.job import Result, Work
from passerby.batch.plan import Task
from passerby.errors import InputError, OutputError, blaming, import_extra
from passerby.files import write_all

CHUNKS_AHEAD_PER_WORKER = 4
LEAST_CLUSTER_WORKERS = 16  # a cluster may grow, so it is fed as if it had at least this many
POLL_SECONDS = 0.1


_stop_this_worker = threading.Event()


@dataclass(frozen=True)
class _Pool:
    """failures: what its futures raise when workers are lost.
    spools: a folder that the workers share with us, or None.
    halt: makes the workers stop between frames. Without it they are not waited for.
    """

    executor: Executor
    size: int
    failures: tuple[type[BaseException], ...]
    spools: Path | None = None
    halt: Callable[[], None] | None = None


class _Pending(NamedTuple):
    """spool: the file through which a video's records come while it is being done, so that none pile up in memory."""

    first: Task
    future: Future[list[Result]]
    spool: Path | None


def results_from_workers(
    job: Work,
    chunks: list[list[Task]],
    jobs: int,
    cluster: str | None,
    stop: threading.Event,
    starting: Callable[[Task], None],
) -> Iterator[Result]:
    with _cluster(cluster) if cluster else _processes(jobs) as pool:
        yield from _spread(pool, job.on_one_thread(), chunks, stop, starting)


def _spread(
    pool: _Pool, job: Work, chunks: list[list[Task]], stop: threading.Event, starting: Callable[[Task], None]
) -> Iterator[Result]:
    def submit(number: int, chunk: list[Task]) -> _Pending:
        spool = pool.spools / str(number) if pool.spools and not chunk[0].leaf.still else None
        if spool:
            spool.touch()
        for task in chunk:
            starting(task)
        return _Pending(chunk[0], pool.executor.submit(_work, job, chunk, spool), spool)

    unsent, lost = itertools.starmap(submit, enumerate(chunks)), None
    pending: deque[_Pending] = deque()
    while True:
        try:
            if not (stop.is_set() or lost):
                pending.extend(itertools.islice(unsent, CHUNKS_AHEAD_PER_WORKER * pool.size - len(pending)))
            if not pending:
                break
            yield from _collect(pending.popleft(), pool, lambda: stop.is_set() or bool(lost))  # noqa: B023
        except pool.failures as error:
            lost = error
    if lost and not stop.is_set():
        raise InputError(f"the workers failed ({str(lost) or type(lost).__name__}); --resume goes on from here")


def _collect(pending: _Pending, pool: _Pool, is_ending: Callable[[], bool]) -> Iterator[Result]:
    done, offset = False, 0
    while not done:
        if is_ending() and pool.halt:
            pool.halt()
        elif is_ending() and not pending.future.done():
            return
        done = bool(wait([pending.future], POLL_SECONDS).done)
        for line in _whole_lines(pending.spool, offset) if pending.spool else ():
            offset += len(line)
            yield pending.first.name, json.loads(line)
    if pending.spool:
        pending.spool.unlink()
    yield from pending.future.result()


def _whole_lines(path: Path, offset: int) -> Iterator[bytes]:
    with path.open("rb") as lines:
        lines.seek(offset)
        yield from itertools.takewhile(lambda line: line.endswith(b"\n"), lines)


def _work(job: Work, chunk: list[Task], spool: Path | None) -> list[Result]:
    """In a worker. Returns all that does not go into the spool."""
    cv2.setNumThreads(1)  # its spinning threads would take cores from the other workers
    returned: list[Result] = []
    with spool.open("ab", buffering=0) if spool else nullcontext() as lines:
        for task in itertools.takewhile(lambda _: not _stop_this_worker.is_set(), chunk):
            for item in job.attempt(task, _stop_this_worker):
                if lines and isinstance(item, dict):
                    with blaming(spool, raises=OutputError):
                        write_all(lines, json.dumps(item).encode() + b"\n")
                else:
                    returned.append((task.name, item))
    return returned


@contextmanager
def _processes(count: int) -> Iterator[_Pool]:
    halted, halting = multiprocessing.Pipe(duplex=False)  # unlike an Event, no killed worker can leave it locked

    def halt() -> None:
        if not halted.poll():
            halting.send(None)

    with halted, halting, tempfile.TemporaryDirectory(prefix="passerby-") as spools:
        executor = ProcessPoolExecutor(count, initializer=_prepare_worker, initargs=(halted, spools))
        try:
            yield _Pool(executor, count, (BrokenExecutor,), Path(spools), halt)
        finally:
            halt()
            executor.shutdown(cancel_futures=True)


def _prepare_worker(halted: "multiprocessing.connection.Connection", spools: str) -> None:
    def obey_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent
        multiprocessing.connection.wait([parent.sentinel, halted])
        _stop_this_worker.set()
        parent.join()
        shutil.rmtree(spools, ignore_errors=True)
        os._exit(1)

    # A terminal signals every process, and it is for the parent to say when to stop.
    for name in ("SIGINT", "SIGHUP", "SIGQUIT"):
        with suppress(AttributeError):
            signal.signal(getattr(signal, name), signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the pool ends its workers with this, if one has died
    threading.Thread(target=obey_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[_Pool]:
    distributed = import_extra("distributed", "cluster")
    with blaming(f"cannot reach the cluster {address}", ValueError):
        client = distributed.Client(address, timeout=10, set_as_default=False)
    with client:
        size = max(LEAST_CLUSTER_WORKERS, sum(client.nthreads().values()))
        lost = distributed.KilledWorker, distributed.comm.CommClosedError, distributed.client.ClosedClientError
        # A machine without passerby cannot unpickle the job, and says so with one of the last two.
        yield _Pool(client.get_executor(pure=False), size, (*lost, CancelledError, ImportError, RuntimeError))

"""Work on all cores, with the results in order and few of them waiting."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

from passerby.scene import available_cores

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8  # each holds a picture, and Python's own share of the work does not spread


def in_order(work: Callable[[Item], Result], items: Iterable[Item]) -> Generator[Result, None, None]:
    threads = min(available_cores(), MOST_THREADS)
    pool, under_way = ThreadPoolExecutor(threads, "passerby-blur"), deque[Future[Result]]()
    try:
        for item in items:
            under_way.append(pool.submit(work, item))
            if len(under_way) > threads:
                yield under_way.popleft().result()
        while under_way:
            yield under_way.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)

"""One pool of threads for all callers. numba's own `parallel=True` is not safe to call from two threads."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cache
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

THREADS = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(THREADS, thread_name_prefix="knn")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)  # a forked child inherits the pool but not its threads


def spread(work: Callable[[T], R], jobs: Sequence[T]) -> Iterator[R]:
    """`map(work, jobs)` on every core. Few jobs are queued at once, so callers take turns and can give up."""
    if len(jobs) == 1:
        yield work(jobs[0])
        return
    queued: deque[Future[R]] = deque()
    try:
        for job in jobs:
            queued.append(_pool().submit(work, job))
            if len(queued) > 2 * THREADS:
                yield queued.popleft().result()
        while queued:
            yield queued.popleft().result()
    finally:
        for future in queued:
            future.cancel()


def in_parts(work: Callable[[int, int], object], count: int, cost: int) -> None:
    """Call `work(start, stop)` over range(count): once if `cost` (in cells touched) is small, else once per core."""
    parts = max(1, min(count, THREADS, cost // 200_000))
    for _ in spread(lambda part: work(part * count // parts, (part + 1) * count // parts), range(parts)):
        pass

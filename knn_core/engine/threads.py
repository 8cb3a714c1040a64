"""One pool of threads for all callers. numba's own `parallel=True` is not safe to call from two threads."""

import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from threading import Lock
from typing import Any

from threadpoolctl import ThreadpoolController

THREADS = os.process_cpu_count() or 1


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(max(1, THREADS - 1), thread_name_prefix="knn")


@cache
def _blas_keeper() -> ThreadPoolExecutor:
    """threadpoolctl heeds only the thread that set a limit, and the last caller to leave may be another."""
    return ThreadPoolExecutor(1, thread_name_prefix="knn-blas")


for _threads in (_pool, _blas_keeper) if hasattr(os, "register_at_fork") else ():
    os.register_at_fork(after_in_child=_threads.cache_clear)  # a forked child inherits a pool but not its threads


def in_threads[T, R](
    work: Callable[[T], R], jobs: Sequence[T], report: Callable[[float], None] | None = None
) -> list[R]:
    """`map(work, jobs)` on every core. `report` gets the share done, and abandons the rest if it raises.

    The caller works too, and the pool only helps, so a small job never waits behind someone else's large one.
    """
    waiting, results = deque(enumerate(jobs)), {}

    def take_jobs(report: Callable[[float], None] | None = None) -> None:
        while True:
            try:
                number, job = waiting.popleft()
            except IndexError:
                return
            results[number] = work(job)
            if report:
                report(len(results) / len(jobs))

    helpers = [_pool().submit(take_jobs) for _ in range(min(THREADS, len(jobs)) - 1)]
    try:
        take_jobs(report)
    finally:
        waiting.clear()
        for helper in helpers:
            if not helper.cancel():
                helper.result()
    return [results[number] for number in range(len(jobs))]


_blas_lock, _blas_users = Lock(), 0
_blas_limit: Any = None


@contextmanager
def one_blas_thread() -> Iterator[None]:
    """A matrix product's rounding depends on how many threads share it. The last caller to leave lifts the limit."""
    global _blas_users, _blas_limit
    with _blas_lock:
        if not _blas_users:
            _blas_limit = _blas_keeper().submit(_blas().limit, limits=1).result()
        _blas_users += 1
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users -= 1
            if not _blas_users:
                _blas_keeper().submit(_blas_limit.restore_original_limits).result()


@cache
def _blas() -> Any:
    return ThreadpoolController().select(user_api="blas")


def in_parts[R](work: Callable[[int, int], R], count: int, cost: int) -> list[R]:
    """Call `work(start, stop)` over range(count): once if `cost` (in cells touched) is small, else once per core."""
    parts = max(1, min(count, THREADS, cost // 200_000))
    return in_threads(lambda part: work(part * count // parts, (part + 1) * count // parts), range(parts))

import time

import numpy as np


def best_time(job, budget=2.0, most=7):
    """The best of several runs, in seconds, and the job's answer. A slow job runs once or twice."""
    time.sleep(0.3)  # the previous library's threads spin for a while after its work ends
    times = []
    while len(times) < most and (sum(times) < budget or len(times) < 2) and sum(times) < 5 * budget:
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def in_turns(jobs, rounds=4):
    """Each job's best time. They take turns, so that a slow spell of the machine does not fall on one alone."""
    times = [[best_time(job, budget=0.3)[0] for job in jobs.values()] for _ in range(rounds)]
    return dict(zip(jobs, np.min(times, axis=0), strict=True))


def duration(seconds):
    return f"{seconds:.2f} s" if seconds >= 1 else f"{seconds * 1e3:.{int(seconds < 0.01)}f} ms"


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def header(*titles):
    row(*titles)
    print("|---" * len(titles) + "|")


def race_header():
    header("Job", "KNN Lab", "Peer", "Peer's time", "Ratio", "Goal")


def race(job, ours, peers, goal):
    """One line of a table: our time against the fastest of `peers`."""
    peer = min(peers, key=peers.get)
    ratio = peers[peer] / ours
    row(
        job,
        duration(ours),
        peer,
        duration(peers[peer]),
        f"{int(10 * ratio) / 10}x",
        f"{goal}x" + ("" if ratio >= goal else ", missed"),
    )


def clouds(rows, features, queries=0, classes=3, seed=0):
    """Training rows, labels and queries from overlapping Gaussian classes."""
    random = np.random.default_rng(seed)
    y = random.integers(classes, size=rows + queries)
    X = (
        random.normal(size=(rows + queries, features))
        + random.normal(size=(classes, features))[y] * 1.5 / features**0.5
    )
    return X[:rows].copy(), y[:rows], X[rows:].copy()

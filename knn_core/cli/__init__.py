"""The `knn-lab` command."""

import gc
import os


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, on cores that the search needs
    gc.disable()  # imports make no garbage, and looking for some takes a tenth of a short command's time
    from knn_core.cli.commands import run

    gc.freeze()
    gc.enable()
    run()

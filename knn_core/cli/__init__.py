"""The `knn-lab` command."""

import gc
import io
import os
import sys


def main() -> None:
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads spin, on cores that the search needs
    if isinstance(raw := getattr(sys.stdout, "buffer", None), io.RawIOBase):  # unbuffered, it may write only a part
        sys.stdout = io.TextIOWrapper(io.BufferedWriter(raw), sys.stdout.encoding, line_buffering=True)
    try:
        gc.disable()  # imports make no garbage, and looking for some takes a tenth of a short command's time
        from knn_core.cli.commands import run

        gc.freeze()
        gc.enable()
        run()
    except KeyboardInterrupt:
        sys.exit(130)

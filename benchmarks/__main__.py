"""`python -m benchmarks [PART ...]` prints the tables of the docs. Every job checks its answers."""

import os
import sys
from importlib import import_module

PARTS = ["search", "analysis", "commands", "accuracy", "numbers", "browser", "features", "cliffs", "classroom"]

# These pin OpenBLAS to an old kernel, which would slow the peers. They must go before NumPy loads.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

for part in sys.argv[1:] or PARTS:
    if part not in PARTS:
        sys.exit(f"Choose from {', '.join(PARTS)}.")
    print(f"\n## {part}\n")
    import_module(f"benchmarks.{part}").main()

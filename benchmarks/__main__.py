"""`python -m benchmarks [native] [PART ...]` prints the tables of the docs. Every job checks its answers."""

import os
import sys
from importlib import import_module

from llvmlite import binding

PARTS = ["search", "analysis", "commands", "accuracy", "numbers", "browser", "features", "cliffs", "large", "classroom"]

# These pin OpenBLAS to an old kernel, which would slow the peers. They must go before NumPy loads.
for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(name, None)

# Most laptops have AVX2 and no more, so we and the peers are held to that, unless `native` is asked for.
if "native" not in sys.argv and binding.get_host_cpu_features().get("avx512f"):
    os.environ.update(
        NUMBA_CPU_NAME="haswell",
        NUMBA_CPU_FEATURES="+avx,+avx2,+fma,+bmi,+bmi2,+f16c,+lzcnt,+popcnt",
        NPY_DISABLE_CPU_FEATURES="X86_V4 AVX512_ICL AVX512_SPR",
        OPENBLAS_CORETYPE="Haswell",
        MKL_ENABLE_INSTRUCTIONS="AVX2",
        FAISS_OPT_LEVEL="AVX2",
        FAISS_SIMD_LEVEL="AVX2",
    )

for part in [name for name in sys.argv[1:] if name != "native"] or PARTS:
    if part not in PARTS:
        sys.exit(f"Choose from {', '.join(PARTS)}.")
    print(f"\n## {part}\n")
    import_module(f"benchmarks.{part}").main()

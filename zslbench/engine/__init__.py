"""Plans a comparison and runs it on workers."""

# numpy, scipy and torch each bring a thread pool. By default OpenBLAS's idle threads spin for long enough to
# starve the next pool, which makes work that alternates between them several times slower.
BLAS_PATIENCE = {"OPENBLAS_THREAD_TIMEOUT": "12"}

# Imports make many objects and free few, so collecting after every 700 of them only slows the start.
GC_THRESHOLD = 20_000

"""Plans a comparison and runs it on workers."""

# numpy, scipy and torch each bring a thread pool, whose idle threads spin by default. That starves the other
# pools, and on a busy machine the very thread that they wait for, which makes a run several times slower.
PASSIVE_WAITING = {"OPENBLAS_THREAD_TIMEOUT": "12", "OMP_WAIT_POLICY": "PASSIVE"}

# Imports make many objects and free few, so collecting after every 700 of them only slows the start.
GC_THRESHOLD = 20_000

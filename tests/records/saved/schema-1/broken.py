from zslbench.api import Method, hookimpl


class Broken(Method):
    def fit(self, task, rng):
        raise ValueError("it never worked")


@hookimpl
def zslbench_methods():
    return {"broken": Broken}

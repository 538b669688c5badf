"""No worker is idle while runs are left."""

from types import SimpleNamespace

from zslbench.engine.scheduler import _Queue


def runs_of(**sizes):
    return [
        SimpleNamespace(name=f"{group}{index}", group=group, case="case", entry=SimpleNamespace(spaces=()))
        for group, size in sizes.items()
        for index in range(size)
    ]


def test_an_idle_worker_takes_the_far_end_of_a_group_under_way():
    queue = _Queue(runs_of(a=4, b=1))
    first, second = queue.runs_for_one_worker(), queue.runs_for_one_worker()
    taken = [next(worker).name for worker in (first, second, second, first, second)]
    assert taken == ["a0", "b0", "a3", "a1", "a2"]
    assert not list(first) and not list(second)


def test_an_empty_plan_gives_no_run():
    assert not list(_Queue([]).runs_for_one_worker())

"""The memory guard under a cgroup's limit, on made-up copies of the kernel's files."""

from types import SimpleNamespace

import pytest

from zslbench.api import InputError, limits

GIB = 2**30
V2 = {
    "memory.max": 4 * GIB,
    "memory.current": 3 * GIB,
    "memory.stat": f"anon {2 * GIB}\nactive_file {GIB // 2}\ninactive_file {GIB // 2}",
}
V1 = {
    "memory.limit_in_bytes": 4 * GIB,
    "memory.usage_in_bytes": 3 * GIB,
    "memory.stat": f"inactive_file 0\ntotal_inactive_file {GIB}",
}


@pytest.mark.parametrize(
    ("listing", "groups", "free"),
    [
        ("0::/", {"": V2}, 2),
        ("0::/job/step", {"job": V2, "job/step": V2 | {"memory.max": "max"}}, 2),
        ("0::/job/step", {"job": V2, "job/step": V2 | {"memory.max": 3 * GIB}}, 1),
        ("5:cpu,cpuacct:/docker/1\n4:memory:/docker/1\n0::/", {"memory": V1}, 2),
        ("4:memory:/slurm/job", {"memory/slurm/job": V1}, 2),
        ("4:memory:/", {"memory": {"memory.limit_in_bytes": 4 * GIB}}, 4),
        ("4:memory:/", {"memory": V1 | {"memory.limit_in_bytes": 2**63 - 4096}}, 64),
        ("0::/", {"": V2 | {"memory.max": 100 * GIB}}, 64),
        (None, {}, 64),
    ],
)
def test_the_tightest_limit_decides(tmp_path, monkeypatch, listing, groups, free):
    for group, files in groups.items():
        (tmp_path / group).mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            (tmp_path / group / name).write_text(f"{content}\n")
    if listing:
        (tmp_path / "listing").write_text(f"{listing}\n")
    monkeypatch.setattr(limits, "_OWN_CGROUPS", tmp_path / "listing")
    monkeypatch.setattr(limits, "_CGROUP_ROOT", tmp_path)
    monkeypatch.setattr("psutil.virtual_memory", lambda: SimpleNamespace(available=64 * GIB))
    limits.check_size("A table", free, 1, GIB)
    with pytest.raises(InputError, match=f"and {free}.0 GiB is free"):
        limits.check_size("A table", free + 1, 1, GIB)

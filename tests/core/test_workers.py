import pytest

from actline.core.workers import own_cores, run_jobs


@pytest.mark.parametrize(("sharing", "cores"), [(None, 2), ("threads", 1), ("processes", 1)])
def test_a_job_has_all_the_cores_only_when_it_is_alone(sharing, cores, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")
    assert dict(run_jobs(lambda _: own_cores(), {"a": 0, "b": 0}, "", sharing=sharing)) == {"a": cores, "b": cores}

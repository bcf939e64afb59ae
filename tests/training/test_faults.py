import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest

import actline
from actline.core.cache import cached
from actline.core.errors import ActlineError, Problems, require
from actline.core.progress import listening
from actline.core.workers import Workers, run_jobs
from actline.training import loop

SMALL = {"epochs": 6, "levels": 2, "width": 8, "stages": 1}


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


def interrupt(description, done, total):
    if description.startswith("Training") and done > 3.2:
        raise KeyboardInterrupt


@pytest.fixture
def data(make_data, tmp_path):
    return make_data(tmp_path / "data")


@pytest.mark.parametrize("model", ["default", "dtgrm"])
def test_a_resumed_run_gives_the_same_weights_bit_for_bit(model, data, tmp_path, monkeypatch, caplog):
    monkeypatch.setattr(loop, "CHECKPOINT_EVERY_S", 0)
    caplog.set_level("INFO", "actline")
    actline.train(data, tmp_path / "whole", model=model, **SMALL)
    with pytest.raises(KeyboardInterrupt), listening(interrupt):
        actline.train(data, tmp_path / "broken", model=model, **SMALL)
    with pytest.raises(ActlineError, match="--resume"):
        actline.load(tmp_path / "broken")
    with pytest.raises(ActlineError, match="different seed"):
        actline.train(data, tmp_path / "broken", model=model, resume=True, seed=1, **SMALL)
    for _ in range(2):
        actline.train(data, tmp_path / "broken", model=model, resume=True, **SMALL)
    assert "after epoch 3 of 6" in caplog.text and "already trained" in caplog.text
    assert weights(tmp_path / "broken") == weights(tmp_path / "whole")


def test_a_full_disk_leaves_the_old_model_whole(data, tmp_path, monkeypatch, run):
    actline.train(data, tmp_path / "model", **SMALL)
    before, write = weights(tmp_path / "model"), Path.write_bytes

    def fill(path, content):
        write(path, content[:100])
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(Path, "write_bytes", fill)
    status, _, message = run("train", data, "--out", tmp_path / "model", "--epochs", 1, "--overwrite")
    assert status == 1 and "No space left" in message and "checkpoints" in message
    assert weights(tmp_path / "model") == before and actline.load(tmp_path / "model").settings.epochs == 6
    assert not list((tmp_path / "model").rglob(".partial*"))


def test_a_process_killed_while_writing_leaves_no_cache_entry():
    make = "lambda p: (p.write_text('half'), os._exit(9))"
    code = f"import os; from actline.core.cache import cached; cached('t', 'kill', '', {make})"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 9
    assert cached("t", "kill", "", lambda path: path.write_text("whole")).read_text() == "whole"


def test_two_runs_share_one_cache():
    make = "lambda p: (print('made'), time.sleep(0.5), p.write_text('x'))"
    code = f"import time; from actline.core.cache import cached; print(cached('t', 'shared', '', {make}).read_text())"
    runs = [subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE, text=True) for _ in range(2)]
    assert sorted(run.communicate()[0] for run in runs) == ["made\nx\n", "x\n"]


def test_two_processes_give_the_weights_of_one(data, tmp_path):
    flags = ["train", data, "--model", "dtgrm", "--device", "cpu", *(f"--{k}={v}" for k, v in SMALL.items()), "--out"]
    torchrun = ["torch.distributed.run", "--nproc-per-node=2", "--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0"]
    commands = [
        [*torchrun, "--local-addr=127.0.0.1", "-m", "actline", *flags, tmp_path / "two"],
        ["actline", *flags, tmp_path / "one", "--batches-per-step=2"],
    ]
    for command in commands:
        subprocess.run([sys.executable, "-m", *command], check=True)
    assert weights(tmp_path / "two") == weights(tmp_path / "one")


def test_shards_cover_every_video_once(video_data, tmp_path):
    shares = [list(actline.extract(video_data, tmp_path, shard=f"{i}/2")) for i in range(2)]
    assert shares == [["a", "c"], ["b"]]
    with pytest.raises(ActlineError, match="from 0 to N - 1"):
        actline.extract(video_data, tmp_path, shard="2/2")


def test_a_missing_extra_gives_its_install_command():
    with pytest.raises(ActlineError, match=r'pip install "\.\[export\]"'):
        require("no_such_package", "export")


@pytest.fixture(scope="module")
def cluster():
    import ray

    ray.init(
        "local",
        num_cpus=2,
        num_gpus=0,
        include_dashboard=False,
        object_store_memory=10**8,
        _node_ip_address="127.0.0.1",
    )
    yield
    ray.shutdown()


@pytest.mark.usefixtures("cluster")
class TestRay:
    def test_results_equal_those_of_one_process(self, video_data, video_model, tmp_path, monkeypatch):
        outputs = []
        for name, workers in (("cluster", {"ray": "auto"}), ("alone", {})):
            actline.extract(video_data, tmp_path / name, rate=7, **workers)
            actline.predict(video_model, video_data, tmp_path / name, **workers)
            folds = actline.crossval(video_data, group="person", precision="float32", **SMALL, **workers)
            outputs.append(({p.name: p.read_bytes() for p in (tmp_path / name).iterdir()}, folds.mean))
            monkeypatch.setenv("ACTLINE_CACHE", str(tmp_path / "fresh"))
        assert outputs[0] == outputs[1] and len(outputs[0][0]) == 9

    def test_a_killed_workers_job_is_done_again(self, tmp_path):
        def work(number):
            if number == 2 and not (tmp_path / "died").exists():
                (tmp_path / "died").touch()
                os._exit(1)
            if number == 3:
                raise Problems(["three is bad"])
            return number * 10

        done = {}
        with pytest.raises(Problems, match="three is bad"):
            done.update(run_jobs(work, {str(n): n for n in range(5)}, "", Workers(ray="auto")))
        assert done == {"0": 0, "1": 10, "2": 20, "4": 40} and (tmp_path / "died").exists()

    @pytest.mark.parametrize("asked", [{"gpus_per_job": 0.5}, {"cpus_per_job": 64}])
    def test_a_job_that_no_node_can_run_is_refused(self, asked, video_data, tmp_path):
        with pytest.raises(ActlineError, match="nodes have 2 cores and 0 GPUs"):
            actline.extract(video_data, tmp_path, ray="auto", **asked)

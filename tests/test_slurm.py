"""The literal `snakemake --profile slurm`, on a real one-node cluster whose GPUs are dummies."""

import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
import yaml

from workflow import MOONS, TINY, Project, merged

pytestmark = pytest.mark.slurm
SITE = {"partition": "cpu", "gpu_partition": "gpu", "status_seconds": 2}
ONE_RUN = {
    "seeds": 1,
    "checkpoint_seconds": 0.5,
    "datasets": {"moons": {"training": {"epochs": 2500}}},
    "presets": {
        "tiny": {"tables": {"one": {"caption": "", "select": [MOONS | {"methods": ["sat"]}]}}}
    },
}


def study(folder, cluster, settings, site=SITE):
    """A project whose settings lie in its own presets.yaml, so the command needs no options."""
    project = Project(folder, settings)
    presets = yaml.safe_load((folder / "presets.yaml").read_text())
    (folder / "presets.yaml").write_text(yaml.safe_dump(merged(presets, settings), sort_keys=False))
    (folder / "site.yaml").write_text(yaml.safe_dump(site))
    project.environment["SLURM_CONF"] = str(cluster / "slurm.conf")
    project.environment["PATH"] = f"{cluster / 'bin'}:{project.environment['PATH']}"
    return project


def wait_for(condition):
    deadline = time.monotonic() + 400
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return found


@contextmanager
def training(project, *options):
    """A Snakemake of its own session, once its run has left a checkpoint after the warm-up."""
    with (project.folder / "output.txt").open("w") as output:
        process = subprocess.Popen(
            ["snakemake", "one", *options],
            cwd=project.folder,
            env=project.environment,
            stdout=output,
            stderr=output,
            start_new_session=True,
        )
    try:
        wait_for(lambda: process.poll() is not None or "epoch 1400 " in train_log(project))
        assert process.poll() is None, (project.folder / "output.txt").read_text()[-4000:]
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def train_log(project):
    return "".join(log.read_text() for log in project.folder.glob("logs/train/*.log"))


def final_weights(project):
    (path,) = project.folder.glob("runs/train/*/weights.safetensors")
    return path.read_bytes()


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("whole"), TINY, ONE_RUN)
    project.run("one")
    return final_weights(project)


def test_a_study_gives_the_same_tables_as_a_local_run(cluster, tmp_path):
    on_gpu = {"datasets": {"moons": {"device": None}, "moons_033": TINY["datasets"]["moons"]}}
    tables = {
        "table1": {
            "select": [MOONS | {"methods": ["temp", "de"]}, MOONS | {"datasets": ["moons_033"]}]
        }
    }
    settings = merged(TINY, on_gpu, {"presets": {"tiny": {"device": "cuda", "tables": tables}}})
    del settings["datasets"]["moons_033"]["options"]
    local, remote = (
        Project(tmp_path / "local", settings),
        study(tmp_path / "remote", cluster, settings),
    )
    local.run(device="cpu")
    # No card stands behind the dummy GPUs, so this copy computes on the CPU once it is given one.
    remote.edit(
        "src/selgap/runtime/devices.py",
        '    if name == "cuda":\n',
        '    if name == "cuda" and "CUDA_VISIBLE_DEVICES" in __import__("os").environ:\n'
        '        return torch.device("cpu")\n'
        '    if name == "cuda":\n',
    )
    remote.call("snakemake", "--profile", "slurm")
    for name in ("table1", "claims", "results"):
        assert remote.table("tiny", name) == local.table("tiny", name)

    jobs = remote.call("scontrol", "--oneliner", "show", "jobs").splitlines()
    jobs = [job for job in jobs if f"WorkDir={remote.folder} " in job]
    on_gpus = [job for job in jobs if "Partition=gpu" in job]
    assert [job for job in jobs if re.search("TresPer(Job|Node)=gres.gpu", job)] == on_gpus
    rules = sorted(re.search(r"Comment=rule_(\w+?)_wildcards_moons-", job)[1] for job in on_gpus)
    assert rules == ["predict"] * 2 + ["train"] * 2
    assert len(jobs) - len(on_gpus) == 2  # two datasets in one group, and four tiny jobs in another
    assert "Nothing to be done" in remote.call("snakemake", "--profile", "slurm")


def test_a_cancelled_job_is_retried_and_resumes(cluster, tmp_path, uninterrupted):
    settings = merged(TINY, ONE_RUN, {"checkpoint_seconds": 999})  # so only SIGTERM saves
    project = study(tmp_path, cluster, settings, {"status_seconds": 2})
    with training(project, "--profile", "slurm") as process:
        (job,) = project.call("squeue", "--noheader", "--states=R", "--format=%i").split()
        project.call("scancel", job)
        assert process.wait(600) == 0, (tmp_path / "output.txt").read_text()[-4000:]
    assert "Resuming at step" in train_log(project)
    assert final_weights(project) == uninterrupted
    asked = [
        (
            int(re.search(r"TimeLimit=(\S+)", job)[1].replace(":", "")),
            re.search(r"mem=(\S+?),", job)[1],
        )
        for job in project.call("scontrol", "--oneliner", "show", "jobs").splitlines()
        if f"WorkDir={tmp_path} " in job and "rule_train" in job
    ]
    assert [memory for _, memory in asked] == ["4000M", "6000M"]
    assert asked[1][0] > asked[0][0]


def test_a_job_that_outlives_snakemake_is_not_trained_twice(cluster, tmp_path, uninterrupted):
    project = study(tmp_path, cluster, merged(TINY, ONE_RUN))
    # Each training step leaves a mark, whichever process takes it.
    step = '                progress["step"] += 1\n'
    project.edit(
        "src/selgap/vision/training.py",
        step,
        step + '                print(end=".", file=open("steps", "a"))\n',
    )
    with training(project, "--profile", "slurm"):
        pass  # leaving kills Snakemake, and not its cluster job
    project.call("snakemake", "--unlock")
    project.call("snakemake", "one", "--profile", "slurm")
    assert final_weights(project) == uninterrupted
    assert len((tmp_path / "steps").read_text()) == 2500 * 3


@pytest.mark.parametrize("checkpoint", ["whole", "half-written"])
def test_training_resumes_after_kill_9(cluster, tmp_path, uninterrupted, checkpoint):
    project = study(tmp_path, cluster, merged(TINY, ONE_RUN))
    with training(project, "--cores", "1"):
        pass  # leaving sends SIGKILL to Snakemake and its job
    (saved,) = tmp_path.glob("runs/train/*/checkpoint.pt")
    half = saved.read_bytes()[: saved.stat().st_size // 2]
    saved.with_name(".partial-0-checkpoint.pt").write_bytes(half)
    if checkpoint == "half-written":
        saved.write_bytes(half)
    assert "was killed" in project.call("selgap", "status")
    project.call("snakemake", "--unlock")
    project.call("snakemake", "one", "--cores", "1")
    assert ("Resuming at step" if checkpoint == "whole" else "Starting over") in train_log(project)
    assert final_weights(project) == uninterrupted
    assert not list(tmp_path.glob("runs/train/*/.partial*"))

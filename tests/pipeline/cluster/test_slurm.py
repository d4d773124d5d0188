"""The literal `snakemake --profile slurm`, on a real one-node cluster whose GPUs are dummies."""

import json
import os
import re
import signal
import subprocess
import time
from contextlib import contextmanager

import pytest
import yaml

import miniatures as mini
import tiny_language as tiny
from workflow import MOONS, TINY, Project, merged

pytestmark = pytest.mark.slurm
SITE = {"partition": "cpu", "gpu_partition": "gpu", "status_seconds": 2}
PATIENCE = "timeout", "--signal=KILL", "120"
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
    while not (outcome := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.1)
    return outcome


@contextmanager
def training(project, *options, until=None):
    """A Snakemake of its own session, by default once its run is past the warm-up."""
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
        until = until or (lambda: "epoch 1400 " in train_log(project))
        wait_for(lambda: process.poll() is not None or until())
        assert process.poll() is None
        yield process
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print((project.folder / "output.txt").read_text()[-4000:])  # shown if the test fails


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
    settings["datasets"]["moons"]["approximate_rows"] = 10**9  # so that it would ask for a day
    site = SITE | {"gres": "gpu:dummy-card:1", "qos": "normal", "sbatch_arguments": ["--nice=7"]}
    local, remote = (
        Project(tmp_path / "local", settings),
        study(tmp_path / "remote", cluster, settings, site),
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
    assert [
        job for job in jobs if re.search("TresPer(Job|Node)=gres.gpu:dummy-card", job)
    ] == on_gpus
    rules = sorted(re.search(r"Comment=rule_([a-z]+)_moons-", job)[1] for job in on_gpus)
    assert rules == ["predict"] * 2 + ["train"] * 2
    assert all("TimeLimit=04:00:00" in job for job in on_gpus)
    assert all(re.search(r"Nice=7 Account=\w+ QOS=normal", job) for job in jobs)
    assert len(jobs) - len(on_gpus) == 4  # two datasets, the tiny runs, and all measurements
    assert "Nothing to be done" in remote.call("snakemake", "--profile", "slurm")


def mark_steps(project):
    """Each training step leaves a mark, whichever process takes it, and dawdles if told to."""
    step = '                progress["step"] += 1\n'
    mark = 'print(end=".", file=open("steps", "a")); time.sleep(0.2 * Path("slow").exists())'
    project.edit("src/selgap/vision/training.py", step, f"{step}                {mark}\n")
    (steps := project.folder / "steps").touch()
    return lambda: steps.stat().st_size


def submitted(project):
    """The final state of each job of this study, or its present one."""
    rows = project.call("sacct", "-nXP", "--format=JobID,State,WorkDir").splitlines()
    return {
        row.split("|")[0]: row.split("|")[1] for row in rows if row.endswith(str(project.folder))
    }


def test_a_training_goes_on_after_every_kind_of_stop(cluster, tmp_path, uninterrupted):
    settings = merged(TINY, ONE_RUN, {"checkpoint_seconds": 999})  # so only SIGTERM saves
    project = study(tmp_path, cluster, settings, {"status_seconds": 2})
    steps = mark_steps(project)
    (tmp_path / "slow").touch()
    stops = [
        "scancel {}",
        "sbatch --partition=urgent --cpus-per-task=4 --chdir=/tmp --output=/dev/null --wrap=true",
        "scontrol update JobId={} EndTime=now+1",
        "scontrol requeue {}",
    ]
    with training(project, "--profile", "slurm", "--retries", "0", until=steps) as process:
        for stop in stops:
            (job,) = project.call("squeue", "--noheader", "--states=R", "--format=%i").split()
            project.call(*stop.format(job).split())
            wait_for(lambda: "STOPPED" in train_log(project))
            if "requeue" in stop:  # which SLURM would hold back for two minutes
                wait_for(lambda: project.call("squeue", "--noheader", "--states=PD"))
                project.call("scontrol", "update", f"JobId={job}", "StartTime=now")
            marks = steps()
            wait_for(lambda marks=marks: process.poll() is not None or steps() > marks)
        (tmp_path / "slow").unlink()
        assert process.wait(600) == 0
    assert final_weights(project) == uninterrupted
    assert steps() == 2500 * 3
    states = [state.split()[0] for state in submitted(project).values()]
    assert states[1:5] == ["CANCELLED", "PREEMPTED", "TIMEOUT", "COMPLETED"]
    assert (tmp_path / "output.txt").read_text().count("goes on from its checkpoint") == 3


def test_a_job_that_is_cancelled_without_progress_uses_up_its_retries(cluster, tmp_path):
    site = {"status_seconds": 1, "sbatch_arguments": ["--begin=now+1hour"]}
    project = study(tmp_path, cluster, merged(TINY, ONE_RUN), site)

    def pending():
        return project.call("squeue", "--noheader", "--states=PD", "--format=%i|%m").split()

    memory = []
    with training(project, "--profile", "slurm", "--retries", "1", until=pending) as process:
        for _ in range(2):
            ((job, asked),) = (line.split("|") for line in wait_for(pending))
            project.call("scancel", job)
            memory.append(asked)
        assert process.wait(200) == 1
    assert (memory, pending()) == (["2000M", "3000M"], [])


def test_a_job_that_can_never_start_is_an_error_with_slurm_s_reason(cluster, tmp_path):
    project = study(tmp_path, cluster, merged(TINY, ONE_RUN))
    command = "snakemake", "one", "--profile", "slurm", "--set-resources", "prepare:cpus_per_task=9"
    assert "can never start, for the reason PartitionConfig" in project.call(*command, fails=True)
    assert not project.call("squeue", "--noheader")
    assert len(wait_for(lambda: submitted(project))) == 1
    (tmp_path / "site.yaml").write_text("partition: gpus")
    assert "choose from: cpu, gpu, urgent" in project.call(*command, fails=True)


def test_the_queue_is_watched_after_a_slow_start(cluster, tmp_path):
    """On a busy login node, Snakemake asks for the jobs' states before the executor is set up."""
    project = study(tmp_path, cluster, merged(TINY, ONE_RUN))
    start = "test_mode: bool = False) -> None:\n"
    pause = '        __import__("time").sleep(2)\n'
    project.edit("src/selgap/pipeline/execution/executor.py", start, start + pause)
    options = "--profile", "slurm", "--set-resources", "prepare:cpus_per_task=9"
    assert "can never start" in project.call(*PATIENCE, "snakemake", "one", *options, fails=True)


def test_a_submission_that_goes_wrong_ends_the_workflow(cluster, tmp_path):
    project = study(tmp_path, cluster, merged(TINY, ONE_RUN))
    (tmp_path / "sbatch").write_text("#!/bin/sh\necho 'submission failed: over quota' >&2\n")
    (tmp_path / "sbatch").chmod(0o755)
    project.environment["PATH"] = f"{tmp_path}:{project.environment['PATH']}"
    output = project.call(*PATIENCE, "snakemake", "one", "--profile", "slurm", fails=True)
    assert re.search("selgap: .*over quota", output)


def test_a_site_that_prints_more_than_it_is_asked(cluster, tmp_path):
    """Snakemake itself runs within a job here, where the plugin drops SLURM_CONF."""
    project = study(tmp_path, cluster, merged(TINY, {"seeds": 1}), SITE | {"max_minutes": 999})
    (tools := tmp_path / "bin").mkdir()
    before = {
        "sinfo": "echo 'CLUSTER: lab'",
        "squeue": "echo 'CLUSTER: lab'",
        "sbatch": "echo 'You have used 12 of 500 hours. Questions? Call'; echo 4711",
    }
    for name, banner in before.items():
        (tools / name).write_text(f'#!/bin/sh\n{banner}\nexec /usr/bin/{name} "$@"\n')
        (tools / name).chmod(0o755)
    project.environment["PATH"] = f"{tools}:{project.environment['PATH']}"
    project.environment["SLURM_JOB_ID"] = "1"
    assert "Cannot submit" not in project.call("snakemake", "figure1", "--profile", "slurm")
    assert (tmp_path / "results/tiny/figures/figure1.png").exists()
    assert len(submitted(project)) == 3  # the data, the run, and its measurement


def test_a_dry_run_shows_the_requests_that_would_be_made(cluster, tmp_path):
    huge = {"device": "cuda", "datasets": {"moons": {"device": None, "approximate_rows": 10**9}}}
    project = study(tmp_path, cluster, merged(TINY, ONE_RUN, huge))
    shown = project.call("snakemake", "one", "--profile", "slurm", "-n", "--quiet", "host")
    (asked,) = re.findall(r"(?s)rule train:.*?resources: ([^\n]*)", shown)
    assert {"runtime=240", "mem_mb=64000", "slurm_partition=gpu"} <= set(asked.split(", "))


def test_the_doctor_fails_where_a_job_cannot_start(cluster, tmp_path):
    """Even a study of tiny jobs gets a probe."""
    project = study(tmp_path, cluster, TINY)
    command = "selgap", "doctor", "--profile", "slurm", "--wait", "200"
    assert "A job starts" in project.call(*command)
    site = SITE | {"sbatch_arguments": ["--export=ALL,PYTHONHOME=/nowhere"]}
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(site))
    assert "ended without a result" in project.call(*command, fails=True)
    project.call("snakemake", "--profile", "slurm", "--retries", "0", fails=True)


def test_the_doctor_probes_each_kind_of_node(cluster, tmp_path):
    mini.cifar10(tmp_path / "cifar")
    tiny.arc(tmp_path / "arc")
    select = [
        {"datasets": ["cifar10", "cifar10_short"], "models": ["cnn"]},
        {"datasets": ["arc"], "models": ["gemma3_4b"], "methods": ["lora"]},
    ]
    settings = {
        "preset": "probed",
        "seeds": 1,
        "sources": {"small": {"path": "cifar"}, "exam": {"path": "arc"}},
        "datasets": {
            "cifar10": {"source": "small"},
            "cifar10_short": {"source": "small", "device": "cuda"},
        },
        "questions": {"arc": {"source": "exam"}},
        "language_models": {
            "gemma3_4b": {
                "weights": {"huggingface": None, "path": str(tiny.gemma(tmp_path / "lm"))}
            }
        },
        "presets": {
            "probed": {"description": "", "tables": {"t": {"caption": "", "select": select}}}
        },
    }
    project = study(tmp_path, cluster, settings)

    def checks():
        command = "selgap", "doctor", "--profile", "slurm", "--json", "--wait", "400"
        outcome = json.loads(project.call(*command, fails=True))["checks"]
        return {check["subject"]: check for check in outcome if check["subject"] != "disk"}

    outcome = checks()
    assert [name for name, check in outcome.items() if check["status"] != "ok"] == ["probe on gpu"]
    assert "finds a GPU" in outcome["probe on gpu"]["finding"]
    assert "allows 240 minutes, 4 CPUs" in outcome["partition for gpu"]["finding"]
    for name in ("cnn at 32 pixels", "gemma3_4b"):
        assert re.match(r"[1-9][\d,]* rows a second", outcome[f"probe on cpu: {name}"]["finding"])
    assert "estimated from probes" in project.call("selgap", "status")
    (tmp_path / "site.yaml").write_text(yaml.safe_dump(SITE | {"account": "other"}))
    assert "Invalid account" in checks()["account and limits for cpu"]["finding"]


def test_a_job_that_outlives_snakemake_is_not_trained_twice(cluster, tmp_path, uninterrupted):
    project = study(tmp_path, cluster, merged(TINY, ONE_RUN))
    steps = mark_steps(project)
    with training(project, "--profile", "slurm"):
        pass  # leaving kills Snakemake, and not its cluster job
    project.call("snakemake", "--unlock")
    project.call("snakemake", "one", "--profile", "slurm")
    assert final_weights(project) == uninterrupted
    assert steps() == 2500 * 3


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

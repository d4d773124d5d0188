import pytest

from selgap.errors import InputError
from selgap.pipeline.cluster.resources import gpu_class, request
from selgap.pipeline.cluster.site import Site
from selgap.pipeline.cluster.slurm import Limits
from selgap.pipeline.planning.plan import Plan

from workflow import config


@pytest.fixture(scope="module")
def paper():
    return Plan(config(), "paper")


def test_only_gpu_jobs_ask_for_a_gpu_and_requests_grow(paper):
    trainings = [job for job in paper.jobs.values() if job.stage == "train"]
    site = Site(partition="small", gpu_partition="cards", gres="gpu:a100:1", max_minutes=10**6)
    first, second = (
        {job.name: request(paper.config, site, job, attempt) for job in trainings}
        for attempt in (1, 2)
    )
    for name, asked in first.items():
        expected = ("small", None) if "moons" in name else ("cards", "gpu:a100:1")
        assert (asked.slurm_partition, asked.slurm_gres, asked.gpu) == (*expected, None)
        assert second[name].mem_mb > asked.mem_mb
        assert second[name].runtime > asked.runtime
    minutes = [
        first[f"cifar10_all-{model}-sat-seed0"].runtime for model in ("cnn", "resnet18", "wrn50")
    ]
    assert minutes == sorted(set(minutes))


def test_a_request_stays_within_its_partition(paper):
    limits = Limits("gpu", 240, 1, 13_000, True)
    job = next(job for job in paper.jobs.values() if job.name == "cifar10_all-wrn50-sat-seed0")
    asked = request(paper.config, Site(), job, 3, lambda _: limits)
    assert (asked.runtime, asked.threads, asked.mem_mb) == (240, 1, 13_000)


def test_each_job_gets_the_smallest_card_that_fits(paper):
    """In float32, Gemma 3 4B takes 16 GiB and its LoRA 24. The 12B takes 23 in bfloat16."""
    cards = {
        "large": {"memory_gb": 40, "partition": "big"},
        "old": {"memory_gb": 20, "bfloat16": False},
        "small": {"memory_gb": 11, "bfloat16": False, "gres": "gpu:2080-ti:1"},
    }
    site = Site(gpu_partition="gpu", qos="long", gpus=cards)
    jobs = {(j.hints.model, j.stage): j for j in paper.jobs.values() if j.device == "cuda"}
    placed = {key: gpu_class(paper.config, site, job) for key, job in jobs.items()}
    assert {key: name for key, (name, _) in placed.items() if name != "small"} == {
        ("gemma3_4b", "extract"): "old",
        ("gemma3_4b", "fine_tune"): "large",
        ("gemma3_12b", "extract"): "large",
        ("gemma3_4b_pt", "extract"): "large",  # with shots, and so with copies of their cache
        ("gemma3_12b_pt", "extract"): "large",
    }
    assert {(card.partition, card.qos) for _, card in placed.values()} == {
        ("gpu", "long"),
        ("big", "long"),
    }
    with pytest.raises(InputError, match=r"needs about 24 GB.*exclude=\[gemma3_4b\]"):
        gpu_class(paper.config, Site(gpus={"old": cards["old"]}), jobs["gemma3_4b", "fine_tune"])

"""`selgap doctor` and the price in `selgap status`, against a loopback server."""

import json
import re
import shutil

import pytest
import torch
import yaml

from selgap.cli import main
from selgap.runtime.driver import gpu_fault

import miniatures as mini
from workflow import ROOT

MODELS = {"datasets": ["cifar10"], "models": ["cnn", "dinov2"]}
STUDY = {
    "preset": "mine",
    "presets": {
        "mine": {"description": "", "tables": {"mine": {"caption": "", "select": [MODELS]}}}
    },
}


@pytest.fixture
def selgap(tmp_path, monkeypatch, capsys, server):
    """Runs the command in a new study, whose only hosts are the server."""
    (study := tmp_path / "study").mkdir()
    monkeypatch.chdir(study)
    monkeypatch.setenv("HF_ENDPOINT", server.url)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("SELGAP_DATA", "")
    origins = [{"downloads": {f"{server.url}/cifar.tar": None}}]
    (study / "config.yaml").write_text(
        yaml.safe_dump(STUDY | {"sources": {"cifar10": {"origins": origins}}})
    )

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["selgap", *arguments])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code or 0, capsys.readouterr().out

    return run


def checks(selgap, *arguments):
    status, printed = selgap("doctor", "--json", *arguments)
    by_subject = {check["subject"].split()[0]: check for check in json.loads(printed)["checks"]}
    failed = [check for check in by_subject.values() if check["status"] == "failed"]
    assert (status, json.loads(printed)["ok"]) == (int(bool(failed)), not failed)
    assert all(check["remedy"] for check in failed)
    return by_subject


def test_what_cannot_be_had_fails_with_its_remedy(selgap, server, monkeypatch):
    server.outages, server.outage_status = 9, 401
    by_subject = checks(selgap)
    assert "SELGAP_DATA=DIR" in by_subject["dataset"]["remedy"]
    assert "HF_TOKEN" in by_subject["weights"]["finding"]
    server.requests.clear()
    monkeypatch.setattr(shutil, "disk_usage", lambda _: shutil._ntuple_diskusage(0, 0, 10**6))
    monkeypatch.setattr(torch.cuda, "is_available", lambda: False)
    by_subject = checks(selgap, "--config", "offline=true", "device=cuda")
    assert {name: check["status"] for name, check in by_subject.items()} == dict.fromkeys(
        ("GPU", "dataset", "weights", "disk"), "failed"
    )
    assert not server.requests


def test_a_study_that_can_run_passes_and_downloads_nothing(selgap, server, tmp_path):
    revision = yaml.safe_load((ROOT / "config.yaml").read_text())["models"]["dinov2"]["weights"][
        "revision"
    ]
    for name in ("cifar.tar", f"facebook/dinov2-small/resolve/{revision}/config.json"):
        mini.put(server.folder / name, b"content")
    assert {check["status"] for check in checks(selgap).values()} == {"ok"}
    assert "0 of 3 checks failed" in selgap("doctor")[1]
    assert not (tmp_path / "study/runs/download").exists()


def test_the_price_leaves_out_no_job_and_follows_a_probe(selgap, tmp_path):
    """SimpleCNN's five trainings are 5 x 45,000 x 200 rows of 3 x 0.012 + 0.3 GFLOP.

    Its five predictions are 5 x 15,000 rows of 0.012 + 0.3.
    """

    def gpu_hours(printed):
        return float(re.search(r"([\d.]+) GPU hours", printed)[1])

    options, work = (
        ("status", "--config", "device=cuda", "exclude=[dinov2]"),
        4.5e7 * 0.336 + 7.5e4 * 0.312,
    )
    printed = selgap(*options)[1]
    assert gpu_hours(printed) == pytest.approx(work / 3000 / 3600, abs=0.1)
    to_do = sum(map(int, re.findall(r"^ \w+ +0 +0 +(\d+)", printed, re.M)))
    assert f"  {to_do} jobs and" in printed
    shutil.copytree(ROOT / "tests/formats/probe-1", tmp_path / "study/runs/probes")
    printed = selgap(*options)[1]
    assert gpu_hours(printed) == pytest.approx(work / 500 / 3600, abs=0.1)
    assert "10 jobs and 8.4 h are estimated from probes" in printed
    assert "0 unused runs" in selgap("clean")[1]


@pytest.mark.parametrize(
    ("driver", "capability", "cuda", "available", "said"),
    [
        ("550.54.15", "8.0", "13.0", False, r"driver is 550.*needs 580.*whl/cu126"),
        ("580.82.07", "7.0", "13.0", True, r"dropped cards.*whl/cu126"),
        ("470.57.02", "Field is not valid", "13.0", False, "525 or later"),
        ("580.82.07", "8.0", None, False, r"without CUDA.*torchvision$"),
        ("580.82.07", "8.0", "13.0", False, "CUDA_VISIBLE_DEVICES"),
        ("550.54.15", "7.0", "12.6", True, "^None$"),
    ],
)
def test_the_cause_of_a_missing_gpu(
    tmp_path, monkeypatch, driver, capability, cuda, available, said
):
    script = f'#!/bin/sh\ncase "$1" in *driver*) echo {driver};; *) echo {capability};; esac\n'
    (program := tmp_path / "nvidia-smi").write_text(script)
    program.chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(torch.version, "cuda", cuda)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: available)
    assert re.search(said, str(gpu_fault()))
    assert "device=cpu" not in str(gpu_fault())

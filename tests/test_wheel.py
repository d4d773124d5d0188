"""The wheel, in a new environment outside the clone."""

import os
import re
import subprocess
import sys
import sysconfig
import zipfile

import pytest
import yaml

from workflow import ROOT, TINY, merged

pytestmark = pytest.mark.wheel


def call(*command, cwd=None, status=0, **environment):
    inherited = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
    done = subprocess.run(
        command, cwd=cwd, env=inherited | environment, capture_output=True, text=True
    )
    assert done.returncode == status, (done.stdout + done.stderr)[-4000:]
    return done.stdout + done.stderr


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    return next(folder.glob("*.whl"))


def installed(folder, requirement, borrow=False):
    """With `borrow` it sees this environment's packages, which spares a second torch."""
    call(sys.executable, "-m", "venv", "--without-pip", folder)
    if borrow:
        (next(folder.glob("lib/*/site-packages")) / "outer.pth").write_text(
            sysconfig.get_path("purelib")
        )
    pip = (sys.executable, "-m", "pip", "--python", folder / "bin/python", "install")
    call(*pip, "--no-compile", "--constraint", ROOT / "constraints.txt", requirement)
    return folder / "bin"


def test_it_holds_the_workflow(wheel):
    expected = ["py.typed", "report/templates/audit.html", "workflow/profiles/slurm/config.yaml"]
    assert {f"selgap/{name}" for name in expected} < set(zipfile.ZipFile(wheel).namelist())


def test_the_base_install_runs_the_audit_page_and_names_the_missing_extra(wheel, tmp_path):
    scripts = installed(tmp_path / "env", wheel)
    assert "No module" in call(scripts / "python", "-c", "import torch", status=1)
    example = (ROOT / "docs/audit.md").read_text().partition("## Files")[0]
    path, printed = f"{scripts}:{os.environ['PATH']}", ""
    for language, code in re.findall(r"```(python|sh)\n(.*?)```", example, re.S):
        command = (scripts / "python", "-c") if language == "python" else ("bash", "-ec")
        printed += call(*command, code, cwd=tmp_path, PATH=path)
    assert re.search(r"Accepted [1-9][\d,]* of", printed)
    call(scripts / "selgap", "init", tmp_path / "study")
    assert "exists already" in call(scripts / "selgap", "init", tmp_path / "study", status=2)
    assert len((tmp_path / "study/config.yaml").read_text().splitlines()) < 40
    for command in ("run", "status"):
        assert "selgap[pipeline]" in call(
            scripts / "selgap", command, cwd=tmp_path / "study", status=2
        )


@pytest.mark.slurm
def test_init_and_run_locally_and_on_slurm(wheel, plain_cluster, tmp_path):
    selgap = installed(tmp_path / "env", f"{wheel}[pipeline]", borrow=True) / "selgap"
    assert "selgap init" in call(selgap, "run", cwd=tmp_path, status=2)
    slurm = {
        "SLURM_CONF": str(plain_cluster / "slurm.conf"),
        "PATH": f"{plain_cluster}/bin:{os.environ['PATH']}",
    }
    tables = []
    for name, options in (("local", ()), ("remote", ("--profile", "slurm"))):
        call(selgap, "init", study := tmp_path / name)
        (study / "presets.yaml").write_text(yaml.safe_dump(merged(TINY, {"seeds": 1})))
        (study / "site.yaml").write_text("status_seconds: 2")
        printed = call(selgap, "run", *options, cwd=study, **slurm)
        assert ("is the SLURM job" in printed) == bool(options)
        assert (study / "results/tiny/report.html").exists()
        tables.append((study / "results/tiny/tables/table1.csv").read_text())
    assert tables[0] == tables[1]
    assert "Nothing to be done" in call(selgap, "run", cwd=tmp_path / "local")

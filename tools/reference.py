"""Store a preset's trainings under results/reference/, as one small archive each.

An archive holds a run's logits, and the results that need more than those, such as its features
or human votes. A run that has an archive is left alone.
"""

import argparse
import subprocess
import sys
import zipfile
from functools import partial
from pathlib import Path

from rich.filesize import decimal
from rounding import fewest_exact, rounded_file

from selgap.cli.options import config_of
from selgap.files import atomic
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.results import read_split, split_names
from selgap.pipeline.store.exporting import Manifest, export
from selgap.pipeline.store.job import AnyJob
from selgap.pipeline.store.receipts import RECEIPT
from selgap.pipeline.store.work import Work

REFERENCE = Path("results/reference")
SETTINGS = REFERENCE / "bfloat16.yaml"


def worth_keeping(work: Work, run: AnyJob) -> list[AnyJob]:
    """The run's logits, and then its measurements that cannot be made again from them."""
    own = [
        job
        for job in work.jobs.values()
        if [source for source in work.behind([job]) if source.stage == "train"] == [run]
    ]
    plain = [
        job
        for job in own
        if job.stage == "predict" and not (job.settings.history or job.settings.training_rows)
    ]
    logits = min(plain, key=lambda job: job.hints.passes)
    stored = set(work.behind([logits]))

    def needs_more(job: AnyJob) -> bool:
        further = {source.stage for source in set(work.behind([job])) - stored}
        return "features" in job.hints.reads or bool(further & {"predict", "derive"})

    measurements = [job for job in own if job.stage in ("decompose", "witness")]
    return [logits, *filter(needs_more, measurements)]


def shrink(path: Path) -> None:
    """Pack an archive again with bzip2, which saves a fifth on the logits of a hundred classes."""
    with (
        atomic(path) as scratch,
        zipfile.ZipFile(path) as quick,
        zipfile.ZipFile(scratch, "w", zipfile.ZIP_BZIP2) as small,
    ):
        for name in quick.namelist():
            small.writestr(name, quick.read(name))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preset")
    parser.add_argument("runs", nargs="*", help="the runs to train and store; none lists them")
    parser.add_argument("--cores", default="1", help="a training uses them all")
    asked = parser.parse_args()
    plan = Plan(config_of([SETTINGS], None, asked.preset), asked.preset)
    folder = REFERENCE / asked.preset / "runs"
    missing = {
        job.name: job
        for job in plan.jobs.values()
        if job.stage == "train" and not (folder / f"{job.name}.zip").exists()
    }
    if unknown := set(asked.runs) - missing.keys():
        parser.error(f"{unknown.pop()} is stored already, or is no run of `{asked.preset}`.")
    if not asked.runs:
        print(*missing or ["Every run is stored."], sep="\n")
    for name in asked.runs:
        kept = worth_keeping(plan.work(), missing[name])
        command = [sys.executable, "-m", "snakemake", *(f"{job.folder}/{RECEIPT}" for job in kept)]
        settings = f"preset={asked.preset}", f"cpu_threads={asked.cores}", "offline=true"
        command += ["--cores", asked.cores, "--configfile", str(SETTINGS), "--config", *settings]
        subprocess.run(command, check=True)
        behind = Work({job.address: job for job in plan.work().behind(kept)}, [])
        folder.mkdir(parents=True, exist_ok=True)
        path = folder / f"{name}.zip"
        splits = {name: read_split(kept[0].folder, name) for name in split_names(kept[0].folder)}
        exact = fewest_exact(splits.get("validation"), splits["test"])
        manifest = Manifest(asked.preset, "predictions", f"--configfile {SETTINGS}", {}, {})
        export(behind, manifest, path, only=kept, lighten=partial(rounded_file, exact=exact))
        shrink(path)
        print(f"{path}: {decimal(path.stat().st_size)}, with {exact} exact logits in each row")


if __name__ == "__main__":
    main()

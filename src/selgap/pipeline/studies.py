"""A study's results and predictions by name, for pandas and notebooks."""

from collections.abc import Iterable, Iterator
from contextlib import chdir, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from selgap.errors import InputError
from selgap.files import Json
from selgap.pipeline.config.loading import read_config
from selgap.pipeline.outputs.tables import tidy
from selgap.pipeline.planning.outputs import Cell, Series
from selgap.pipeline.planning.plan import Plan
from selgap.pipeline.results import RESULT, Result, read_split
from selgap.pipeline.store.condition import inspect
from selgap.pipeline.store.job import AnyJob
from selgap.predictions import Predictions

if TYPE_CHECKING:
    import pandas as pd

Location = str | PathLike[str]
_COLUMNS = "dataset evaluate_on split model method seeds rows metric value"


def load_results(
    preset: str,
    *,
    folder: Location = ".",
    config: Json | None = None,
    configfile: Location | Iterable[Location] = (),
) -> "pd.DataFrame":
    """Load every finished measurement of a preset. It needs the extra ``pipeline``.

    Parameters
    ----------
    preset : str
        The name of the study's preset, such as ``"cpu"``.
    folder : str or path
        The folder of the study.
    config : dict, optional
        The overrides that the run was given with ``--config``.
    configfile : path or list of paths, optional
        The files that the run was given with ``--configfile``.

    Returns
    -------
    pandas.DataFrame
        A row for each run and metric, with the columns of the table ``results.csv``. `seeds` is
        text, such as "0", or "0 1 2" for an ensemble.

    Examples
    --------
    >>> import selgap
    >>> # In a study that has run `selgap run tiny --configfile overrides.yaml`:
    >>> results = selgap.load_results("tiny", configfile="overrides.yaml")
    >>> gaps = results.query("metric == 'eaurc' and model == 'mlp' and method == 'msp'")
    >>> sorted(set(gaps.seeds))
    ['0', '1']
    """
    import pandas as pd

    with _planned(preset, folder, config, configfile) as plan:
        records = tidy([_finished_part(series) for series in plan.series])
    if not records:
        raise InputError(
            f"No measurement of `{preset}` has finished in {Path(folder).resolve()}. Run or import "
            "it, or give the `config` and `configfile` that it was run with."
        )
    return pd.DataFrame(records, columns=_COLUMNS.split())


def load_predictions(
    preset: str,
    *,
    dataset: str,
    model: str,
    seed: int = 0,
    method: str = "msp",
    split: str = "test",
    evaluate_on: str | None = None,
    folder: Location = ".",
    config: Json | None = None,
    configfile: Location | Iterable[Location] = (),
) -> Predictions:
    """Load one run's predictions. It needs the extra ``pipeline``.

    Parameters
    ----------
    preset : str
        The name of the study's preset, such as ``"cpu"``.
    dataset, model : str
        Their names in the config.
    seed : int
        The run's seed. For an ensemble, give the seed of any member.
    method : str
        The predictions are those that this method ranks, so after its ensembling or calibration.
    split : str
        Which rows of the dataset to load.
    evaluate_on : str, optional
        The name of a shifted dataset.
    folder : str or path
        The folder of the study.
    config : dict, optional
        The overrides that the run was given with ``--config``.
    configfile : path or list of paths, optional
        The files that the run was given with ``--configfile``.

    Returns
    -------
    Predictions
        A record with `ids`, `labels`, `logits`, `correct` and `features`.

    Examples
    --------
    >>> import selgap
    >>> # In a study that has run `selgap run tiny --configfile overrides.yaml`:
    >>> run = {"dataset": "moons", "model": "mlp", "seed": 0}
    >>> selgap.load_predictions("tiny", **run, configfile="overrides.yaml").logits.shape
    (200, 2)
    """
    with _planned(preset, folder, config, configfile) as plan:
        wanted = {"dataset": dataset, "model": model, "method": method, "evaluate_on": evaluate_on}
        matching = plan.series
        for key, value in wanted.items():
            known = [getattr(series.cell, key) for series in matching]
            if value not in known and value is not None:
                choices = ", ".join(dict.fromkeys(filter(None, known))) or "none"
                raise InputError(f"`{preset}` has no such {key} `{value}`. It has: {choices}.")
            matching = [s for s in matching if value in (None, getattr(s.cell, key))]
        by_seed = {
            own: (seeds, result)
            for series in matching
            for seeds, result in zip(series.seeds, series.results, strict=True)
            for own in seeds
        }
        if seed not in by_seed:
            raise InputError(f"`{preset}` has no such seed {seed}. It has: {sorted(by_seed)}.")
        cell = Cell(dataset, model, method, split, evaluate_on)
        (seeds, result), measurements = by_seed[seed], plan.measurements
        if plan.config.methods[method].sweep:
            measurements = measurements.swept(method, _finished(plan.jobs[result]).chosen)
        planned = {*plan.jobs}
        job = measurements.predictions(cell, measurements.runs(cell, seeds))
        if (job.folder / RESULT).exists():
            raise InputError(f"`{method}` was not run. {Result.load(job.folder).not_run}")
        if not inspect(job.folder).is_whole:
            if job.address not in planned:
                raise InputError(f"`{preset}` does not measure `{split}`. Select it in `splits`.")
            raise InputError(
                f"The predictions {job.name} are not here. Import an archive of --level "
                f"predictions, or make them with `selgap run {job.address}/receipt.json`."
            )
        return read_split(job.folder, split)


@contextmanager
def _planned(
    preset: str, folder: Location, config: Json | None, configfile: Location | Iterable[Location]
) -> Iterator[Plan]:
    given = [configfile] if isinstance(configfile, str | PathLike) else configfile
    files = [Path(path).absolute() for path in given]
    if not Path(folder).is_dir():
        raise InputError(f"There is no folder {folder}. Give the folder of the study.")
    with chdir(folder):
        yield Plan(read_config(files, config or {}, {"preset": preset}), preset)


def _finished(job: AnyJob) -> Result:
    if not inspect(job.folder).is_whole:
        raise InputError(f"The sweep {job.name} has not chosen a value yet. Run the preset first.")
    return Result.load(job.folder)


def _finished_part(series: Series) -> Series:
    places = [at for at, folder in enumerate(series.results) if inspect(Path(folder)).is_whole]
    seeds, results = [series.seeds[at] for at in places], [series.results[at] for at in places]
    return replace(series, seeds=seeds, results=results)

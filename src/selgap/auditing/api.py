"""`selgap.audit`, on which the command is a thin layer."""

import html
import json
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from selgap.auditing import requirements, run
from selgap.auditing.decisions.promises import PromiseFlags
from selgap.auditing.display import terminal
from selgap.auditing.findings import Findings, Unlabelled
from selgap.auditing.policies.policy import Policy
from selgap.auditing.request import Request
from selgap.errors import InputError, naming_keywords
from selgap.files import Json, refuse_overwriting, to_json, write_text
from selgap.readers.columns.layout import Judge, layout_of, texts
from selgap.readers.formats.sheet import UnclearError
from selgap.readers.formats.sources import Source, path_of, several

if TYPE_CHECKING:
    from matplotlib.figure import Figure

Names = str | Sequence[str] | None
_AS_GIVEN = (
    *("labels", "votes", "reference", "costs", "ensemble"),
    *("per_group", "policy_score", "models", "images", "set_aside"),
)


@dataclass(frozen=True, repr=False)
class Audit:
    """What `selgap.audit` returns. Printing it gives the summary, and a notebook shows the page.

    Attributes
    ----------
    policy : Policy or None
        The certified policy, if a promise or a review cost was given.
    policies : list of Policy
        That one, and then one for each of the other models.
    """

    _findings: Findings | Unlabelled
    policies: list[Policy]
    _inputs: Sequence[Path]

    @property
    def policy(self) -> Policy | None:
        return next(iter(self.policies), None)

    @property
    def _written(self) -> list[Policy]:
        return [] if self.failed else self.policies

    @property
    def failed(self) -> list[str]:
        """The requirements of `require` that are not met, each with the value that was found."""
        checks = self._findings.requirements if isinstance(self._findings, Findings) else []
        return [check.text for check in checks if not check.met]

    def to_dict(self) -> Json:
        """Every finding, as ``selgap audit --json`` prints them."""
        return json.loads(to_json("audit", self._findings.to_dict()))

    def plot(self) -> "Figure":
        """The page's charts, as one matplotlib figure."""
        from selgap.auditing.display import page

        return page.together(self._findings)

    def save(self, folder: str | PathLike[str]) -> list[Path]:
        """Write ``audit.html``, ``audit.json`` and any ``policy.json``, and return their paths.

        The policy of an audit that failed a requirement is not written, so an earlier one stays.
        Those of further models are ``policy-2.json`` and so on.

        Parameters
        ----------
        folder : str or path
            It is made if it does not exist.
        """
        from selgap.auditing.display import page

        paths = _outputs(Path(folder), len(self._written), self._inputs)
        write_text(paths[0], page.render(self._findings))
        write_text(paths[1], to_json("audit", self._findings.to_dict()))
        for policy, path in zip(self._written, paths[2:], strict=True):
            policy.save(path)
        return paths

    def __repr__(self) -> str:
        return terminal.summary(self._findings)

    def _repr_html_(self) -> str:
        from selgap.auditing.display import page

        # In a frame, so that the page's style and script stay out of the notebook's.
        source = html.escape(page.render(self._findings))
        size = 'style="width: 100%; height: 44rem; border: 0"'
        return f'<iframe title="Audit" sandbox="allow-scripts" {size} srcdoc="{source}"></iframe>'


def audit(
    data: Source,
    *others: Source,
    risk: float | None = None,
    miss: Mapping[Any, float] | None = None,
    precision: Mapping[Any, float] | None = None,
    coverage: float | None = None,
    review_cost: float | None = None,
    per_group: bool = False,
    delta: float = 0.1,
    policy_score: str | None = None,
    set_aside: bool = False,
    require: Names = None,
    out: str | PathLike[str] | None = None,
    witness: Source = None,
    labels: Source = None,
    votes: Source = None,
    reference: Source = None,
    costs: Source = None,
    ensemble: bool = False,
    group: Names = None,
    score: Names = None,
    outside: Any = None,
    loss: str | None = None,
    cluster: str | None = None,
    judge: Judge | None = None,
    grade: str | None = None,
    where: Names = None,
    models: str | None = None,
    label: str | None = None,
    predicted: str | None = None,
    confidence: str | None = None,
    correct: str | None = None,
    id: str | None = None,
    columns: Names = None,
    kind: Literal["logits", "probabilities"] | None = None,
    label_base: int | None = None,
    uncertainty: str | None = None,
    classes: Any = None,
    top_tokens: bool = False,
    judge_cut_off: bool = False,
    trust_reading: bool = False,
    images: bool = False,
    max_gb: float | None = None,
    progress: Callable[[str], None] = lambda step: None,
) -> Audit:
    """Find why a model's abstention is not better, and certify when to trust it.

    It does all that ``selgap audit`` does, and each keyword is the flag of that name. Wherever the
    command takes a file, it takes a path, a data frame or a dict of arrays.

    Parameters
    ----------
    data : path, data frame or dict of arrays
        Predictions on labelled rows that the model was not trained on.
    *others : path, data frame or dict of arrays
        Other models on the same rows, to compare with the first. Each gets a policy, and they share
        `delta`.
    risk : float, optional
        Promise that at most this share of the accepted predictions are wrong.
    miss : dict, optional
        For each class, the largest share of its rows that may be accepted as something else.
    precision : dict, optional
        For each class, the smallest share of its accepted predictions that must be right.
    coverage : float, optional
        Promise that at least this share of the rows are accepted.
    review_cost : float, optional
        The cost of deferring a row. With `costs` or `loss`, it picks the cheapest policy.
    per_group : bool
        Keep the promises within each group.
    delta : float
        The chance that any promise fails.
    policy_score : str, optional
        Certify this score, not the best one.
    set_aside : bool
        Certify without the rows of the forecast, if you chose the promise by it.
    require : str or list of str, optional
        Limits such as ``"accuracy>=0.9"``, or ``"coverage>=first"`` for the other models.
        The result's `failed` lists those that are not met.
    out : path, optional
        A folder to save the result in.
    witness : source or list of sources, optional
        Other models' predictions for the same rows, which split the gap into its causes.
    labels, votes, reference, costs : source, optional
        The labels, if they stand apart; several labels a row; the same model on earlier rows; and
        a cost matrix, with a row for each true class.
    ensemble : bool
        Audit the mean of `data` and `others`.
    group, score : str or list of str, optional
        Columns to report by; and columns of further scores, which are higher where surer.
    outside : label or list of labels, optional
        Labels that are none of the model's classes.
    loss, cluster : str, optional
        The column of each row's loss; and one whose value is shared by dependent rows. A
        column such as ``patient_id`` is found by its name, unless `cluster` is "none".
    judge : {"exact", "anls", "normalised", "number", "contains"}, optional
        How a generated answer is compared with its references, by default "normalised".
    grade : str, optional
        The column of a judge's grade from 0 to 1.
    where : str or list of str, optional
        Conditions such as ``"task=mmlu"``. Only the rows that meet all of them are read.
    models : str, optional
        In a long table, the column that names each row's model. They are compared with the first.
    label, predicted, confidence, correct, id, columns, kind, label_base : optional
        What the columns are, where their names do not say.
    uncertainty : str, optional
        The column of a score that is lower where the model is surer, in place of a confidence.
    classes : sequence, optional
        The class of each column. For one column of probabilities: both classes, its own last.
    top_tokens : bool
        Blank probabilities are 0, and a row's may sum to less than 1.
    judge_cut_off : bool
        Judge answers that the limit on tokens cut off, which otherwise count as wrong.
    trust_reading : bool
        Go on where the values speak against the way in which the columns were read.
    images : bool
        The inputs are images, so the advice may add what helped in selgap's experiments on those.
    max_gb : float, optional
        Accept files up to this size, not 4 GB.
    progress : callable, optional
        It is called with the name of each step.

    Returns
    -------
    Audit
        With `to_dict`, `policy`, `plot`, `save` and `failed`.

    Raises
    ------
    InputError
        If the data or a keyword is wrong. The message names the remedy.

    Examples
    --------
    >>> import numpy as np, selgap
    >>> rng = np.random.default_rng(0)
    >>> prob = rng.beta(0.1, 2, 20_000)
    >>> label = np.where(rng.random(20_000) < prob, "fraud", "fine")
    >>> result = selgap.audit({"prob_fraud": prob, "label": label}, miss={"fraud": 0.05})
    >>> result.policy.accept({"prob_fraud": [0.000123, 0.312345]}).tolist()
    [True, False]
    """
    keywords = dict(locals())
    with in_python():
        return audited([*(several(data) or [data]), *others], keywords)[0]


@contextmanager
def in_python() -> Iterator[None]:
    """Errors name keywords, and offer them for the readings that the columns' names settle."""
    try:
        with naming_keywords():
            yield
    except UnclearError as error:
        for offer in error.offers:
            added = ", ".join(f"{name}={value!r}" for name, value in offer.items())
            error.add_note(f"If this says what you mean, give: {added}")
        raise


def audited(files: Sequence[Source], keywords: Mapping[str, Any]) -> tuple[Audit, list[Path]]:
    """What the command and the function share, and the files that it wrote."""
    request, out = request_of(files, keywords), keywords["out"]
    sources = (
        *files,
        *request.witness,
        *map(keywords.get, ("labels", "votes", "reference", "costs")),
    )
    inputs = [path for source in sources if (path := path_of(source))]
    if out is not None:
        _outputs(Path(out), bool(request.promised) * len(files), inputs)
    findings, policies = run.audit(request, keywords["progress"])
    result = Audit(findings, policies, inputs)
    if out is None:
        return result, []
    found = {*Path(out).glob("policy.json"), *Path(out).glob("policy-[0-9]*.json")}
    if earlier := sorted(found - {*_outputs(Path(out), len(result._written), inputs)}):
        cause = "failed a requirement" if policies else "certified no policy"
        cause = "has fewer models" if result._written else cause
        warnings = [f"{path} is from an earlier audit. This one {cause}." for path in earlier]
        result = Audit(replace(findings, warnings=findings.warnings + warnings), policies, inputs)
    return result, result.save(out)


def request_of(files: Sequence[Source], keywords: Mapping[str, Any]) -> Request:
    return Request(
        files,
        layout_of(keywords),
        PromiseFlags.from_keywords(keywords),
        **{name: keywords[name] for name in _AS_GIVEN},
        witness=several(keywords["witness"]),
        require=[requirements.parse(text) for text in texts(keywords["require"])],
    )


def _outputs(folder: Path, policies: int, inputs: Sequence[Path]) -> list[Path]:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give --out a folder.")
    further = (f"policy-{number}.json" for number in range(2, policies + 1))
    paths = [folder / name for name in ("audit.html", "audit.json", "policy.json", *further)][
        : 2 + policies
    ]
    refuse_overwriting(paths, inputs)
    return paths

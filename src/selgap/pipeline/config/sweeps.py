"""A method's sweep, as one config for each of its values."""

from selgap.errors import InputError
from selgap.pipeline.config.schema import HELD_OUT, Config, MethodConfig
from selgap.pipeline.config.validation import validate


def with_value(config: Config, method: str, place: int, bare: bool = False) -> Config:
    """The method no longer sweeps. If `bare`, it also loses what it fits on validation rows."""
    ((setting, values),) = config.methods[method].sweep.items()
    raw = config.model_dump(exclude_unset=True)
    own = raw["methods"][method]
    del own["sweep"]
    for dataset in raw["datasets"].values():  # no recipe may be chosen on the test rows
        if dataset.get("validation") == 0:
            dataset["validation"] = HELD_OUT
    *path, last = setting.split(".")
    entry = own if setting.partition(".")[0] in MethodConfig.model_fields else raw
    swept = set() if entry is own else {(*path, last)}
    if bare and entry is own and setting.startswith("options."):
        raise InputError(
            f"`methods.{method}` is fitted on the validation rows, so they cannot also choose its "
            f"`{setting}`. Give each value a method of its own."
        )
    for key in path:
        if not isinstance(entry := entry.setdefault(key, {}), dict):
            raise InputError(f"`methods.{method}.sweep`: `{key}` has no keys, so no `{setting}`.")
    entry[last] = values[place]
    if bare:
        own |= {"calibrator": None, "fit": None, "options": {}, "history": False}
        own["last_layer"] = False
    try:
        return validate(raw, config.own_keys | swept)
    except InputError as error:
        raise InputError(f"In the sweep of `methods.{method}`: {error}") from None

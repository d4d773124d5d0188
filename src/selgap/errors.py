"""The error for what a user can mend. Any other exception is a bug in selgap."""

import re
from collections.abc import Iterator
from contextlib import contextmanager


class InputError(ValueError):
    """A file, argument or setting is wrong. The message names the cause and the remedy.

    Examples
    --------
    >>> import selgap
    >>> try:
    ...     selgap.certify([0.9], [True], risk=2)
    ... except selgap.InputError as error:
    ...     print(error)
    risk is 2, but it must lie between 0 and 1: 2% is 0.02.
    """


class NotApplicableError(InputError):
    """The predictions lack what a method needs, such as features."""


class FaultError(InputError):
    """One whose `cause` and `remedy` the doctor shows apart."""

    def __init__(self, cause: str, remedy: str) -> None:
        super().__init__(cause, remedy)
        self.cause, self.remedy = cause, remedy

    def __str__(self) -> str:
        return f"{self.cause} {self.remedy}"


def printable(text: str) -> str:
    """On one line, and without the control characters by which users' text could steer it."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029]", " ", text)


@contextmanager
def naming_keywords() -> Iterator[None]:
    """For callers in Python, an error speaks of `label_base=1` and not of `--label-base 1`."""

    def keyword(match: re.Match[str]) -> str:
        name = match[1].replace("-", "_")
        value = match[2] and (match[2] if match[2].isdigit() else repr(match[2]))
        return f"{name}={value}" if value else f"`{name}`"

    try:
        yield
    except InputError as error:
        flag = r"(?<![\w`'/-])--([a-z]+(?:-[a-z]+)*)(?: ([01]|logits|none)\b(?![.=]\w))?"
        error.args = tuple(re.sub(flag, keyword, text) for text in error.args)
        raise

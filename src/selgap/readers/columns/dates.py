"""Cutting one long file into batches by a column of dates."""

import re
import warnings
from typing import Any, Literal

import numpy as np

from selgap.checks import Array
from selgap.readers.columns import classes
from selgap.readers.formats.sheet import Sheet

Period = Literal["day", "week", "month", "year"]
_SERIAL = r"[345]\d{4}(\.\d+)?"  # how Excel counts the days from 1982 to 2064


def batches(sheet: Sheet, column: str, every: Period) -> dict[str, Array]:
    """The rows of each period, oldest first. Small whole numbers, such as years, are periods."""
    codes, texts = sheet.categories(column)
    numbers = [classes.whole(text) for text in texts]
    are_serial = all(re.fullmatch(_SERIAL, text) for text in texts)
    if not are_serial and all(number is not None and abs(number) < 10**7 for number in numbers):
        keys: Any = np.array(numbers)
    else:
        keys = _dates(sheet, column, codes, texts).tz_localize(None).to_period(every[0].upper())
        keys = np.array(
            keys.start_time.strftime({"year": "%Y", "month": "%Y-%m"}.get(every, "%Y-%m-%d"))
        )
    periods, places = np.unique(keys, return_inverse=True)
    order = np.argsort(places[codes], kind="stable")
    parts = np.split(order, np.cumsum(np.bincount(places[codes]))[:-1])
    return dict(zip(map(str, periods), parts, strict=True))


def _dates(sheet: Sheet, column: str, codes: Array, texts: list[str]) -> Any:
    import pandas as pd

    def parsed(values: Any, **options: Any) -> Any:
        with warnings.catch_warnings(action="ignore"):
            return pd.to_datetime(values, errors="coerce", utc=True, **options)

    if all(re.fullmatch(_SERIAL, text) for text in texts):
        return parsed(np.array(texts, float), unit="D", origin="1899-12-30")
    if all(len(text) > 8 and text.replace(".", "", 1).isdigit() for text in texts):
        seconds = np.array(texts, float)
        return parsed(seconds, unit="s" if seconds.max() < 1e11 else "ms")
    readings = [parsed(texts, format="ISO8601")]
    if readings[0].isna().any():
        readings = [parsed(texts, format="mixed", dayfirst=first) for first in (True, False)]
        sheet.refuse(readings[0].isna()[codes], column, "it must be a date, such as 2026-01-31")
        # Only a date such as 31/01 shows which comes first. Dots always put the day there.
        leads = [classes.whole(text.replace("-", "/").partition("/")[0].strip()) for text in texts]
        days = [
            (lead, date.day) for lead, date in zip(leads, readings[0], strict=True) if date.day > 12
        ]
        if any(lead and lead <= 12 for lead, _ in days) or all((lead or 0) > 31 for lead in leads):
            return readings[1]
        if not days and any(leads) and (readings[0] != readings[1]).any():
            sheet.fail(
                f"the dates in `{column}`, such as {texts[0]}, could start with the day or with "
                "the month. Write them as 2026-01-31."
            )
    return readings[0]

"""Dates and times of day as people write them."""

import re
from contextlib import suppress
from typing import get_args

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from .cells import NO_TEXT, Cells, as_mask, matches
from .settings import DateOrder

FIRST_SHORT_YEAR = 1940  # two-digit years fall in the century that starts here
MONTH_NAMES = "january february march april may june july august september october november december"
MONTHS = {
    spelling: number
    for number, name in enumerate(MONTH_NAMES.split(), start=1)
    for spelling in (name, name[:3], name[:4])
}

CLOCK = (
    r"(?P<hour>\d{1,6})(?:[:.](?P<minute>[0-5]\d)(?:[:.](?P<second>[0-5]\d(?:[.,]\d+)?))?)?"
    r" ?(?P<half>[ap]?)(?:\.?m\.?)?"
)
ZONE = r" ?(?:z|utc|gmt)?(?:(?P<zone_hour>[-+]\d\d):?(?P<zone_minute>\d\d)?)?"
DATE = (
    r"^(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
    r"(?P<a>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?[-/., ]+(?P<b>\d{1,4}|[a-z]{3,9})(?:st|nd|rd|th)?"
    rf"(?:[-/., ]+(?P<c>\d{{1,4}})\.?(?:(?:t|,? +|,? at ){CLOCK}{ZONE})?)?$"
)
SHORT_YEAR = r"^(?:\d\d?|\pL+)[-/., ]+(?:\d\d?|\pL+)[-/., ]+\d\d(?:$| )"


def _parts(text: pa.Array, pattern: str) -> dict[str, pa.Array]:
    text = pc.replace_substring_regex(pc.utf8_lower(text), r"\p{Zs}+", " ")
    found = pc.extract_regex(text, pattern)
    return {name: pc.struct_field(found, name) for name in re.findall(r"\?P<(\w+)>", pattern)}


def _number(part: pa.Array, default: float = np.nan) -> np.ndarray:
    digits = pc.if_else(pc.match_substring_regex(part, r"\d"), pc.replace_substring(part, ",", "."), NO_TEXT)
    return digits.cast(pa.float64()).fill_null(default).to_numpy()


def _hours(parts: dict[str, pa.Array], default: float) -> np.ndarray:
    hour = _number(parts["hour"], default)
    half_day = np.where(hour <= 12, hour % 12 + 12 * matches(parts["half"], "p"), np.nan)
    hour = np.where(matches(parts["half"], "."), half_day, hour)
    return hour + _number(parts["minute"], 0) / 60 + _number(parts["second"], 0) / 3600


def parse_times(cells: Cells) -> np.ndarray:
    """Hours since midnight: NaN where a cell is empty or is not a time."""
    distinct, places = cells.distinct()
    sign = np.where(matches(distinct, "^-"), -1, 1)  # of a duration
    clocklike = matches(distinct, r"(?i)^-?\d+(?::\d\d|\.\d\d\.\d\d$|(?:\.\d\d)?\p{Zs}?[ap]\.?m)")
    hours = np.where(clocklike, sign * _hours(_parts(distinct, f"^-?{CLOCK}$"), np.nan), np.nan)
    return np.append(hours, np.nan)[places]


def parse_dates(cells: Cells, order: DateOrder) -> np.ndarray:
    """Dates, in UTC if they name a zone: NaT where a cell is empty or is not a date.

    `order` settles only what a cell leaves open: a month's name or a leading four-digit year overrules it.
    """
    with suppress(pa.ArrowInvalid):  # most columns are in ISO 8601
        return cells.text.cast(pa.timestamp("ms")).to_numpy(zero_copy_only=False, writable=True)
    distinct, places = cells.distinct()
    for year_first in (r"^(\d{4})(\d\d)(\d\d)$", r"^(\d{4})[年년] ?(\d\d?)[月월] ?(\d\d?)[日일]"):
        distinct = pc.replace_substring_regex(distinct, year_first, r"\1-\2-\3")
    parts = _parts(distinct, DATE)
    year, month, day = _calendar(parts, order)
    zone = _number(parts["zone_hour"], 0)
    hours = _hours(parts, 0)
    valid = (month >= 1) & (month <= 12) & (day >= 1) & (year >= 1) & (hours <= 24)
    hours = hours - zone - np.copysign(_number(parts["zone_minute"], 0) / 60, zone)
    months = np.where(valid, (year - 1970) * 12 + month - 1, 0).astype(int).astype("datetime64[M]")
    days = months + np.where(valid, day - 1, 0).astype(int).astype("timedelta64[D]")
    valid &= days.astype("datetime64[M]") == months  # 31 April would run on into May
    instants = days + np.where(valid, np.round(hours * 3.6e6), 0).astype(int).astype("timedelta64[ms]")
    nothing = np.datetime64("NaT", "ms")
    return np.append(np.where(valid, instants, nothing), nothing)[places]


def _calendar(parts: dict[str, pa.Array], order: DateOrder) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Year, month and day from the three fields a, b and c. Without a c, the day is the first."""
    named = {key: pd.Series(parts[key].to_pandas()).map(MONTHS).to_numpy(float) for key in "ab"}
    a, b = (np.fmax(_number(parts[key]), named[key]) for key in "ab")
    c = _number(parts["c"])
    named_a, named_b = (np.isfinite(named[key]) for key in "ab")
    digits_a, digits_b, digits_c = (pc.utf8_length(parts[key]).fill_null(0).to_numpy() for key in "abc")
    no_day = as_mask(pc.equal(parts["c"], ""))
    year_first = ~named_a & ((digits_a == 4) | ((order == "ymd") & (digits_c == 2)))
    month_first = named_a | no_day | (~named_b & (order == "mdy"))

    year = np.select([year_first, no_day], [a, b], c)
    year_digits = np.select([year_first, no_day], [digits_a, digits_b * ~named_b], digits_c)
    short_year = FIRST_SHORT_YEAR + (year - FIRST_SHORT_YEAR) % 100
    year = np.select([year_digits == 4, (year_digits == 2) & ~no_day], [year, short_year], np.nan)
    month = np.where(~year_first & month_first, a, b)
    day = np.select([no_day, year_first, month_first], [1, c, b], a)
    return year, month, day


def fitting_orders(cells: Cells) -> list[DateOrder]:
    """The orders that read the most cells; only one, if all of them give the same dates."""
    orders: tuple[DateOrder, ...] = get_args(DateOrder)
    # 24-03-15 often puts its year first, but 24/03/15 and 24.03.15 hardly ever do.
    if not matches(cells.text, r"^\d\d-\d\d-\d\d\b").any():
        orders = ("dmy", "mdy")
    if not matches(cells.text, r"^\D*\d\d?[-/., ]+\d\d?[-/., ]").any():
        return ["dmy"]
    dates = {order: parse_dates(cells, order) for order in orders}
    counts = {order: np.isfinite(values).sum() for order, values in dates.items()}
    best = [order for order in orders if counts[order] == max(counts.values())]
    alike = all(np.array_equal(dates[order], dates[best[0]], equal_nan=True) for order in best)
    return best[:1] if alike else best

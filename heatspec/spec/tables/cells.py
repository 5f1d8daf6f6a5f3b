"""What one cell of a table holds."""

import re
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from heatspec.model.arrays import Array
from heatspec.spec.text.numbers import NUMBER, plain
from heatspec.spec.text.units import is_unit

# What spreadsheets, libraries and loggers write where there is no value.
_MISSING = re.compile(r"[-+*]*|[?.]|-?nan|n/?a|n\.a\.|<na>|nat|null|none|missing|open|[+-]?over|ol|burnout|err(or)?")
# What loggers write in place of a temperature when the sensor is open or out of range.
_CODES = [-273.2, -273.15, -273.1, -273, -270, -200, -127, -99.99, -99.9, -99, 999, 999.9, 999.99, 1370, 1372]
_READABLE = (-460, 3000)  # degrees of any scale. Whatever lies outside is a code too.
_APART = 50  # degrees; nearer than this to the column's other readings, such a number may be a reading
_NOISE = 0.01  # of a column's largest value: about the accuracy of a power meter
SPREADSHEET_ERROR = re.compile(r"#(?:N/A|NV|[A-Z/0]+[!?])(?=$|[\s,;|\"])")
UNSAVED = "=formula"  # stands for a formula whose value the workbook does not hold

_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(?P<date>\d{1,4}[-/.]\d\d?[-/.](?:\d{4}|\d\d?)"
    rf"|\d\d?[ -]{_MONTH}[ -](?:\d\d){{1,2}}|{_MONTH} \d\d?,? \d{{4}})",
    re.IGNORECASE | re.ASCII,
)
_CLOCK = re.compile(
    r"(?:(?P<days>\d{1,4}) days?,? )?(?P<clock>\d{1,4}(?::[0-5]\d){1,2})(?P<fraction>[.,]\d{1,9}|:\d{3})?"
    r" ?(?P<half>[ap]\.?m\.?)? ?(?P<place>z|utc|(?-i:[A-Z]{2,3}T)|gmt)?(?P<zone>[+-]\d\d(?::?\d\d)?)?",
    re.IGNORECASE | re.ASCII,
)
_MOMENT = re.compile(rf"(?:{_DATE.pattern}(?:[t _]|, |$))?(?:{_CLOCK.pattern})?", re.IGNORECASE | re.ASCII)
_CTIME = re.compile(rf"(?:mon|tue|wed|thu|fri|sat|sun) ({_MONTH}) +(\d\d?) (.+) (\d{{4}})", re.IGNORECASE)
_MIDNIGHT = re.compile(r"[T 0:.]*| 12:00(:00)? AM")
_COMPACT = re.compile(r"(20\d\d)(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])[T_ -]?([0-2]\d):?([0-5]\d):?([0-5]\d.*)")


def is_missing(cell: str) -> bool:
    return bool(_MISSING.fullmatch(plain(cell).lower()) or SPREADSHEET_ERROR.fullmatch(cell))


def without_codes(temperatures: Array) -> Array:
    """With NaN for each code such as -999 that lies far outside the other readings."""
    is_outside = (temperatures < _READABLE[0]) | (temperatures > _READABLE[1])
    is_code = np.isin(temperatures, _CODES) | (is_outside & np.isfinite(temperatures))
    others = temperatures[~is_code & ~np.isnan(temperatures)]
    low, high = others.min(initial=np.inf) - _APART, others.max(initial=-np.inf) + _APART
    return np.where(is_code & ((temperatures < low) | (temperatures > high)), np.nan, temperatures)


def is_noise(values: Array, largest: float) -> NDArray[np.bool_]:
    """Whether each is below zero by as little as a meter's offset or a solver's ripple, and so is no code or slip."""
    return (values < 0) & (values >= -_NOISE * largest)


def is_number(cell: str) -> bool:
    return NUMBER.fullmatch(plain(cell)) is not None and not _DATE.fullmatch(cell)


def moment(cell: str) -> re.Match[str] | None:
    """The parts of a date, a clock time, or both."""
    if cell[:8].isdigit() and (compact := _COMPACT.fullmatch(cell)):  # 20240131140530
        cell = "{}-{}-{} {}:{}:{}".format(*compact.groups())
    elif cell[:3].isalpha():  # Wed Jan 31 14:05:30 2024
        cell = _CTIME.sub(r"\1 \2 \4 \3", cell)
    return _MOMENT.fullmatch(plain(cell)) if cell else None


def are_dates(cells: tuple[str, ...]) -> bool:
    """Whether a sample of the cells are dates with no time of day. A workbook gives such dates as midnight."""
    found = map(moment, (cells[0], *filter(None, cells[:50] + cells[:: len(cells) // 50 + 1])))
    return all(each and each["date"] and _MIDNIGHT.fullmatch(each[0], each.end("date")) for each in found)


def filled_in(cells: Iterable[str]) -> list[str]:
    """Each empty cell repeats the one before it, as merged cells are saved."""
    last = ""
    return [last := cell or last for cell in cells]


def counts_rows(cells: tuple[str, ...]) -> bool:
    """Whole numbers that rise by one."""
    first = cells[0].removesuffix(".0")
    numbered = enumerate(cells, int(first) if first.isdecimal() and len(first) < 9 else 0)
    return all(cell.removesuffix(".0") == str(number) for number, cell in numbered)


def with_unit(cell: str) -> tuple[str, str] | None:
    """The two parts of a cell such as 36.5 degC."""
    text = plain(cell)
    number = NUMBER.match(text)
    return (number[0], unit) if number and is_unit(unit := text[number.end() :].strip()) else None


def is_amount(cell: str) -> bool:
    return is_number(cell) or with_unit(cell) is not None or cell == UNSAVED


def is_value(cell: str) -> bool:
    return is_amount(cell) or moment(cell) is not None

"""The time column: which it is, and its numbers, clock times or dates in seconds."""

import datetime
import re

import numpy as np

from heatspec.model.arrays import Array
from heatspec.spec.faults import shown
from heatspec.spec.tables.cells import are_dates, counts_rows, is_amount, is_number, moment
from heatspec.spec.tables.table import Table
from heatspec.spec.text.quantities import TEMPERATURE, TIME

DAY = 86_400
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_UNIX_TIME = 1e8  # s. No run lasts three years, so a larger time counts from some epoch.
_HOTTEST = 1000  # numbers that stay far from 0 but below this are more likely temperatures than times
_THEN_PARTS = re.compile(r"(?<!:)\bm+:s+:", re.IGNORECASE)  # as in mm:ss:cc
_TIME_NAME = re.compile(
    r"((elapsed|rel\w*|run|unix|date)\W?_?)?(time(\W?_?(stamp|elapsed))?|zeit|temps|tiempo)|elapsed|epoch|x_value"
    r"|(?-i:t)|sec(ond)?s?|millis(econds)?|minutes|hours",
    re.IGNORECASE,
)


def is_clock(table: Table, column: int) -> bool:
    return moment(table.columns[column][0]) is not None


def is_time(table: Table, column: int) -> bool:
    named = any(table.headings[column].is_called(name) for name in ("time", "t"))
    return is_clock(table, column) or table.is_of(column, TIME) or (named and not table.headings[column].stated_units())


def find_time(table: Table, unit: str | None, key: str, otherwise: str = "") -> int:
    """The first column, if it is plainly the time. Else a clock, else a column called time, else one in its units."""
    first, columns, headings = table.first, range(table.first, len(table.columns)), table.headings
    clocks = [each for each in columns if is_clock(table, each) and not are_dates(table.columns[each])]
    timed = [each for each in columns if table.is_of(each, TIME)]
    bare = [each for each in columns if not headings[each].states_a_unit]
    named = [each for each in columns if each in timed + bare and _TIME_NAME.fullmatch(headings[each].name)]
    dates, counter = are_dates(table.columns[first]), counts_rows(table.columns[first])
    daily = dates and len(set(table.columns[first])) == len(table.rows)
    if clocks and (finer := [each for each in timed if each in named and _is_finer(table, each, clocks[0])]):
        return finer[0]
    if (daily or first in clocks + timed + named) and not (dates and clocks):
        return first
    # A first column whose unit only the spec gives is the time if it rises from 0, and is no counter.
    unknown = first in bare and is_amount(table.columns[first][0]) and not table.is_of(first, TEMPERATURE)
    numbers = table.numbers(first) if unknown and unit else None
    if numbers is not None and not counter and numbers[0] == 0 and (np.diff(numbers) > 0).all():
        return first
    if found := [each for each in clocks + named if any(table.columns[each])]:
        return found[0]
    if len(timed) == 1 and (counter or not (unknown or dates)):
        return timed[0]
    like_times = numbers is not None and not (headings[first].text and np.ptp(numbers) < numbers.min() < _HOTTEST)
    if not timed + named and (dates or like_times):
        return first
    cure = f"Set `{key}` to the one that is ({', '.join(table.names(range(len(headings))[:30]))}), and give its unit."
    raise table.refuse(f"no column is plainly the time. {cure}{otherwise}", column=first)


def _is_finer(table: Table, column: int, clock: int) -> bool:
    """Whether it counts from 0 and tells the rows apart, where the clock does not."""
    cells = table.columns[column]
    if len(set(table.columns[clock])) == len(cells) or len(set(cells)) < len(cells):
        return False
    steps = np.diff(numbers := table.numbers(column)) if all(map(is_number, cells)) else np.zeros(1)
    return bool((steps > 0).all() and 0 <= numbers[0] <= steps.max())


def read_times(table: Table, column: int, unit: str | None, key: str) -> Array:
    """In seconds. Clock times, dates and Unix times count from the earliest."""
    if not is_clock(table, column):
        if not table.is_of(column, TIME) and _are_digits_of_a_clock(table.columns[column]):
            cure = "Write them as 14:05:30, or as 2024-01-31 14:05:30."
            raise table.refuse(f"{table.label(column)} holds clock times without their colons. {cure}", 0, column)
        if not (unit or table.is_of(column, TIME) or table.headings[column].stated_units()):
            cure = f"Set `{key}` to s, ms, min or h, or to day for a spreadsheet's dates such as 45352.5."
            raise table.refuse(f"{table.label(column)} has no unit. {cure}", column=column)
        times = table.values(column, TIME, table.unit(column, TIME, unit, key))
        return times - times.min() if times.min() > _UNIX_TIME else times
    moments: list[re.Match[str]] = []
    for row, cell in enumerate(table.columns[column]):
        if not (found := moment(cell)) or (moments and bool(found["date"]) != bool(moments[0]["date"])):
            raise table.refuse(f"{shown(cell)} is not a time like that of the first row. Correct it.", row, column)
        if moments and found["place"] != moments[0]["place"]:
            raise table.refuse("the time zone changes here. Write each as its offset, such as +02:00.", row, column)
        moments.append(found)
    if are_dates(cells := table.columns[column]) and len(set(cells)) < len(cells):
        raise table.refuse("these dates repeat, and have no time of day. Write it as 2024-01-31 14:05:30.", 0, column)
    minutes = _starts_with_minutes(table, column, moments, unit, key)
    seconds = np.array([_seconds(each, minutes) for each in moments], dtype=float)
    if moments[0]["date"]:
        seconds = _with_dates(table, column, [each["date"] for each in moments], seconds)
    elif seconds.max() < (cycle := 3600 if minutes else DAY):
        # A step back of over three quarters of a day, or of an hour for mm:ss, is the clock starting again.
        steps = np.diff(seconds, prepend=seconds[0])
        direction = -1.0 if len(steps) > 2 and np.median(steps[1:]) < 0 else 1.0
        seconds = seconds + direction * cycle * np.cumsum(direction * steps < -0.75 * cycle)
    fractions = np.array([float("0." + (each["fraction"] or "")[1:]) for each in moments])
    times = seconds - seconds.min() + fractions
    return np.asarray(np.round(times - times.min(), 9))


def _are_digits_of_a_clock(cells: tuple[str, ...]) -> bool:
    """As 202401311405 is. So are 140550 and 140600, whose steps are even only if each pair of digits counts to 60."""
    if not all(cell.isascii() and cell.isdigit() and 5 <= len(cell) <= 14 and cell[-2] < "6" for cell in cells):
        return False
    written = np.array(cells, dtype=np.int64)
    steps, counted = (np.diff(each) for each in (written, written - written // 100 * 40 - written // 10_000 * 2400))
    return len(cells[0]) == 12 or bool(len(steps) > 1 and np.ptp(counted) < np.ptp(steps) / 4)


def _starts_with_minutes(table: Table, column: int, moments: list[re.Match[str]], unit: str | None, key: str) -> bool:
    """Whether 12:30 is minutes and seconds."""
    heading = table.headings[column]
    if (moments[0]["clock"] or "").count(":") == 2 and _THEN_PARTS.search(f"{heading.text} {heading.unit_below}"):
        raise table.refuse("these times end in parts of a second. Write those after a point: 05:30.25.", 0, column)
    short = [each for each in moments if (each["clock"] or "").count(":") == 1]
    if not short or short[0]["date"] or short[0]["half"]:
        return False
    if any(each["fraction"] for each in short):
        return True
    for stated in [unit or "", *heading.stated_units(), heading.text, *heading.hints]:
        if re.search(r"\b(h+:m+|h|hours?)\b(?!:)", stated, re.IGNORECASE):
            return False
        if re.search(r"\b(m+:s+|min|minutes?)\b", stated, re.IGNORECASE):
            return True
    cure = f"Set `{key}` to h for hh:mm, or to min for mm:ss."
    raise table.refuse(f"{shown(short[0][0])} may be hours and minutes, or minutes and seconds. {cure}", 0, column)


def _seconds(found: re.Match[str], minutes: bool) -> int:
    """Whole seconds since midnight, in UTC where there is a zone."""
    parts = [int(part) for part in (found["clock"] or "0:0:0").split(":")]
    hour, minute, second = parts if len(parts) == 3 else [0, *parts] if minutes else [*parts, 0]
    if found["half"]:
        hour = hour % 12 + 12 * (found["half"][0] in "pP")
    if zone := (found["zone"] or "").replace(":", ""):
        hour, minute = hour - int(zone[:3]), minute - int(zone[0] + (zone[3:] or "0"))
    return int(found["days"] or 0) * DAY + hour * 3600 + minute * 60 + second


def _with_dates(table: Table, column: int, dates: list[str], seconds: Array) -> Array:
    """Read in the wrong order, a log leaps by a month or a year at midnight. The right order has even steps."""
    found, failed = [], 0
    for order in [table.form.date_order] if table.form.date_order else ("dmy", "mdy", "ymd"):
        days = {date: _day(date, order) for date in set(dates)}
        if not all(days.values()):
            failed = max(failed, [days[date] for date in dates].index(0))
        else:
            found.append(np.array([days[date] - days[dates[0]] for date in dates]) * DAY + seconds)
    if not found:
        raise table.refuse(f"{shown(dates[failed])} is not a date like the others. Correct it.", failed, column)
    if table.form.date_order or (len(found) == 3 and not np.ptp(found, axis=0).any()):
        return np.asarray(found[0])
    found = sorted((each for each in found if np.abs(np.diff(each)).max(initial=0) < 360 * DAY), key=np.ptp)
    if found:
        steps = np.diff(found[0])
        # 1 % allows for a logger's jitter, and tells months of 30 and 31 days apart.
        is_even = len(steps) > 1 and np.ptp(steps) < 0.01 * np.abs(steps).max()
        if np.array_equal(found[0], found[-1]) or np.abs(steps).max() < DAY or is_even:
            return np.asarray(found[0])
    cause = "these dates may start with the day or with the month, or with the year"
    raise table.refuse(f"{cause}. Set `date_order` to dmy, mdy or ymd.", 0, column)


def _day(date: str, order: str) -> int:
    """Its ordinal, or 0 if there is no such day."""
    parts = re.findall(r"\d+|[a-z]+", date.lower())
    if len(parts[0]) == 4 and parts[0].isdigit():
        order = "ymd"
    elif parts[0].isalpha() or parts[1].isalpha():
        order = "mdy" if parts[0].isalpha() else "ymd" if order == "ymd" and len(parts[2]) < 4 else "dmy"
    numbers = [_MONTHS.index(part[:3]) + 1 if part.isalpha() else int(part) for part in parts]
    year, month, day = (numbers[order.index(letter)] for letter in "ymd")
    try:
        return datetime.date(year + 2000 * (year < 100), month, day).toordinal()
    except ValueError:
        return 0

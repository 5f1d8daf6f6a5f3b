"""A table's columns. Each is parsed when it is asked for, so a fault in one that is not used does no harm."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from heatspec.model.arrays import Array, Indices
from heatspec.spec.faults import Refusal, hint, shown
from heatspec.spec.names import folded
from heatspec.spec.tables.cells import UNSAVED, is_amount, is_missing, is_noise, without_codes
from heatspec.spec.tables.headers import Heading
from heatspec.spec.tables.rows import Row
from heatspec.spec.text.numbers import NUMBER, Mark, plain, readings
from heatspec.spec.text.quantities import TEMPERATURE, Conversion, Kind, conversion
from heatspec.spec.text.units import is_unit

_OF_UNITS = re.compile(r"^$|unit|uom|einheit|unidad|scale|deg|[CF]/[CF]", re.IGNORECASE)  # heads a column of units
_LIQUID_NITROGEN = -200.0  # degC, less a thermometer's error


class Format(NamedTuple):
    """What the spec settles where a file could be read in two ways."""

    sheet: str | None = None
    decimal_mark: str | None = None
    date_order: str | None = None


@dataclass(frozen=True, eq=False)
class Table:
    file: str
    headings: list[Heading]
    columns: list[tuple[str, ...]]
    rows: list[Row]
    header: Row | None
    first: int  # the column that a spec calls 1. Those before it only count the rows.
    axis: int | None  # the column of the depth or the time
    form: Format = Format()  # noqa: RUF009 (a tuple)
    # A sweep reads each of many columns, and must not go through all the others for each.
    _along: dict[int | None, "Table"] = field(default_factory=dict, init=False, repr=False)
    _is_of: dict[tuple[int, Kind], bool] = field(default_factory=dict, init=False, repr=False)

    @property
    def others(self) -> list[int]:
        """The columns that may hold values."""
        return [column for column in range(self.first, len(self.columns)) if column != self.axis]

    def refuse(self, message: str, row: int | None = None, column: int = 0) -> Refusal:
        """A fault in a row, or else in the header."""
        if row is None and self.header:
            line, cell = self.header, self.headings[column].text
        else:
            line, cell = self.rows[row or 0], self.columns[column][row or 0]
        if UNSAVED in cell:
            message = "this formula has no stored value. Open the workbook in a spreadsheet program, and save it."
        return line.refuse(self.file, message, max(line.text.rfind(cell) if column else line.text.find(cell), 0))

    def label(self, column: int) -> str:
        return f"column {shown(self.headings[column].text) if self.headings[column].text else column - self.first + 1}"

    def names(self, columns: Iterable[int]) -> list[str]:
        """For each column, what a spec can call it and no other."""
        found = []
        for column in list(columns)[:200]:
            names = (self.headings[column].name, *self.headings[column].aliases, self.headings[column].text)
            own = (name for name in names if name and self.called(name, anywhere=True) == [column])
            found.append(next(own, str(column - self.first + 1)))
        return found

    def is_of(self, column: int, kind: Kind) -> bool:
        """Whether the table gives it a unit of this kind."""
        if (column, kind) not in self._is_of:
            with suppress(ValueError):
                self._is_of[column, kind] = self.unit(column, kind) is not None
        return self._is_of.setdefault((column, kind), False)

    def called(self, name: str, anywhere: bool = False) -> list[int]:
        """The columns of values, or of any sort, that answer to a name or number in the most literal way."""
        headings = [(each, self.headings[each]) for each in (range(len(self.columns)) if anywhere else self.others)]
        return (
            [each for each, heading in headings if name in (heading.text, heading.name)]
            or [each for each, heading in headings if folded(name) in (folded(heading.text), folded(heading.name))]
            or [each for each, heading in headings if heading.is_called(name)]
            or [each for each, _ in headings if name == str(each - self.first + 1)]
            or [each for each, heading in headings if any(Heading(alias).is_called(name) for alias in heading.aliases)]
        )

    def find(self, name: str, kind: Kind | None = None) -> int:
        """A column of values of some kind, or else any column, by its name or by its number from 1."""
        found, among = self.called(name, not kind), self.others if kind else range(len(self.columns))
        if kind and len(found) > 1:
            found = [column for column in found if self.is_of(column, kind)] or found
        if len(found) > 1:
            cure = f"Choose from: {', '.join(self.names(found)[:30])}."
            raise self.refuse(f"{len(found)} columns are called {shown(name)}. {cure}", column=found[1])
        if not found:
            raise ValueError(f"{self.file} has no column {shown(name)}. {hint(name, self.names(among))}")
        return found[0]

    def along(self, axis: int | None) -> "Table":
        return self._along.setdefault(axis, replace(self, axis=axis))

    def only(self, candidates: list[int], kind: Kind) -> int:
        """The column of values, where the spec names none."""
        numeric = [column for column in candidates if any(map(is_amount, self.columns[column][:100]))] or candidates
        fitting = [column for column in numeric if self.is_of(column, kind)]
        # An earlier column without a unit may well be the one that is meant.
        if len(fitting) == 1 and all(self.headings[each].stated_units() for each in numeric if each < fitting[0]):
            return fitting[0]
        if len(numeric) != 1:
            known = ", ".join(self.names(numeric[:30]))
            raise self.refuse(f"the table has {len(numeric)} columns of values. Set `column` to one of: {known}.")
        return numeric[0]

    def unit(self, column: int, kind: Kind, given: str | None = None, key: str = "unit") -> Conversion:
        """The unit of a column: from the table, or `given` by the spec's `key`. All that state one must agree."""
        heading = self.headings[column]
        stated = heading.stated_units()
        # The last letter of "probe F" may be part of its name, so `given` overrules it.
        own = _fitting([unit for unit in heading.possible_units() if not given or unit in stated or unit[1:]], kind)[:1]
        if heading.unit_below:  # the K of "CH1 (K)" above it is a thermocouple's type
            own += _fitting([unit for unit in stated[1:2] if unit != "K"], kind)
        # A unit of another kind in the heading itself counts for more than anything around it.
        around = not own and not heading.states_a_unit
        found = own + _fitting(heading.hints if around else (), kind)[:1] + self._units_beside(column, kind, around)
        for unit in found:
            if conversion(unit, kind) != conversion(given or found[0], kind):
                other = f"`{key}` says {given}" if given else f"the table also says {found[0]}"
                raise self.refuse(f"{self.label(column)} is in {unit}, but {other}. Correct the unit.", column=column)
        if found:
            return conversion(found[0], kind)
        # `given` may stand in for "a.u.", and settle the letter case of a unit, but not overrule one.
        wrong = [unit for unit in stated if not given or (is_unit(unit) and unit.lower() != given.lower())]
        try:
            if wrong or given is not None or kind.units == ("",):
                return conversion(wrong[0] if wrong else given or "", kind)
        except ValueError as error:
            raise self.refuse(f"in {self.label(column)}, {error}", column=column) from None
        usual = kind.example.partition(" ")[2]
        cure = f"Put it in the header, as in '{heading.text or 'name'} ({usual})', or set `{key}` in the spec."
        raise self.refuse(f"{self.label(column)} has no unit. {cure}", column=column)

    def _units_beside(self, column: int, kind: Kind, anywhere: bool) -> list[str]:
        """What the columns of units say of this one: the one next to it, or else `anywhere` all of them."""
        holders = {each: found for each, units in self._unit_columns.items() if (found := _fitting(units, kind))}
        numeric = {each for each in self.others if is_amount(self.columns[each][0])} if holders else ()
        # They all stand before their values, or all after them.
        sides = [side for side in (-1, 1) if all(each - side in numeric for each in holders)]
        mine = [each for each in holders if each - column in sides] or (list(holders) if anywhere else [])
        return [unit for each in mine for unit in holders[each]]

    @cached_property
    def _unit_columns(self) -> dict[int, list[str]]:
        """A lone letter, such as a thermocouple's type K, is a unit only under a heading that says so."""
        starts = {each: next((cell for cell in cells[:100] if cell), "") for each, cells in enumerate(self.columns)}
        return {
            each: sorted(set(self.columns[each]) - {""})[:20]
            for each, start in starts.items()
            if not is_amount(start) and is_unit(start) and (start[1:] or _OF_UNITS.search(self.headings[each].text))
        }

    def rising(self, column: int, values: Array, rows: Indices | None = None) -> Indices:
        """The rows, all by default, in rising order. One out of line is likely a typing error, and is refused."""
        rows = np.arange(len(values)) if rows is None else rows
        steps = np.diff(values[rows])
        direction = -1 if np.count_nonzero(steps < 0) > np.count_nonzero(steps > 0) else 1
        if (astray := steps * direction < 0).any():
            cure = "Correct the value. Sort the rows only if all are of one run, and no clock was set back."
            message = f"{self.label(column)} is out of order here. {cure}"
            raise self.refuse(message, int(rows[np.argmax(astray) + 1]), column)
        if not steps.any():
            raise self.refuse(f"{self.label(column)} has only one value. A table needs two.", int(rows[0]), column)
        return rows[::direction]

    def values(self, column: int, kind: Kind, unit: Conversion, gaps: bool = False) -> Array:
        """In SI. With `gaps`, a missing value is NaN, and so is a thermometer's code for one.

        Of a kind that cannot be negative, noise just below zero is 0.
        """
        if self.headings[column].has_factor:
            cause = f"the heading of {self.label(column)} has a factor, which could multiply or divide its values"
            raise self.refuse(f"{cause}. Put it into the unit, as in MW/m^3, or into the values.", column=column)
        written = self.numbers(column, is_temperature := kind.units == TEMPERATURE.units)
        with np.errstate(over="ignore"):
            values = unit(without_codes(written) if gaps and is_temperature else written)
        if gaps and is_temperature and np.fmax.reduce(values) < _LIQUID_NITROGEN:
            cause = f"{self.label(column)} is all colder than liquid nitrogen"
            raise self.refuse(f"{cause}. If K is a thermocouple's type, write degC in its place.", column=column)
        if kind.low == 0:
            values = np.where(is_noise(values, values[np.isfinite(values)].max(initial=0.0)), 0.0, values)
        faulty = ~kind.allows(values) & ~(np.isnan(values) & gaps)
        if faulty.any():
            row = int(np.argmax(faulty))
            if np.isnan(values[row]):
                raise self.refuse(f"{self.label(column)} has no value. Fill it in, or delete the row.", row, column)
            cause = f"{shown(self.columns[column][row])} in {self.label(column)} {kind.objection(values[row])}"
            raise self.refuse(f"{cause}. Correct it, or {'empty the cell' if gaps else 'delete the row'}.", row, column)
        return values

    def numbers(self, column: int, small: bool = False) -> Array:
        """As written, with NaN where one is missing. `small` ones, such as temperatures, have no thousands to group."""
        cells = self.columns[column]
        with suppress(ValueError):  # plain numbers, which are the most, need no closer look
            if "," not in self._marks:
                return np.array([cell or "nan" for cell in cells], dtype=float)
            if "." not in self._marks and "." not in "".join(cells):
                return np.array([cell.replace(",", ".") or "nan" for cell in cells], dtype=float)
        found = {cell: _readings(cell) for cell in set(cells)}
        # The decimal mark is the spec's, else what this column proves, else what the table does.
        marks = self._marks if self.form.decimal_mark else _proved(found.values()) or self._marks
        comma: set[Mark] = {","} if small else set()
        values = {cell: _settled(each, marks or (comma if "," in cell else {"."})) for cell, each in found.items()}
        for row, cell in enumerate(cells):
            if values[cell] is None and not is_missing(cell):
                cause = f"{shown(cell)} in {self.label(column)} is not a number. Correct it, or delete the row."
                if found[cell]:
                    cause = f"{shown(cell)} may have decimals or thousands. Set `decimal_mark` to comma or point."
                raise self.refuse(cause, row, column)
        return np.array([values[cell] for cell in cells], dtype=float)

    @cached_property
    def _marks(self) -> set[Mark]:
        """The decimal marks that some cell proves. They settle cells such as 1,250."""
        if self.form.decimal_mark:
            return {"," if self.form.decimal_mark == "comma" else "."}
        if not any("," in "".join(cells) for cells in self.columns):
            return {"."}
        return _proved(_readings(cell) for cells in self.columns for cell in cells[:: max(1, len(cells) // 1000)])


def _fitting(units: Iterable[str], kind: Kind) -> list[str]:
    """Those that are units of this kind."""
    found = []
    for unit in units:
        with suppress(ValueError):
            conversion(unit, kind)
            found.append(unit)
    return found


def _readings(cell: str) -> dict[Mark, str]:
    number = NUMBER.fullmatch(plain(cell))
    return readings(number) if number else {}


def _proved(cells: Iterable[dict[Mark, str]]) -> set[Mark]:
    return {mark for spellings in cells if len(spellings) == 1 for mark in spellings}


def _settled(spellings: dict[Mark, str], marks: Iterable[Mark]) -> float | None:
    """The cell's number, if it has only one, or one under these decimal marks."""
    values = {float(reading) for reading in spellings.values()}
    values = {float(spellings[mark]) for mark in marks} if len(values) > 1 else values
    return values.pop() if len(values) == 1 else None

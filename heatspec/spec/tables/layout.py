"""The one reader of tables: from a file to headed columns, with a date joined to its time."""

import re
from dataclasses import replace
from itertools import zip_longest

from heatspec.spec.faults import Place, hint, refusal, shown
from heatspec.spec.files import File
from heatspec.spec.names import folded, matching
from heatspec.spec.tables.body import check_ending, check_repeats, check_widths, find_body
from heatspec.spec.tables.cells import are_dates, counts_rows, filled_in, is_missing, moment, with_unit
from heatspec.spec.tables.headers import Heading, read_headings
from heatspec.spec.tables.rows import Row, read_rows
from heatspec.spec.tables.table import Format, Table
from heatspec.spec.tables.workbooks import read_sheets

_INDEX = re.compile(
    r"#|n|i|id|idx|ind|index|unnamed.*"
    r"|(row|line|item|entry|step|node|count|reading|scan|sample|record|point|bin)?_?(no|nr|num|number|#)?\.?"
)
_FIRST_DAY = re.compile(r"^(?:1899|1900)-\d\d-\d\d[T ]")  # where a workbook's calendar starts, and puts a time of day


def read_tables(file: File) -> dict[str, Table]:
    """By the name of their sheet. A text file has one."""
    sheets = (read_sheets(file) or {"": []}) if file.data.startswith(b"PK\x03\x04") else {"": read_rows(file)}
    return {name: _table(rows, file) for name, rows in sheets.items()}


def read_table(file: File, form: Format) -> Table:
    tables = file.read(read_tables)
    if form.sheet is None and len(tables) > 1:
        message = f"several sheets hold tables. Set `sheet` to one of: {', '.join(tables)}."
        raise refusal(message, place=Place(file.name))
    if (name := next(iter(tables)) if form.sheet is None else matching(form.sheet, tables)) is None:
        raise ValueError(f"no sheet {shown(form.sheet)} holds a table. {hint(form.sheet, filter(None, tables))}")
    return replace(tables[name], form=form)


def _table(rows: list[Row], file: File) -> Table:
    above, body = find_body(rows, file.name)
    columns = list(zip_longest(*(row.cells for row in body), fillvalue=""))
    used = [index for index, cells in enumerate(columns) if any(cells)]
    for index in used[1:]:
        if columns[index][0].upper() in ("AM", "PM"):
            columns[index - 1] = tuple(map(" ".join, zip(columns[index - 1], columns[index], strict=True)))
            used.remove(index)
    headings, header = read_headings(above, used)
    columns = [columns[index] for index in used]
    # Between spaces, an index has no heading, and one heading may cover a date and a time.
    unheaded = len(columns) > 2 and not any(heading.stated_units() for heading in headings)
    if unheaded and ((columns[0][0][:1] in ("0", "1") and counts_rows(columns[0])) or _clock_of_dates(columns, 0) == 1):
        shifted, row = read_headings(above, used[1:])
        if row and (header is None or row.line > header.line):
            headings, header = [Heading(), *shifted], row
    block = [row for row in above if header and (row is header or (row.line > header.line and not row.is_comment))]
    check_widths(body, max(block, key=lambda row: len(row.cells), default=None), file.name)
    check_repeats(rows, block, body, file.name)
    check_ending(body, file)
    first = 0
    while len(columns) - first > 2 and header and _is_index(columns[first], headings[first]):
        first += 1
    for date in range(len(columns)):
        if (clock := _clock_of_dates(columns, date)) is not None:
            columns[clock] = _dated(columns[date], columns[clock])
            if (date, clock) == (first, first + 1) and len(columns) - first > 2:
                del columns[date], headings[date]
            break
    for index in range(1, len(columns)):
        if headings[index].name.lower() in ("ms", "msec") and _are_milliseconds(*columns[index - 1 : index + 1]):
            columns[index - 1] = tuple(map("{}.{:0>3}".format, *columns[index - 1 : index + 1]))
    for index, cells in enumerate(columns):
        if parted := _without_unit(cells):
            columns[index], headings[index] = parted[0], replace(headings[index], unit_below=parted[1])
    is_in_place = header and [headings[-1].text] == header.cells[used[-1] : used[-1] + 1]
    if header and is_in_place and header.cells != header.text.split(" "):
        for index, text in enumerate(header.cells):
            if text and index not in used:  # a sensor that gave nothing, or a time that was not saved
                headings.append(Heading(text))
                columns.append(("",) * len(body))
    return Table(file.name, headings, columns, body, header, first, axis=first)


def _clock_of_dates(columns: list[tuple[str, ...]], date: int) -> int | None:
    """If this column holds dates, the one that holds their times of day: the next, or else the only one."""
    if not are_dates(columns[date]):
        return None
    starts = {index: found for index, cells in enumerate(columns) if (found := moment(_FIRST_DAY.sub("", cells[0])))}
    clocks = [index for index, found in starts.items() if not found["date"]]
    # Away from the dates, a clock that starts at zero is the time that has passed.
    alone = len(clocks) == 1 and starts[clocks[0]]["clock"].strip("0:")
    return date + 1 if date + 1 in clocks else clocks[0] if alone else None


def _dated(dates: tuple[str, ...], clocks: tuple[str, ...]) -> tuple[str, ...]:
    """A date that is written once holds for the rows below."""
    days = {cell: found["date"] if (found := moment(cell)) else cell for cell in set(dates)}
    pairs = zip(filled_in(dates), clocks, strict=True)
    return tuple(f"{days[date]} {_FIRST_DAY.sub('', clock)}" if clock else "" for date, clock in pairs)


def _are_milliseconds(clocks: tuple[str, ...], cells: tuple[str, ...]) -> bool:
    """Whether they finish a clock of whole seconds, as Graphtec's loggers write them."""
    has_seconds = moment(clocks[0]) and re.search(r":\d\d:\d\d$", clocks[0])
    return bool(has_seconds) and all(cell.isdecimal() and len(cell) <= 3 for cell in cells)


def _without_unit(cells: tuple[str, ...]) -> tuple[tuple[str, ...], str] | None:
    """The numbers and the unit of a column whose cells all carry the same one."""
    if not any(map(with_unit, cells[:10] + cells[-10:])):
        return None
    parted = {cell: with_unit(cell) for cell in set(cells) if cell != "0" and not is_missing(cell)}
    numbers = {cell: parts[0] for cell, parts in parted.items() if parts}
    units = {parts[1] for parts in parted.values() if parts}
    if len(units) > 1 or len(numbers) < len(parted):
        return None
    return tuple(numbers.get(cell, cell) for cell in cells), units.pop()


def _is_index(cells: tuple[str, ...], heading: Heading) -> bool:
    """By its name, and its whole numbers."""
    named = _INDEX.fullmatch(folded(heading.text or "".join(heading.aliases))) is not None
    return named and (all(cell.isascii() and cell.isdigit() for cell in cells) or counts_rows(cells))

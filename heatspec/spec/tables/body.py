"""Which rows of a file are its values, among titles, remarks and footers."""

import re

from heatspec.spec.faults import Place, refusal
from heatspec.spec.files import File
from heatspec.spec.tables.cells import is_amount, is_missing, is_number, is_value
from heatspec.spec.tables.headers import Heading, have_units
from heatspec.spec.tables.rows import Row, split

_SUMMARY = re.compile(r"(total|sum|mean|average|avg|median|min|max|std|sd|count|rows|end)\D*|\D*[:=]", re.IGNORECASE)


def find_body(rows: list[Row], name: str) -> tuple[list[Row], list[Row]]:
    """The rows above the values, and the values."""
    if (first := _first_values(rows)) is None:  # each row may start with a label, such as the logger's name
        unlabelled = [row._replace(cells=["", *row.cells[1:]]) for row in rows if any(row.cells[1:])]
        if (first := _first_values(unlabelled)) is None:
            last = next((Place(name, row.line, row.text) for row in reversed(rows) if not row.is_comment), Place(name))
            cure = "A table needs two columns of them or more. Write a date and time as 2024-01-31 14:05:30."
            raise refusal(f"no rows of numbers were found. {cure}", place=last)
        rows = unlabelled
    # A row that starts with the same word as one above the values repeats the header.
    words = {lead for row in rows[:first] if not is_value(lead := row.filled[0]) and not is_missing(lead)}
    body = [row for row in rows[first:] if not row.is_comment and next(filter(None, row.cells)) not in words]
    while _is_footer(body[-1]):
        body.pop()
    if first and len(rows[first - 1].cells) == len(body[0].cells) - 1 and body[0].text.startswith('"1"'):
        body = [row._replace(cells=row.cells[1:]) for row in body]  # R gives its index no heading
    return [row for row in rows[:first] if not _is_summary(row)], body


def _is_footer(row: Row) -> bool:
    """Totals or text. A row of values whose first cell is mistyped does not count, so that it is refused."""
    lead, *rest = row.filled
    if rest and is_amount(rest[0]):
        return _is_summary(row)
    return not is_value(lead) and re.search(r"[^\W\d]{3}|^\D*$", lead) is not None


def _is_summary(row: Row) -> bool:
    """As "Min,35.2" is, whose first cell is no unit."""
    lead, *rest = row.filled
    return bool(rest) and is_amount(rest[0]) and _SUMMARY.fullmatch(lead) is not None


def _first_values(rows: list[Row]) -> int | None:
    for index, row in enumerate(rows):
        cells = row.filled
        if row.is_comment or len(cells) < 2 or not is_value(cells[0]) or not any(map(is_amount, cells)):
            continue
        mostly_values = sum(is_value(cell) or is_missing(cell) for cell in cells) > len(cells) / 2
        if (is_value(cells[1]) or mostly_values) and not _is_title(rows, index):
            while index and _is_faulty_values(rows, index - 1):
                index -= 1
            return index
    return None


def _is_title(rows: list[Row], index: int) -> bool:
    """Whether a row of numbers stands just above the table's first header."""
    below = rows[index + 1 : min(index + 5, len(rows) - 1)]
    headed = any(have_units(row.cells) and not is_value(row.filled[0]) for row in below)
    return headed and not any(have_units(row.cells) for row in rows[:index])


def _is_faulty_values(rows: list[Row], index: int) -> bool:
    """Whether a row just above sound values is one of them, with a gap or a typing error."""
    row, below = rows[index], rows[index + 1]
    if row.is_comment or len(row.cells) > len(below.cells) or _is_summary(row):
        return False
    lead, *rest = row.filled
    if is_value(lead):
        return bool(rest) or (len(row.cells) == len(below.cells) and is_number(lead)) or _is_header(rows, index - 1)
    return bool(rest) and all(map(is_number, rest)) and (is_missing(lead) or _is_header(rows, index - 1))


def _is_header(rows: list[Row], index: int) -> bool:
    return index >= 0 and any(Heading(cell).states_a_unit for cell in rows[index].cells)


def check_repeats(rows: list[Row], header: list[Row], body: list[Row], name: str) -> None:
    """Refuses a header that comes again with other names or units, as in two logs that were joined."""
    leads = {Heading(row.cells[0]).name for row in header} - {""}
    known, values = {tuple(row.filled) for row in rows if row.line < body[0].line}, {row.line for row in body}
    for row in (row for row in rows if row.line not in values and row.line < body[-1].line):
        if tuple(row.filled) not in known and Heading(row.cells[0]).name in leads:
            raise row.refuse(name, "this header differs from the first. Save each part as a file of its own.")


def check_ending(body: list[Row], file: File) -> None:
    """Refuses the last row of a file that stops within it, as a log does that was copied while it was being written."""
    *others, last = body
    is_short = len(others) > 1 and all(len(row.cells) > len(last.cells) for row in others)
    if is_short and file.data.endswith(last.text.encode()) and is_number(others[-1].cells[-1]):
        message = "the file stops within this row, so its last value may be cut short. Delete the row, or complete it."
        raise last.refuse(file.name, message)


def check_widths(body: list[Row], header: Row | None, name: str) -> None:
    """Refuses rows whose values may have slipped into another column."""
    widths = {len(row.cells) for row in body}
    if header and len(header.filled) > 1 and "," in header.text and max(widths) > len(header.cells):
        for row in body:
            if "," in row.text and any(map(is_number, row.cells[len(header.cells) :])):
                cause = "this row has more values than the header has names"
                cure = "If its commas are decimal marks, save the table with semicolons between its columns."
                raise row.refuse(name, f"{cause}. {cure}")
    if len(widths) > 1 and all(row.cells == split(row.text, " ") != split(row.text, "\t") for row in body[:2]):
        counts = [sum(is_value(cell) or is_missing(cell) for cell in row.cells) for row in body]
        if min(counts) < max(counts):
            message = "this row lacks a value, and spaces do not show which one. Write NaN for it."
            raise body[counts.index(min(counts))].refuse(name, message)

"""Finding the table in a text: its separator, its header and its rows, among titles, comments and empty lines.

The rules are lenient above the header and strict below it. Once the rows have begun, only comments and empty lines
are passed over, so a damaged row is reported and never dropped.
"""

import csv
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice, zip_longest

from roadster.errors import InputError
from roadster.scenario.tables.cells import is_missing, is_number, quoted
from roadster.scenario.tables.headings import Heading, is_unit, parse_heading

LINE_LIMIT = 2_000_000
COLUMN_LIMIT = 5_000
# The rows must begin within this many characters. Looking for a header costs far more than reading rows does.
PREAMBLE_LIMIT = 200_000

SPACES = " "
# In order of preference, for a text that reads equally well with two of them.
_SEPARATORS = ("\t", ";", "|", ",", SPACES)
_COMMENT = re.compile(r'"?(?:#(?![A-Z/0]{3,6}[!?]|N/A)|%|//|!)')  # but not a spreadsheet's #DIV/0!
_REMARK = re.compile(r"\s(?:#\s|//|%\s+\w)")
_RULE = re.compile(r'[\s,;|"=_*+:`-]*|```\w*')
# What MATLAB, R and Excel call columns that have no names.
_PLACEHOLDER = re.compile(r"(?:Var|V|X|[Cc]olumn ?)[0-9]+")
_SPACED_CELL = re.compile(r'"([^"]*)"|(\S+)')
_SPACED_HEADING = re.compile(r'"([^"]*)"|([^\s(\[]+(?:\s*[(\[][^()\[\]]*[)\]]|\s+(?:in|/)\s+\S+)?|\S+)')

Known = Callable[[Heading], bool]
Line = tuple[int, str]


@dataclass(frozen=True)
class Layout:
    """The cells of a table, still as text."""

    separator: str
    preamble: str  # the lines above the first row, less the header
    header_line: int  # 0 where there is no header
    headings: list[Heading]  # one for each column; nameless where there is no header
    lines: list[int]  # of each row in the file, from 1
    rows: list[list[str]]  # all as wide as `headings`


def numbered_lines(text: str, source: str) -> list[Line]:
    """The lines that hold more than separators and rules, with their numbers."""
    if text.count("\n") > LINE_LIMIT:
        raise InputError(f"{source}: has more than the limit of {LINE_LIMIT:,} lines. Keep fewer rows.")
    return [(number, line) for number, line in enumerate(text.split("\n"), 1) if not _RULE.fullmatch(line)]


def find_layout(lines: list[Line], source: str, known: Known) -> Layout:
    """Lay out the table. `known` tells the headings that the caller looks for, to tell a header from a title."""
    separator = _choose_separator(lines)
    first = _first_row(lines, separator, _notes_end(lines, separator, known))
    if first is None:
        return _header_alone(lines, source, known)
    width = len(_trimmed(_split(lines[first][1], separator)))
    place, headings = _find_header(lines[:first], separator, width, known, source)
    header_line, start = (lines[place][0], place + 1) if headings else (0, first)
    if start < first and (units := _unit_row(lines[start][1], separator, len(headings))):
        headings = [parse_heading(heading.text, unit) for heading, unit in zip(headings, units, strict=True)]
        start += 1
    body = [line for line in lines[start:] if not _is_comment(line[1], separator)]
    if headings:
        # Files that were joined end to end, or printed in pages, repeat their header.
        body = [line for line in body if line[1].lstrip("\ufeff") != lines[place][1]]
    numbers = [number for number, _ in body]
    rows = [_split(line, separator) for _, line in body]
    headings, rows = _square(headings, rows, numbers, separator, source)
    if all(_PLACEHOLDER.fullmatch(heading.text) for heading in headings):
        header_line = 0
    preamble = "\n".join(line for number, line in lines[:first] if number != header_line)
    return Layout(separator, preamble, header_line, headings, numbers, rows)


def _is_comment(line: str, separator: str) -> bool:
    line = line.lstrip()
    if line.startswith(";"):
        # Between semicolons, this may be a row whose first cell is blank.
        return separator != ";" or not any(map(is_number, _split(line, ";")))
    return _COMMENT.match(line) is not None


def _uncommented(line: str) -> str:
    return re.sub(r"^\s*[#%/!;]+\s*(?:columns?:|units?:)?", "", line, flags=re.IGNORECASE)


def _split(line: str, separator: str) -> list[str]:
    if '"' not in line:
        if ("#" in line or "/" in line or "%" in line) and (remark := _REMARK.search(line)):
            line = line[: remark.start()]
        if separator == SPACES:
            # Not `split()`: a no-break space groups digits.
            return [cell for cell in line.partition(";")[0].replace("\t", " ").split(" ") if cell]
        return [cell.strip() for cell in line.split(separator)]
    if separator == SPACES:
        return [inside or bare for inside, bare in _SPACED_CELL.findall(line)]
    try:
        cells = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error:
        return [line]
    # A spreadsheet that took the whole line for one cell saves it in quotes.
    if len(cells) == 1 and '"' not in cells[0]:
        cells = cells[0].split(separator)
    return [cell.strip() for cell in cells]


def _trimmed(cells: list[str]) -> list[str]:
    while cells and not cells[-1]:
        cells.pop()
    return cells


def _likeness(cells: list[str]) -> float:
    """The share of numbers among cells that make a row; zero for a title or a header."""
    filled = [cell for cell in islice(cells, 100) if not is_missing(cell)]
    numbers = sum(map(is_number, filled))
    is_row = numbers >= 2 and (2 * numbers >= len(filled) or (numbers >= 3 and is_number(filled[0])))
    return numbers / len(filled) if is_row and "=" not in filled else 0.0


def _choose_separator(lines: list[Line]) -> str:
    """The separator that turns most of the last lines into numbers. Titles are at the other end."""
    sample = list(islice((line[:2000] for _, line in reversed(lines) if not _is_comment(line, ";")), 25))
    scores = {separator: sum(_likeness(_split(line, separator)) for line in sample) for separator in _SEPARATORS}
    best = max(_SEPARATORS, key=scores.__getitem__)
    # Tabs are also spaces, so one cell with a space in it would otherwise tip the choice.
    return "\t" if best == SPACES and scores["\t"] and all("\t" in line for line in sample) else best


def _opening(lines: list[Line]) -> Iterator[Line]:
    length = 0
    for line in lines:
        if length > PREAMBLE_LIMIT:
            return
        length += len(line[1])
        yield line


def _notes_end(lines: list[Line], separator: str, known: Known) -> int:
    """The place of a header below notes that could pass for rows, such as `Re,500000,Ncrit,9`; otherwise 0."""
    widths = set()
    for place, (_, line) in enumerate(islice(_opening(lines), 100)):
        if _is_comment(line, separator):
            continue
        cells = _trimmed(_split(line, separator))
        if likeness := _likeness(cells):
            if likeness == 1:
                break
            widths.add(len(cells))
        elif not any(map(is_number, cells)) and sum(known(parse_heading(cell)) for cell in cells[:100]) >= 2:
            return 0 if len(cells) in widths else place
    return 0


def _first_row(lines: list[Line], separator: str, start: int) -> int | None:
    for place, (_, line) in islice(enumerate(_opening(lines)), start, None):
        if not _is_comment(line, separator) and _likeness(_split(line, separator)):
            # Rows above it that have lost a number still belong to the table.
            while place > start and _is_damaged_row(lines[place - 1][1], separator):
                place -= 1
            return place
    return None


def _is_damaged_row(line: str, separator: str) -> bool:
    cells = _split(line, separator)[:100]
    if _is_comment(line, separator) or not any(map(is_number, cells)):
        return False
    # `Mass,5` is a title, but `5,high` and `about 0,5` are rows.
    starts_as_row = separator != SPACES and any(map(is_number, cells[0].split())) and len(_trimmed(cells[:])) > 1
    return starts_as_row or all(is_missing(cell) or not re.search(r"[^\W\d]{2}", cell) for cell in cells)


def _heading_cells(line: str, separator: str, width: int) -> list[str]:
    """Split a header, whose names may hold spaces and whose separator may differ from that of the rows."""
    line = line[:PREAMBLE_LIMIT].replace("\uff08", "(").replace("\uff09", ")")
    ways = [] if separator == SPACES else [_split(line, separator)]
    if not ways or len(ways[0]) < 2:
        ways += [_split(line, other) for other in _SEPARATORS[:-1] if other in line]
        ways.append(re.split(r"\s{2,}", line.strip()))
        ways.append([inside or bare for inside, bare in _SPACED_HEADING.findall(line)])
    return next((cells for cells in ways if len(_trimmed(cells)) == width), max(ways, key=len))


def _find_header(above: list[Line], separator: str, width: int, known: Known, source: str) -> tuple[int, list[Heading]]:
    """The line above the rows that best names their columns, and its place."""
    best: tuple[int, int, list[Heading]] = (0, 0, [])
    for place, (number, line) in enumerate(above):
        commented = _is_comment(line, separator)
        if commented:
            line = _uncommented(line)
        cells = _heading_cells(line, separator, width)
        if not 2 <= len(cells) <= COLUMN_LIMIT or any(map(is_number, cells)):
            continue
        headings = [parse_heading(cell) for cell in cells]
        names = sum(map(known, headings))
        units = any(heading.unit for heading in headings)
        fits = len(cells) == width
        # Between spaces, and in a comment, any sentence splits into cells: ask for more evidence.
        if not commented and separator != SPACES and separator in line:
            accepted = names >= 2 or (fits and (names == 1 or place == len(above) - 1))
        else:
            leads = len(cells) > 2 and all(map(known, headings[:3]))
            accepted = leads or (fits and (names >= 2 or (units and (names > 0 or not commented))))
            if not accepted and names >= 2 and units and not commented:
                raise InputError(
                    f"{source}, line {number}: the header {quoted(line)} does not split into {width} names, one for "
                    "each column. Separate the names as the numbers are, with each unit in brackets."
                )
        score = 1 + min(names, 2)
        if accepted and score >= best[0] and not (best[2] and all(is_unit(cell.strip()) for cell in cells if cell)):
            best = (score, place, headings)
    return best[1], best[2]


def _unit_row(line: str, separator: str, width: int) -> list[str] | None:
    commented = _is_comment(line, separator)
    cells = _heading_cells(_uncommented(line) if commented else line, separator, width)
    if separator == SPACES and len(line.split()) == width and not commented:
        cells = line.split()
    fits = len(cells) == width or (len(cells) < width and separator != SPACES and not commented)
    has_units = (all if commented else any)(map(is_unit, cells))
    if fits and has_units and not any(is_number(cell) and cell != "1" for cell in cells):
        return cells + [""] * (width - len(cells))
    return None


def _header_alone(lines: list[Line], source: str, known: Known) -> Layout:
    """A header with no usable row below it: an empty table, or one whose rows will be refused by line."""
    for place, (number, line) in enumerate(_opening(lines)):
        for separator in _SEPARATORS:
            cells = _heading_cells(line, separator, 0) if separator in line else []
            headings = [parse_heading(cell) for cell in cells[:COLUMN_LIMIT]]
            if sum(map(known, headings)) >= 2 and not _is_comment(line, separator):
                body = [below for below in lines[place + 1 :] if not _is_comment(below[1], separator)]
                numbers = [below[0] for below in body]
                headings, rows = _square(
                    headings, [_split(row, separator) for _, row in body], numbers, separator, source
                )
                return Layout(separator, "", number, headings, numbers, rows)
    found = f"line {lines[0][0]} reads {quoted(lines[0][1])}" if lines else "the file is empty"
    raise InputError(
        f"{source}: found no rows of numbers ({found}). Write one row to a line, with two or more columns "
        "separated by commas, semicolons, tabs or spaces."
    )


def _square(
    headings: list[Heading], rows: list[list[str]], lines: list[int], separator: str, source: str
) -> tuple[list[Heading], list[list[str]]]:
    """Give every row the same columns, less those that are blank from top to bottom."""
    for row in rows:
        _trimmed(row)
    if separator == "\t" and len({len(row) for row in rows} | {len(headings) or len(rows[0])}) > 1:
        # Runs of tabs that only line the columns up leave the same number of cells in every row.
        named = [heading for heading in headings if heading.text]
        counts = {len(row) - row.count("") for row in rows}
        if len(counts | ({len(named)} if named else set())) == 1:
            headings, rows = named, [[cell for cell in row if cell] for row in rows]
    if separator == SPACES and rows and len(headings) > len(rows[0]) and len(rows[0]) > 3:
        # XFLR5 puts spaces inside the names of its later columns.
        headings = headings[:3] + [Heading("")] * (len(rows[0]) - 3) if headings[0].key == "alpha" else headings
    width = len(headings) or max(len(row) for row in rows[:2])
    if width > COLUMN_LIMIT or width * len(rows) > 50_000_000:
        raise InputError(
            f"{source}: has more than the limit of {COLUMN_LIMIT:,} columns or 50 million cells. Keep fewer."
        )
    for line, row in zip(lines, rows, strict=True):
        # Between spaces there is no telling which cell a short row lacks.
        if len(row) > width or (len(row) < width and separator == SPACES):
            advice = "With decimal commas, separate the columns by semicolons."
            raise InputError(
                f"{source}, line {line}: {quoted(separator.join(row))} has {len(row)} cells where the table has "
                f"{width} columns. {advice if separator == ',' else 'Give every row one cell for each column.'} "
                "Start a remark with #."
            )
        row.extend([""] * (width - len(row)))
    columns = [heading or Heading("") for heading, _ in zip_longest(headings, range(width))]
    kept = [index for index in range(width) if columns[index].text or any(row[index] for row in rows)]
    if len(kept) < width:
        return [columns[index] for index in kept], [[row[index] for index in kept] for row in rows]
    return columns, rows

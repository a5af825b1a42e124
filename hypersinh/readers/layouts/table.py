"""Tables with a row for each turn, entry or message: spreadsheets, forms, thought records, Daylio, tables in Word."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from hypersinh.errors import InputError
from hypersinh.readers.clocks import is_number, is_time, settle_times
from hypersinh.readers.columns import (
    Columns,
    column_key,
    count_words,
    find_columns,
    find_header,
    further_headers,
    is_role_cell,
    is_speech,
    is_stamp,
)
from hypersinh.readers.content import DITTO, Aside, Content, Doubt, Grid, Row, tidy
from hypersinh.readers.dates import is_date, split_date
from hypersinh.readers.layouts.dating import date_entries, date_messages, year_in
from hypersinh.readers.names import LONGEST_NAME, UNNAMED, is_field, name_key
from hypersinh.readers.parsed import ColumnsUsed, Item, Parsed, ReadOptions

_AS_ABOVE = (DITTO, '"', "”", "''")


@dataclass
class _Table:
    grid: Grid
    above: list[Row]
    """Its title and header."""
    names: list[str]
    rows: list[Row]
    columns: Columns
    has_header: bool

    def name(self, position: int | None) -> str | None:
        return None if position is None else self.names[position]


def read(content: Content, options: ReadOptions) -> Parsed | None:
    """In a document, the tables are used only if they hold most of the words. The rest is then set aside."""
    parsed = read_grids(content.grids, options, content.name, in_document=bool(content.lines))
    if parsed and content.lines:
        inside = {number for grid in content.grids for number in grid.lines}
        outside = [line for line in content.lines if line.number not in inside]
        if sum(len(line.text) for line in outside if line.text[-1:] in ".?!") > sum(len(i.text) for i in parsed.items):
            parsed.evidence = 0.1
        before, parsed.set_aside = parsed.set_aside, []
        for line in outside:
            parsed.put_aside(line, "Outside the table")
        parsed.set_aside += before
    return parsed


def read_grids(
    grids: Sequence[Grid], options: ReadOptions, name: str, *, in_document: bool = False, has_header: bool = False
) -> Parsed | None:
    """Sheets or tables that are laid out like the main one are read with it."""
    tables: list[_Table] = []
    for grid in grids:
        if grid.rows:
            tables.append(_table(_upright(grid), has_header, tables[-1] if tables else None))
    main = max(tables, key=_merit, default=None)
    if main is None or (in_document and not (_merit(main)[0] and _is_list(main))):
        return None
    for table in tables:
        _apply(options, table, is_main=table is main)
    if not main.columns.text:
        return None
    used = [table for table in tables if table.columns.text and _shape(table) == _shape(main)]
    speakers = {name_key(cell) for table in used for cell in _cells(table, table.columns.speaker)}
    is_journal = main.columns.date is not None and len(speakers) < 2 and options.kind != "transcript"
    parsed = Parsed("journal" if is_journal else "transcript")
    for table in tables:
        if table.columns.text and _shape(table) == _shape(main):
            _read_rows(table, parsed)
        else:
            parsed.set_aside += _whole_rows(table.grid, table.grid.rows, "In another table or sheet")
            if sum(count_words(cell) > 5 for row in table.grid.rows for cell in row.cells):
                message = "starts a table that is laid out differently, so it was set aside."
                parsed.doubts.append(Doubt(table.grid.place(table.grid.rows[0]), message))
    columns = main.columns
    parsed.columns = ColumnsUsed(
        main.names,
        [main.names[at] for at in columns.text],
        *map(main.name, (columns.speaker, columns.date, columns.start)),
    )
    if is_journal:
        date_entries(parsed, options, year_in(*(" ".join(row.cells) for row in main.above), name))
    elif any(item.written_start for item in parsed.items):
        if columns.date is not None:
            date_messages(parsed, options)
        unit = (main.name(columns.start) or "").lower().replace("_", " ").strip(")")
        parsed.doubts += settle_times(parsed.items, milliseconds=unit.endswith((" ms", "(ms", "milliseconds")))
    elif columns.date is not None:
        date_messages(parsed, options)
    return parsed


def _table(grid: Grid, has_header: bool, previous: _Table | None) -> _Table:
    at = 0 if has_header else find_header(grid.rows)
    width = max(len(row.cells) for row in grid.rows[:200])
    if at is None:
        # A title has one cell. A table that goes on from the one before has its columns.
        first = next((at for at, row in enumerate(grid.rows[:5]) if sum(map(bool, row.cells)) > 1), 0)
        header = previous.names if previous and previous.has_header and len(previous.names) == width else [""] * width
    else:
        header = [tidy(cell) for cell in grid.rows[at].cells]
        first = at + 1 + further_headers(header, grid.rows[at + 1 : at + 3])
        if grid.separator == " ":  # in a spreadsheet, a cell beyond the header is a column with no name
            header += [""] * (max(len(row.cells) for row in grid.rows) - len(header))
    keys = list(map(column_key, header))
    rows = [
        row
        for row in grid.rows[first:]
        if not any(keys) or len(keys) == 1 or not row.cells or column_key(row.cells[0]) != keys[0]
        or list(map(column_key, row.cells)) != keys
    ]  # fmt: skip
    names, taken = [], set()
    for number, name in enumerate(header, 1):
        names.append(f"{name} ({number})" if name in taken else name or f"Column {number}")
        taken.add(name or "\n")
    roles = [at for at, name in enumerate(header) if is_role_cell(name)]
    if len(roles) > 1 and all(any(count_words("".join(row.cells[at : at + 1])) > 2 for row in rows) for at in roles):
        return _table(_by_speaker(grid, first, header, roles), True, None)
    whole = [row for row in rows if len(row.cells) == len(header)]
    columns = find_columns(header, whole if 2 * len(whole) > len(rows) else rows)
    return _Table(grid, grid.rows[:first], names, rows, columns, any(keys))


def _upright(grid: Grid) -> Grid:
    """A table with a column for each date, as one with a row for each."""
    top, width = grid.rows[0], max(len(row.cells) for row in grid.rows)
    dates = sum(is_date(tidy(cell)) for cell in top.cells)
    if dates < max(2, len(top.cells) - 1) or len(grid.rows) > 50 or width > 400:
        return grid
    columns = zip_longest(*(row.cells for row in grid.rows), fillvalue="")
    rows = [Row(number, list(cells)) for number, cells in enumerate(columns, 1)]
    return grid._replace(rows=rows, unit=re.sub("(?i)(row|line)$", "column", grid.unit).capitalize())


def _by_speaker(grid: Grid, first: int, header: list[str], roles: list[int]) -> Grid:
    """A table with a column for each speaker, as one with a row for each turn."""
    others = [at for at in range(len(header)) if at not in roles]
    rows = [Row(grid.rows[first - 1].line, ["Speaker", "Text", *(header[at] for at in others)])]
    for row in grid.rows[: first - 1] + grid.rows[first:]:
        cells = row.cells + [""] * (len(header) - len(row.cells))
        rest = [cells[at] for at in others] + cells[len(header) :]
        is_title = row.line < rows[0].line
        spoken = [at for at in roles if cells[at].strip()] or roles[:1]
        rows += [Row(row.line, ["" if is_title else header[at], cells[at], *rest]) for at in spoken]
    return grid._replace(rows=rows)


def _merit(table: _Table) -> tuple[bool, int]:
    words = sum(len(cell) for at in table.columns.text for cell in _cells(table, at))
    return bool(words) and (any(_shape(table)) or table.columns.start is not None), words


def _is_list(table: _Table) -> bool:
    """Whether a table in a document lists turns or entries, and is not a form with a label before each answer."""
    labels = list(_cells(table, 0))
    return table.has_header or 2 * sum(map(is_field, labels)) < len(labels) or not labels


def _shape(table: _Table) -> tuple[bool, bool]:
    return table.columns.speaker is not None, table.columns.date is not None


def _cells(table: _Table, position: int | None) -> Iterator[str]:
    """Those that are filled, in rows that have more than one."""
    if position is not None:
        rows = (row for row in table.rows if len(row.cells) > max(position, len(table.names) > 1))
        yield from (row.cells[position] for row in rows if row.cells[position].strip() not in ("", *_AS_ABOVE))


def _apply(options: ReadOptions, table: _Table, *, is_main: bool) -> None:
    """Use the columns that the user chose. "none" says that there is no such column."""
    keys = [tidy(name).casefold() for name in table.names]

    def position(name: str, option: str) -> int | None:
        if tidy(name).casefold() in keys:
            return keys.index(tidy(name).casefold())
        if is_main and (name != "none" or option == "text_columns"):
            raise InputError(f"{option} names no column of this table. Leave it out to see the columns.", option)
        return None

    columns = table.columns
    if options.speaker_column:
        columns.speaker = position(options.speaker_column, "speaker_column")
    if options.date_column:
        columns.date = position(options.date_column, "date_column")
    if options.time_column:
        columns.start = position(options.time_column, "time_column")
    chosen = [position(name, "text_columns") for name in options.text_columns]
    columns.text = [at for at in columns.text if at not in (columns.speaker, columns.date, columns.start)]
    if chosen:
        columns.text = [at for at in chosen if at is not None]
    columns.chosen = bool(chosen)


def _read_rows(table: _Table, parsed: Parsed) -> None:
    columns, grid, width = table.columns, table.grid, len(table.names)
    header = table.above[-1:] if table.has_header else []
    parsed.set_aside += _whole_rows(grid, table.above, "The table's title or header") if grid.unit != "Record" else []
    _choose_text(table, parsed, grid.place((header or table.rows)[0]))
    used = {*columns.text, columns.speaker, columns.date, columns.start, columns.end}
    unused: dict[int, dict[str, list[int]]] = {at: defaultdict(list) for at in range(width) if at not in used}
    in_order = sorted(columns.text, key=lambda at: (not _is_title(table.names[at]), at))
    # Beside a date, a time is that of the day, unless it counts from the start of a recording.
    of_day = parsed.kind == "journal" or not re.match(r"\W?0?0:", next(_cells(table, columns.start), ""))
    speaker = date = ""
    for row in table.rows:
        place, cells = grid.place(row), _regular(row, table, parsed)
        written = {at: tidy(cells[at]) for at in used if at is not None and at not in columns.text}
        who, when, start, end = (written.get(-1 if at is None else at, "") for at in columns.others())
        text = "\n\n".join(filter(None, (cells[at].strip().strip(DITTO) for at in in_order)))
        for at, rows_of in unused.items():
            if value := cells[at].strip().strip(DITTO):
                rows_of[value].append(row.line)
        when, beside_date = split_date(when)
        text = "\n\n".join(filter(None, (beside_date, _without_tags(text))))
        if columns.date is not None and not when and is_number(text) and not count_words(text):  # a total
            start, text = f"{start} {text}", ""
        if len(who) > LONGEST_NAME:
            who, text = "", f"{who}\n{text}"
        if not text and "".join(cells).strip():
            labels = " ".join(filter(None, (who, when, start, end))).strip(DITTO)
            parsed.set_aside += [Aside(labels, "A row with no words", place)] if labels else []
        if text and columns.speaker is not None and not who and parsed.kind == "transcript":
            parsed.doubts.append(Doubt(place, "names no speaker, so its words count as no one's."))
        if text and columns.date is not None and not when and date and parsed.kind == "journal":
            parsed.doubts.append(Doubt(place, "has no date, so it was given the date above it."))
        speaker = speaker if who in _AS_ABOVE else who.rstrip(":")
        date = date if when in _AS_ABOVE or (not when and parsed.kind == "journal") else when
        if text:
            item = Item([text], place, row.line, speaker or UNNAMED, written_start=start, written_end=end)
            item.written_date = date
            if of_day and ":" in start and ":" not in date and is_stamp(date) and start.count(":") < 3 and not end:
                item.written_date, item.written_start = f"{date} {start}", ""
            elif start and not (is_time(start) or is_number(start)):
                parsed.set_aside.append(Aside(start, "A time that cannot be read", place))
            parsed.items.append(item)
    for at, rows_of in unused.items():
        parsed.set_aside += _unused_column(table.names[at], rows_of, grid.unit)


def _without_tags(text: str) -> str:
    """Daylio and some forms save rich text as HTML."""
    if "<" not in text or not re.search(r"<br ?/?>|</(?:p|div|b|i|u|li|strong|em)>", text):
        return text
    from hypersinh.readers.containers.markup import html_text

    return html_text(re.sub(r"<(?!/?[a-z]{1,6}(?: [a-z-]+=[^<>]*| ?/)?>)", "&lt;", text).replace("\n", "<br>"))


def _is_title(name: str) -> bool:
    return column_key(name) in ("title", "note title", "entry title", "subject")


def _choose_text(table: _Table, parsed: Parsed, place: str) -> None:
    """A journal's columns of words are all its writer's. In a transcript, the others are usually someone's notes."""
    columns = table.columns
    if columns.chosen or sum(not _is_title(table.names[at]) for at in columns.text) < 2:
        return
    names = ", ".join(f"“{table.names[at][:60]}”" for at in sorted(columns.text)[:8])
    has_speech = is_speech(table.names[columns.text[0]])
    is_form = not has_speech and (columns.date is not None or (columns.speaker, columns.start) == (None, None))
    if parsed.kind == "journal" or is_form:
        parsed.doubts.append(Doubt(place, f"names several columns of words ({names}). They were read together."))
    else:
        longest = max(columns.text, key=lambda at: sum(map(len, _cells(table, at))))
        columns.text = [columns.text[0] if has_speech else longest]
        message = f"Only “{table.names[columns.text[0]][:60]}” was read as speech, and the rest was set aside."
        parsed.doubts.append(Doubt(place, f"names several columns of words ({names}). {message}"))


def _regular(row: Row, table: _Table, parsed: Parsed) -> list[str]:
    """The row with a cell for each column. Cells that are too many or too few are taken to be the words."""
    cells, width, text = list(row.cells), len(table.names), table.columns.text[0]
    while len(cells) > width and not cells[-1].strip():
        cells.pop()
    filled = [at for at, cell in enumerate(cells) if cell.strip()]
    if len(cells) > width:
        extra = len(cells) - width
        cells[text : text + extra + 1] = [table.grid.separator.join(cells[text : text + extra + 1])]
        message = "has more cells than the header, so the extra ones were read as part of its words."
        parsed.doubts.append(Doubt(table.grid.place(row), message))
    elif filled and not set(filled) & set(table.columns.text) and filled[0] == 0:
        is_label = is_stamp(tidy(cells[0])) or count_words(cells[0]) < 3 or is_role_cell(cells[0])
        is_short = len(cells) <= text and count_words(cells[filled[-1]]) > 2
        if not is_label and (len(filled) == 1 or is_short):
            return [table.grid.separator.join(cells[at] for at in filled) * (at == text) for at in range(width)]
        if is_short and len(filled) > 1:
            parsed.doubts.append(Doubt(table.grid.place(row), "has fewer cells than the header. Check its words."))
            cells[filled[-1] :] = [*[""] * (text - filled[-1]), cells[filled[-1]]]
    return cells + [""] * (width - len(cells))


def _whole_rows(grid: Grid, rows: Sequence[Row], reason: str) -> Iterator[Aside]:
    for row in rows:
        if text := " · ".join(filter(None, (tidy(cell).strip(DITTO) for cell in row.cells))):
            yield Aside(text, reason, grid.place(row))


def _unused_column(name: str, rows_of: dict[str, list[int]], unit: str) -> Iterator[Aside]:
    """Each different value that has words, with its rows, and then all the numbers and codes together."""
    reason, codes = f"The column “{name[:200]}”", []
    for value, rows in rows_of.items():
        if count_words(value):
            more = f" and {len(rows) - 5:,} more" * (len(rows) > 5)
            text = f"{name} {value}" if name.endswith("?") else value  # "Yes" means nothing without its question
            yield Aside(text, reason, f"{unit}{'s' * (len(rows) > 1)} {', '.join(map(str, rows[:5]))}{more}")
        else:
            codes.append(value)
    if codes:
        yield Aside(", ".join(codes), reason, "Numbers and codes")

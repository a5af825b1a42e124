import csv
import gzip
import io
import json

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.errors import HypersinhError, InputError, TooLargeError
from hypersinh.readers.folders import image_files
from hypersinh.readers.tables import open_table, open_texts, read_table, words_of

HEADER = ["text", "label"]
ROWS = [["Tired, again; so tired", "sleep"], ['She said "no".\nThen left.', "None"], ["N/A", "café"], ["=1+1", "7"]]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]


def delimited(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue().encode()


def workbook(*sheets, hidden=(), **cells):
    book, file = openpyxl.Workbook(), io.BytesIO()  # its first sheet stays empty
    for number, rows in enumerate(sheets):
        sheet = book.create_sheet()
        sheet.sheet_state = "hidden" if number in hidden else "visible"
        for row in rows:
            sheet.append(row)
            for cell in sheet[sheet.max_row]:
                cell.data_type = "s" if cell.data_type == "f" else cell.data_type
        for place, value in cells.items():
            sheet[place] = value
    book.save(file)
    return file.getvalue()


def read(data, suffix=".csv", wanted=HEADER):
    table = read_table(io.BytesIO(data), suffix, wanted)
    return [[row.cells[table.index(name)] for name in wanted] for row in table.rows]


CLEAN = delimited([HEADER, *ROWS])
SAVED_AS = {
    "clean.csv": CLEAN,
    "byte-order-mark.csv": b"\xef\xbb\xbf" + CLEAN,
    "windows.csv": CLEAN.decode().encode("cp1252"),
    "unicode-text.txt": delimited([HEADER, *ROWS], delimiter="\t").decode().encode("utf-16"),
    "old-mac.csv": CLEAN.replace(b"\r\n", b"\r"),
    "semicolons.csv": b"sep=;\n" + delimited([HEADER, *ROWS], delimiter=";"),
    "tabs.tsv": delimited([HEADER, *ROWS], delimiter="\t"),
    "all-quoted.CSV": delimited([HEADER, *ROWS], quoting=csv.QUOTE_ALL),
    "capitals.csv": delimited([["Text", " LABEL "], *ROWS]),
    "title.csv": delimited([["Notes, with a label each"], [], HEADER, *ROWS]),
    "blank-rows.csv": delimited([HEADER, [], *ROWS[:2], ["", " "], *ROWS[2:], [], []]),
    "other-columns.csv": delimited([["", "label", "How was\nthe week?", "text"], *([1, b, "", a] for a, b in ROWS)]),
    "trailing-commas.csv": delimited([HEADER + [""] * 16_382, *([*row, "", ""] for row in ROWS)]),
    "joined.csv": delimited([HEADER, *ROWS[:2]]) + b"\xef\xbb\xbf" + delimited([HEADER, *ROWS[2:]]),
    "fenced.csv": b"```csv\n" + CLEAN + b"```\n",
    "list.jsonl": json.dumps(RECORDS, indent=2).encode(),
    "packed.csv.gz": gzip.compress(CLEAN),
    "lines.jsonl": "\n\n".join(map(json.dumps, RECORDS)).encode(),
    "list.json": json.dumps(RECORDS, indent=2).encode(),
    "wrapped.json": json.dumps({"title": "Notes", "rows": RECORDS}).encode(),
    "excel.xlsx": workbook([["Notes"], [], HEADER, *ROWS[:3], [], ["=1+1", 7]]),
    "hidden-sheet.xlsx": workbook([HEADER, ["old", "draft"]], [HEADER, *ROWS], hidden=[0]),
}


@pytest.mark.parametrize("name", SAVED_AS)
def test_every_way_of_saving_gives_the_same_rows(tmp_path, name):
    (tmp_path / name).write_bytes(SAVED_AS[name])
    with open_table(tmp_path / name, HEADER) as table:
        assert [[row.cells[table.index(column)] for column in HEADER] for row in table.rows] == ROWS


FAULTS = {
    "empty.csv": (b"", "The file is empty"),
    "empty.jsonl": (b"\n", "The file is empty"),
    "no-label.csv": (b"text;tag\nprivate;x\n", "no 'label' column"),
    "no-header.csv": (b"private,work\n", "no 'text' and no 'label' column"),
    "twice.csv": (b"text,label,Label\nprivate,a,b\n", "two columns named 'label'"),
    "bare-comma.csv": (b'Title\ntext,label\n"two\nlines",a\nprivate, words,b\n', "Line 5 has 3 cells"),
    "open-quote.csv": (b'text,label\nfine,a\n"private,b\nmore,c\n', "Line 3 has a stray quotation mark"),
    "half.csv.gz": (gzip.compress(CLEAN)[:-20], "damaged"),
    "half.xlsx": (SAVED_AS["excel.xlsx"][:2000], "damaged"),
    "two-sheets.xlsx": (workbook([HEADER, *ROWS], [HEADER, *ROWS]), "2 sheets have the wanted columns"),
    "bad.jsonl": (b'{"text": "a", "label": "b"}\n{"text": private}\n', "not valid JSON: expected value at line 2"),
    "half-a-character.jsonl": (b'{"text": "private \\ud83d", "label": "b"}', "not valid JSON"),
    "lines.json": (SAVED_AS["lines.jsonl"], "name it .jsonl"),
    "deep.json": (b"[" * 100_000, "recursion limit"),
    "strings.json": (b'["private"]', "Record 1 is not a JSON object"),
    "notes.pdf": (b"%PDF private", "must be .csv"),
}


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_names_the_file_and_the_cause_but_no_content(tmp_path, name):
    data, cause = FAULTS[name]
    (tmp_path / name).write_bytes(data)
    with pytest.raises(HypersinhError, match=f"^{name}: .*{cause}") as caught, open_table(tmp_path / name, HEADER) as t:
        t.index("label"), list(t.rows)
    assert "private" not in str(caught.value)


@pytest.mark.parametrize(
    ("suffix", "data", "kept"),
    [
        (".csv", b"id,text\n1,a\n2,b,c\n3,d", ["2", "b, c"]),
        (".jsonl", b'\n{"id": 1, "text": "a"}\n{"id": 2, "te\n{"id": 3, "text": "d"}', ["", ""]),
    ],
)
def test_a_bad_row_can_be_kept_and_marked(suffix, data, kept):
    rows = list(read_table(io.BytesIO(data), suffix, ["text"], keep_bad_rows=True).rows)
    assert [row.cells for row in rows] == [["1", "a"], kept, ["3", "d"]]
    assert ["line 3" in (row.problem or "").lower() for row in rows] == [False, True, False]


def test_a_lone_column_keeps_every_row_and_its_commas():
    assert read(b'text\nTired, again\n"Fine, thanks"\nText\n', wanted=["text"]) == [
        ["Tired, again"],
        ["Fine, thanks"],
        ["Text"],
    ]


@pytest.mark.parametrize(
    ("rows", "others", "texts"),
    [
        ([["Notes", "Text"], ["seen by Ruth today", "Low."]], [], ["Low."]),
        ([["id", "Message"], [1, "Low."]], [], ["Low."]),
        ([["Inbox"], ["Timestamp", "How was today?"], ["2026-03-14", "I felt very low."]], [], ["I felt very low."]),
        ([["Subject", "Body", "label"], ["Help", "I feel low.", "low mood"]], ["label"], ["Help\n\nI feel low."]),
        (
            [["StartDate", "Q2"], ["Start Date", "Why?"], ['{"ImportId":"a"}', "{}"], ["2026-03-14", "I felt so low."]],
            [],
            ["I felt so low."],
        ),
    ],
)
@pytest.mark.parametrize(("name", "save"), [("a.csv", delimited), ("a.xlsx", workbook)])
def test_the_words_are_found_as_for_a_report(tmp_path, name, save, rows, others, texts):
    (tmp_path / name).write_bytes(save(rows))
    with open_texts(tmp_path / name, others=others) as (table, positions):
        assert [words_of(row, positions) for row in table.rows] == texts


def test_json_values_become_cells():
    record = b'{"text": 3.0, "label": ["a", "b"]}\n{"text": "x", "label": NaN}\n{"Text": "y", "label": null}'
    assert read(record, ".jsonl") == [["3", "a|b"], ["x", ""], ["y", ""]]


def test_rows_of_a_sheet_have_excels_numbers():
    table = read_table(io.BytesIO(workbook([], C5="text", C7="hello")), ".xlsx", ["text"])
    assert [(row.line, row.cells[table.index("text")]) for row in table.rows] == [(7, "hello")]


def test_a_far_stray_cell_is_refused_before_the_sheet_is_laid_out():
    with pytest.raises(TooLargeError, match="reaches to CA1048576"):
        read(workbook([HEADER, *ROWS], CA1048576="x"), ".xlsx")


def test_too_many_columns_are_refused():
    with pytest.raises(TooLargeError, match="5,002 columns; the limit is 4,096"):
        read(delimited([[*HEADER, *range(5000)]]))


cells = st.text(st.characters(codec="utf-8", exclude_characters="\r\0")).map(lambda text: f"x{text}")


@given(st.lists(st.lists(cells, min_size=2, max_size=2), max_size=5), st.sampled_from(",;\t|"))
def test_any_cells_survive_any_separator(rows, mark):
    assert read(delimited([HEADER, *rows], delimiter=mark)) == rows


@given(st.sampled_from(["clean.csv", "lines.jsonl", "excel.xlsx"]), st.floats(0, 1), st.binary(max_size=8))
def test_a_damaged_file_is_read_or_refused_clearly(name, place, noise):
    data, cut = SAVED_AS[name], int(place * len(SAVED_AS[name]))
    try:
        rows = read(data[:cut] + noise + data[cut + len(noise) :], "." + name.partition(".")[2])
    except InputError as error:
        assert error.field == "file"
    else:
        assert all(isinstance(cell, str) for row in rows for cell in row)


def test_a_folder_gives_each_visible_image_once(tmp_path):
    for name in ("b/2.JPG", "a.png", "b/._2.JPG", "__MACOSX/3.png", "notes.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert list(image_files(tmp_path)) == [tmp_path / "a.png", tmp_path / "b/2.JPG"]

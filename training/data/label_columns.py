"""Which columns of a table hold its labels, when none has the name that was asked for."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from hypersinh.readers.columns import column_key
from hypersinh.readers.tables import NoHeaderError, Table, Wanted, alternatives, open_table

from ..options import Columns
from .annotation_tools import ANNOTATION, RESPONSES, flat_records

LABEL_COLUMNS = ("label", "labels")
ROBOFLOW_TABLE = "_classes.csv"
TOOLS_COLUMNS = (("accept", "answer"), ("annotation", "annotation_agent"), ("cats",))
"""Where Prodigy, Argilla 1 and spaCy put the labels, then any column by which to know the tool."""
BOOKKEEPING = {ANNOTATION, "annotator", "id", "created_at", "updated_at", "lead_time", "status", "_server_id"}

LabelColumns = dict[str | tuple[str, ...], str]
"""Each column's name, or names of which any will do, and the label that a tick stands for, if not that name."""


def named_columns(columns: Columns) -> LabelColumns:
    if columns.label == "label":
        return {LABEL_COLUMNS: ""}
    return dict.fromkeys(map(str.strip, columns.label.split(",")), "")


def other_columns(path: Path, columns: Columns, inputs: Sequence[str]) -> LabelColumns:
    """`inputs` are the names that the column of texts or files may have."""
    asked, is_default = named_columns(columns), columns.label == "label"
    if _has(path, list(asked)):
        return asked
    if not is_default and _has(path, [whole := columns.label.removesuffix(RESPONSES)]):
        return {whole: ""}  # a question with commas in it, or Argilla's name for one
    # With the inputs' column beside them, these names cannot be a row of data.
    for names in TOOLS_COLUMNS if is_default else ():
        if _has(path, [*names, tuple(inputs)]):
            return {names[0]: ""}
    if is_default and len(columns.known) > 1 and _has(path, [*columns.known, tuple(inputs)]):
        return dict.fromkeys(columns.known, "")

    header = _header(path, [(*inputs, columns.label)]) or _header(path, [])
    if len(family := _options_of(columns.label, header)) > 1:
        return family
    others = {column_key(name) for name in (*inputs, *BOOKKEEPING, "")}
    rest, is_tools = [name for name in header if column_key(name) not in others], _has(path, [ANNOTATION])
    if is_default and (path.name == ROBOFLOW_TABLE or (is_tools and len(rest) == 1)):
        return dict.fromkeys(rest, "")
    absent = [name for name in asked if not _has(path, [name])]
    missing = "'label' or 'labels'" if is_default else " and no ".join(map(repr, absent or asked))
    # Only a tool's header is listed. Any other first row may be someone's words.
    choices = f" It has: {', '.join(rest[:12])}." if is_tools and rest else ""
    raise NoHeaderError(
        f"{path.name}: The table has no {missing} column.{choices} It needs a header row, and --label-column names "
        "the column of labels, or a column for each label with commas between.",
        "file",
    )


def _header(path: Path, wanted: Wanted) -> list[str]:
    with suppress(NoHeaderError), open_table(path, wanted, reshape=flat_records) as table:
        return [name.strip() for name in table.columns]
    return []


def _has(path: Path, wanted: Wanted) -> bool:
    table = Table(_header(path, wanted), iter([]))
    return all(table.position(*alternatives(names)) is not None for names in wanted)


def _options_of(question: str, header: Sequence[str]) -> LabelColumns:
    """As REDCap, SurveyMonkey, LimeSurvey and KoboToolbox name them: `q___a`, `q (choice=a)`, `q [a]` or `q/a`."""
    option = re.compile(
        rf"{re.escape(question.strip())}(?:___(.+)|\s*\(choice=(.+)\)|\s*\[(.+)\]|/(.+))", re.IGNORECASE
    )
    return {name: found[found.lastindex or 0].strip() for name in header if (found := option.fullmatch(name))}

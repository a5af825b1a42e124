"""Whole tables as annotation and survey tools export them."""

import json

import pytest

from hypersinh.errors import InputError
from hypersinh.training import evaluate_model, train_text
from hypersinh.training.data.gathering import gather
from hypersinh.training.data.targets import infer_targets
from hypersinh.training.options import ImageOptions, TextOptions
from tests.support.training_data import QUICK, text_rows, write_folders, write_table

ROWS = [(text, label.split("|")) for text, label in text_rows(("work", "sleep", "sleep|work"), 8)]
NAMES = ("sleep", "work")
QUESTION = "What is it about, mostly?"
UNSEEN = "Nobody has looked at this one."


def table(folder, header, cells, *above):
    return write_table(folder / "a.csv", [*above, *(cells(text, labels) for text, labels in ROWS)], header)


def records(folder, record, *more, name="a.jsonl"):
    found = [*(record(text, labels) for text, labels in ROWS), *more]
    text = json.dumps(found, indent=1) if name == "a.json" else "\n".join(map(json.dumps, found))
    (folder / name).write_text(text)
    return folder / name


def studio_task(text, labels, cancelled=False):
    result = [{"from_name": "topic", "to_name": "text", "type": "choices", "value": {"choices": labels}}]
    annotations = [{"id": 7, "completed_by": 1, "result": result, "was_cancelled": cancelled}]
    return {"id": 1, "annotations": annotations, "predictions": [], "data": {"text": text}, "project": 1}


def studio_min(text, labels):
    topic = labels[0] if len(labels) == 1 else {"choices": labels}
    return {"text": text, "id": 1, "topic": topic, "annotator": 1, "annotation_id": 7, "lead_time": 3.2}


def prodigy(text, labels, answer="accept"):
    return {"text": text, "label": "Topic", "options": [{"id": n} for n in NAMES], "accept": labels, "answer": answer}


def argilla(text, labels):
    return {"id": "a", "fields": {"text": text}, "responses": {"topic": [{"value": labels}]} if labels else {}}


def argilla_flat(text, labels, status="submitted"):
    responses = {"topic.responses": [labels], "topic.responses.status": [status], "topic.suggestion": ["pets"]}
    return {"id": "a", "status": "completed", "text": text, **responses}


def ticks(yes, no):
    return lambda text, labels: (text, *(yes if name in labels else no for name in NAMES))


def monkey(text, labels):
    return ("114", "428", text, *(name if name in labels else "" for name in NAMES), "")


def form(join):
    return lambda folder: table(
        folder,
        ("Timestamp", "How was today?", QUESTION),
        lambda text, labels: ("2026/03/14 8:00:00", text, join(labels)),
    )


EXPORTS = {
    "Label Studio": (
        lambda f: records(
            f, studio_task, studio_task(UNSEEN, [], True), studio_task(UNSEEN, []) | {"annotations": []}, name="a.json"
        ),
        "label",
    ),
    "Label Studio JSON-MIN": (lambda f: records(f, studio_min, {"text": UNSEEN, "id": 9}, name="a.json"), "label"),
    "doccano": (lambda f: records(f, lambda t, ls: {"id": 1, "text": t, "label": ls, "Comments": []}), "label"),
    "doccano spans": (lambda f: records(f, lambda t, ls: {"text": t, "label": [[0, 4, n] for n in ls]}), "label"),
    "Prodigy": (lambda f: records(f, prodigy, prodigy(UNSEEN, [], "ignore"), prodigy(UNSEEN, [], "reject")), "label"),
    "spaCy": (lambda f: records(f, lambda t, ls: {"text": t, "cats": {n: float(n in ls) for n in NAMES}}), "label"),
    "Argilla": (lambda f: records(f, argilla, argilla(UNSEEN, None), name="a.json"), "label"),
    "Argilla flattened": (lambda f: records(f, argilla_flat, argilla_flat(UNSEEN, ["pets"], "discarded")), "topic"),
    "Google Forms": (form(";".join), QUESTION),
    "Google Sheets": (form(", ".join), QUESTION),
    "Microsoft Forms": (form(lambda labels: "".join(f"{label};" for label in labels)), QUESTION),
    "SurveyMonkey": (
        lambda f: table(
            f,
            ("Respondent ID", "Collector ID", "How was today?", QUESTION, "", ""),
            monkey,
            ("", "", "Open-Ended Response", *NAMES, "Other (please specify)"),
        ),
        QUESTION,
    ),
    "REDCap": (lambda f: table(f, ("text", "topic___sleep", "topic___work"), ticks(1, 0)), "topic"),
    "REDCap labels": (
        lambda f: table(f, ("text", *(f"Topic (choice={n})" for n in NAMES)), ticks("Checked", "Unchecked")),
        "topic",
    ),
    "floats": (lambda f: table(f, ("text", *NAMES), ticks(1.0, 0.0)), "sleep,work"),
    "first and second label": (
        lambda f: table(f, ("text", "first", "second"), lambda t, ls: (t, *ls, "")[:3]),
        "first,second",
    ),
}


def read(file, **options):
    given = TextOptions(**options)
    examples, _ = gather(file, given)
    return examples, infer_targets(examples, given.task, given.label_column)


@pytest.mark.parametrize("tool", EXPORTS)
def test_an_export_gives_its_texts_and_labels(tool, tmp_path):
    write, column = EXPORTS[tool]
    examples, targets = read(write(tmp_path), label_column=column)
    assert examples.inputs == [text for text, _ in ROWS]
    assert (targets.task, targets.labels) == ("multilabel", list(NAMES))
    assert targets.values.tolist() == [[name in labels for name in NAMES] for _, labels in ROWS]


def test_prodigys_rejected_rows_do_not_have_their_label(tmp_path):
    def asked(label):
        return lambda t, ls: {"text": t, "label": label(ls), "answer": "accept" if "sleep" in ls else "reject"}

    _, targets = read(records(tmp_path, asked(lambda _: "SLEEP")))
    assert (targets.labels, targets.values.sum(axis=0).tolist()) == (["not SLEEP", "SLEEP"], [8, 16])
    with pytest.raises(InputError, match="Line 1 rejects a label"):
        read(records(tmp_path, asked(lambda labels: labels[0])))


@pytest.mark.parametrize("marks", [(1, 0, 11), ("TRUE", "FALSE", "maybe")])
def test_one_stray_mark_is_reported_and_does_not_change_the_task(marks, tmp_path):
    file = table(tmp_path, ("text", *NAMES), ticks(*marks[:2]), ("Hm.", marks[0], marks[2]))
    with pytest.raises(InputError, match="Line 2 has neither yes nor no under 'work'"):
        read(file, label_column="sleep,work")


def test_a_missing_label_column_names_the_option(tmp_path):
    with pytest.raises(InputError, match=r"no 'label' or 'labels' column\..*--label-column"):
        read(table(tmp_path, ("text", *NAMES), ticks(1, 0)))
    with pytest.raises(InputError, match=r"no 'wrok' column"):
        read(tmp_path / "a.csv", label_column="sleep,wrok")
    with pytest.raises(InputError, match="--label-column"):
        read(table(tmp_path, ("text", "animal"), lambda text, _: (text, "cats")))


def test_evaluate_and_a_correction_read_the_models_own_columns(tmp_path):
    file = table(tmp_path, ("Q1", "Q2", "topic"), lambda t, ls: (f"Not about {t}", t, "#".join(ls)))
    train_text(file, "a", text_column="Q2", label_column="topic", **QUICK)
    scores = evaluate_model("a", file).per_label
    assert train_text(file, "b", from_="a").scores.per_label["sleep"]["rows"] == scores["sleep"]["rows"] == 16
    assert evaluate_model("a", table(tmp_path, ("text", *NAMES), ticks("x", ""))).per_label == scores
    joined = write_table(file, [(text, "work#sleep") for text, _ in ROWS[-2:]])
    assert [label["rows"] for label in evaluate_model("a", joined).per_label.values()] == [2, 2]


def test_roboflows_folders_are_splits_with_a_table_each(tmp_path):
    for part, each in [("train", 3), ("valid", 2), ("test", 1)]:
        rows = []
        for file in sorted(write_folders(tmp_path / "set" / part, ("green", "red"), each).glob("*/*.png")):
            colour = file.parent.name
            rows.append(
                (
                    file.rename(file.parents[1] / f"{colour}{file.name}").name,
                    f" {colour == 'green':d}",
                    f" {colour == 'red':d}",
                )
            )
        write_table(tmp_path / "set" / part / "_classes.csv", rows, ("filename", " green", " red"))
    examples, sides = gather(tmp_path / "set", ImageOptions())
    assert sides.tolist() == [0] * 6 + [1] * 4 + [2] * 2
    assert all(file.name.startswith(label) for file, label in zip(examples.inputs, examples.labels, strict=True))
    assert set(examples.labels) == {"green", "red"}

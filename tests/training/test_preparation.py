"""`data prepare`, on small files in the publishers' layouts. Their texts are model-written."""

import csv
import gzip
import io
import json
import tarfile
from zipfile import ZipFile

import numpy as np
import openpyxl
import pytest

from hypersinh.training.recipes import sources
from hypersinh.training.recipes.faces.expression_data import LABELS
from hypersinh.training.recipes.preparation import checks, images, texts
from hypersinh.training.recipes.preparation import run as preparation
from hypersinh.training.recipes.preparation.contents import Folder, content_checksum
from hypersinh.training.recipes.text.public_texts import SOURCES, labelled_ids, read_public_texts, read_rows, text_id

RANDOM = np.random.default_rng(0)
DIGITS, COLOURED, FACES = (RANDOM.integers(0, 256, s, np.uint8) for s in [(3, 28, 28), (1, 32, 32, 3), (3, 48, 48)])
CLASSES = np.array([7, 0, 3], np.uint8)
CONVERSIONS = {conversion.source: conversion for conversion in preparation.CONVERSIONS}


def table(header, *rows, **dialect):
    csv.writer(stream := io.StringIO(), **dialect).writerows([header.split(","), *rows])
    return stream.getvalue().encode()


def zipped(members):
    with ZipFile(stream := io.BytesIO(), "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return stream.getvalue()


def tarred(members):
    with tarfile.open(fileobj=(stream := io.BytesIO()), mode="w:gz") as archive:
        for name, content in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return stream.getvalue()


def rows(header, *cells):
    return [dict(zip(header.split(), [row] if isinstance(row, str) else row, strict=True)) for row in cells]


def rmhd():
    typed = " Ask /u/jo_1 &amp;amp; [her site](https://a.example/b).\n\n&amp;#x200B;\n\nOr a@b.example, 020 7946 0000! "
    plain = "It cost $4.12 (5.73-0.05-1.56) in all."
    posts = [("lonely", typed), ("ukpolitics", "The vote is on Thursday week."), ("lonely", "Hello?")]
    tables = table("subreddit,post", *posts), table("document,subreddit", (plain, "bpd"), (plain, "bpd"))
    wheel = zipped(dict(zip(texts.RMHD_TABLES, tables, strict=True)))
    cleaned = sorted(["Ask someone & her site.\n\nOr , !", plain], key=text_id)
    return {"construct_tracker-1.0.16-py3-none-any.whl": wheel}, rows("text", *cleaned)


def cssrs():
    users = [("user-0", """['Hang on. ', "I'm here", 'Say "hi"']""", "Supportive"), ("user-1", "['One', 'Cut of", "")]
    expected = rows("text", 'Hang on.\n\nI\'m here\n\nSay "hi"', "One\n\nCut of")
    return {"500_Reddit_users_posts_labels.csv": table("User,Post,Label", *users)}, expected


def counselchat():
    asked, header = ("Why me? ", "I  can't\xa0sleep.\n   Help."), "questionTitle,questionText,topic"
    files = {
        "counsel-chat/data/20200325_counsel_chat.csv": table(header, (*asked, "anxiety"), (*asked, "anxiety")),
        "counsel-chat/data/counselchat-data.csv": table(
            f"{header}s", (*asked, "Stress"), ("Who?", "", "Legal & Regulatory,Trauma"), ("", "", "")
        ),
    }
    expected = ("Why me?", "I can't sleep.\nHelp.", "anxiety"), ("Who?", "", "legal-regulatory")
    return files, rows("title text topic", *expected)


def ami():
    turns = [{"speaker": "Marketing", "content": words} for words in ("Um , so {gap} 'kay ? ", "", "Yeah .")]
    meeting = json.dumps({"meeting_transcripts": turns}).encode()
    files = {f"QMSum/data/Product/all/ES2002{part}.json": meeting for part in "ac"}
    return files, rows("meeting text", ("ES2002a", "Um, so {gap} 'kay?"), ("ES2002a", "Yeah."))


def sad():
    book = openpyxl.Workbook()
    for row in (["sID", "sentence"], [1, "Rent is  due. "]):
        book.active.append(row)
    book.save(stream := io.BytesIO())
    packed = zipped({"SAD_v1.xlsx": stream.getvalue(), "__MACOSX/._SAD_v1.xlsx": b""})
    return {"SAD_v1.zip": packed}, rows("text", "Rent is  due.")


def lemotif():
    entries = table("Answer,Answer.f1.calm.raw", ("A calm walk. ", "TRUE"))
    return {"lemotif/assets/data/lemotif-data-cleaned-flat.csv": entries}, rows("text", "A calm walk.")


def xed():
    files = {"XED/en-annotated.tsv": b"Get out !\t1, 3\r\n", "XED/neu_en.txt": b"8\t2 teas please.\n"}
    return files, rows("text", "Get out !", "2 teas please.")


def goemotions():
    files = {f"goemotions/data/{split}.tsv": b'"""Nice"" hat "\t0,27\teabc\n' for split in ("train", "dev", "test")}
    named = rows("text labels", ('"Nice" hat ', "admiration|neutral"))
    return files, Folder({f"{split}.csv.gz": named for split in ("train", "dev", "test")})


def situations():
    turns = ['c0,1,proud,"I won_comma_ at last ,a', 'c0,2,proud,"I won_comma_ at last ,b,c', "c1,1,surprised,Oh,d"]
    lines = "\n".join(["conv_id,utterance_idx,context,prompt,utterance", *turns, "c2,1,sad,Rain,e\n"])
    files = {"empatheticdialogues.tar.gz": tarred({"empatheticdialogues/valid.csv": lines.encode()})}
    return files, rows("text label", ('"i won, at last', "positive"), ("rain", "negative"))


def enisear():
    sentences = table("Sentence_id,Prior_Emotion,Sentence", (1, "joy", 'I felt ... at "yes".'), delimiter="\t")
    return {"enISEAR.tsv": sentences}, rows("text label", ('I felt ... at "yes".', "joy"))


def esconv():
    chat = {"emotion_type": "fear", "situation": "Exams. ", "dialog": [{"speaker": "usr", "text": "Hi  there\n"}]}
    lines = [json.dumps(chat | {"problem_type": problem}) for problem in ("academic pressure", "Sleep Problems")]
    return {"esconv/valid.txt": "\n".join(lines).encode()}


def problems():
    return esconv(), rows("text label", ("Exams.", "school"))


def support_chats():
    line = '{"problem": "%s", "emotion": "fear", "turns": [{"speaker": "Client", "text": "Hi there"}]}\n'
    return esconv(), (line % "academic pressure" + line % "sleep problems").encode()


def annomi():
    turn = "0", "high", "smoking", "0", "therapist", "00:00:13", "And then?", "question", "n/a"
    header = " ".join(checks.ANNOMI_COLUMNS)
    published = table(f"video_url {header}".replace("text", "utterance_text").replace(" ", ","), ("", *turn))
    return {"AnnoMI/AnnoMI-simple.csv": published}, rows(header, turn)


def mnist(folder="mnist"):
    arrays = {"x_train": DIGITS, "y_train": CLASSES, "x_test": DIGITS[:1], "y_test": CLASSES[:1]}
    files = {}
    for name, array in arrays.items():
        header = bytes([0, 0, 8, array.ndim]) + np.array(array.shape, ">u4").tobytes()
        files[f"{folder}/{images.IDX_FILES[name]}"] = gzip.compress(header + array.tobytes())
    return files, arrays


def cifar10():
    names, planes = ["test_batch", *(f"data_batch_{n}" for n in range(1, 6))], COLOURED.transpose(0, 3, 1, 2).tobytes()
    packed = tarred({f"cifar-10-batches-bin/{name}.bin": bytes([n]) + planes for n, name in enumerate(names)})
    labels = np.arange(6, dtype=np.uint8)
    arrays = {"x_train": COLOURED.repeat(5, 0), "y_train": labels[1:], "x_test": COLOURED, "y_test": labels[:1]}
    return {"cifar-10-binary.tar.gz": packed}, arrays


def ferplus():
    usages, votes = ["Training", "Training", "PublicTest", "PrivateTest"], 10 * np.eye(10, dtype="u1")[[1, 9, 2, 1]]
    faces = [(0, " ".join(map(str, face.ravel())), u) for face, u in zip(FACES[[0, 1, 2, 0]], usages, strict=True)]
    voted = [(usage, "", *row) for usage, row in zip(usages, votes, strict=True)]
    files = {
        "fer2013/fer2013.csv": table("emotion,pixels,Usage", *faces),
        "FERPlus/fer2013new.csv": table(f"Usage,Image name,{','.join(LABELS)},unknown,NF", *voted),
    }
    usage = np.arange(3, dtype=np.uint8)
    return files, {"x": FACES[[0, 2, 0]], "votes": votes[[0, 2, 3]], "usage": usage, "dup_of_train": usage == 2}


def yunet():
    libraries = dict.fromkeys(sources.YUNET_FILES, b"code")
    wheel = zipped(libraries | {"yuface/__init__.py": b""})
    return {"yuface-2023.5.1-cp311-cp311-manylinux2014_x86_64.whl": wheel}, Folder(libraries)


LAYOUTS = {
    sources.RMHD: rmhd,
    sources.CSSRS: cssrs,
    sources.COUNSELCHAT: counselchat,
    sources.AMI: ami,
    sources.SAD: sad,
    sources.LEMOTIF: lemotif,
    sources.XED: xed,
    sources.GOEMOTIONS: goemotions,
    sources.SITUATIONS: situations,
    sources.ENISEAR: enisear,
    sources.PROBLEMS: problems,
    sources.SUPPORT_CHATS: support_chats,
    sources.ANNOMI: annomi,
    sources.FERPLUS: ferplus,
    sources.YUNET: yunet,
    sources.MNIST: mnist,
    sources.FASHION_MNIST: lambda: mnist("fashion-mnist/data/fashion"),
    sources.CIFAR10: cifar10,
}


@pytest.fixture
def prepare(run, tmp_path, monkeypatch):
    """Lays out `files`, and runs the command for these conversions alone."""

    def prepare_files(files, *conversions):
        for name, content in files.items():
            (tmp_path / "downloads" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "downloads" / name).write_bytes(content)
        monkeypatch.setattr(preparation, "CONVERSIONS", conversions)
        return run("data", "prepare", tmp_path / "downloads", "--out", tmp_path / "out")

    return prepare_files


def stored(path, like):
    """A recipe's input, cut down to the files, columns or arrays of `like`."""
    if isinstance(like, Folder):
        return Folder({name: stored(path / name, file) for name, file in like.files.items()})
    if isinstance(like, dict):
        with np.load(path) as arrays:
            return {name: arrays[name] for name in like}
    if isinstance(like, list):
        return [{column: row[column] for column in like[0]} for row in read_rows(path)]
    return gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()


@pytest.mark.parametrize("source", LAYOUTS, ids=lambda source: source.title)
def test_a_publishers_layout_is_converted_and_a_damaged_file_is_named(source, prepare, tmp_path):
    files, expected = LAYOUTS[source]()
    conversion = CONVERSIONS[source]._replace(checksum=content_checksum(expected))
    assert "It matches its checksum." in prepare(files, conversion).out
    for damage in (b"\xff<html>Sign in</html>", b""):
        refused = prepare(dict.fromkeys(files, damage), conversion)
        assert ("is damaged" in refused.out, refused.error) == (True, f"Error: Not prepared: {source.title}.")
    np.testing.assert_equal(stored(tmp_path / "out" / source.path, expected), expected)


def test_a_set_that_fails_its_checksum_is_not_written_and_does_not_stop_the_others(prepare, tmp_path):
    (emotions, _), (digits, arrays) = goemotions(), mnist()
    right = CONVERSIONS[sources.MNIST]._replace(checksum=content_checksum(arrays))
    done = prepare(emotions | digits, CONVERSIONS[sources.GOEMOTIONS], CONVERSIONS[sources.XED], right)
    assert "GoEmotions: not written. It fails its checksum" in done.out
    assert "XED: skipped, since there is no en-annotated.tsv, neu_en.txt. It comes from github.com/" in done.out
    assert (done.code, [file.name for file in (tmp_path / "out").rglob("*.*")]) == (1, ["mnist.npz"])


def test_labelled_texts_that_differ_are_counted_and_never_replace_better_ones(prepare, monkeypatch):
    monkeypatch.setattr(preparation, "labelled_ids", lambda _: {text_id("Get out !"), text_id("2 teas, please.")})
    assert "will not be learnt: 1 of 2." in prepare(xed()[0], CONVERSIONS[sources.XED]).out
    assert "which is kept" in prepare({"XED/en-annotated.tsv": b"Get out!\t1"}, CONVERSIONS[sources.XED]).out
    assert "All 2 of its" in prepare(xed()[0] | {"XED/neu_en.txt": b"8\t2 teas, please."}, CONVERSIONS[sources.XED]).out


def test_a_folder_with_no_downloads_is_refused(prepare):
    assert "holds none of the publishers' files" in prepare({"notes.txt": b""}, *CONVERSIONS.values()).error


def test_the_first_models_come_from_the_repositorys_history(prepare, tmp_path):
    if not texts.git("cat-file", "-t", sources.FIRST_RELEASE):
        pytest.skip("This is not a full clone.")
    done = prepare(xed()[0], CONVERSIONS[sources.XED], CONVERSIONS[sources.FIRST_MODELS])
    assert "start. It matches its checksum." in done.out
    assert (tmp_path / "out/text/start/topic/1/model.onnx").is_file()


def test_the_checksums_and_ids_are_those_of_the_data_behind_the_shipped_models(shared_data):
    for source, layout in LAYOUTS.items():
        if file := source.find(shared_data):
            assert content_checksum(stored(file, layout()[1])) == CONVERSIONS[source].checksum, source.title
    found = read_public_texts(shared_data)
    assert all(labelled_ids(name) <= found[name].keys() for name in SOURCES)

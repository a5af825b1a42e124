"""Small requests that would be enormous once opened, sent to a real worker under a memory cap."""

import io
import resource
import struct
import zipfile
import zlib

import openpyxl
import psutil
import pytest

from tests.support.processes import Server

MEMORY_CAP = 10**9
JSON = {"Content-Type": "application/json"}
MEGABYTE = 2**20


@pytest.fixture(scope="module")
def server(tiny_models_dir, tmp_path_factory):
    started = Server(tmp_path_factory.mktemp("server") / "log", "--only", "mood,colour", models_dir=tiny_models_dir)
    (started.worker,) = psutil.Process(started.process.pid).children()
    started.worker.rlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
    yield started
    started.stop()


def png(width, height, *extra, whole=False):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = chunk(b"IHDR", struct.pack(">IIBBBBB", width, height, 8, 6, 0, 0, 0))
    pixels = zlib.compress(bytes(height * (1 + 4 * width) if whole else 99), 1)
    parts = [header, *(chunk(*part) for part in extra), chunk(b"IDAT", pixels), chunk(b"IEND", b"")]
    return b"\x89PNG\r\n\x1a\n" + b"".join(parts)


def office(parts, swollen, start, filler, megabytes):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name in parts.keys() - {swollen}:
            archive.writestr(name, parts[name])
        with archive.open(swollen, "w") as part:
            part.write(start)
            for _ in range(megabytes):
                part.write(filler * (MEGABYTE // len(filler)))
    return file.getvalue()


def docx(filler, megabytes):
    start = b'<w:document xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"><w:body>'
    return "/v1/transcript", {"files": {"file": ("a.docx", office({}, "word/document.xml", start, filler, megabytes))}}


def xlsx(filler, megabytes):
    openpyxl.Workbook().save(file := io.BytesIO())
    with zipfile.ZipFile(file) as empty:
        parts = {name: empty.read(name) for name in empty.namelist()}
    swollen = office(parts, "xl/worksheets/sheet1.xml", b"<worksheet><sheetData>", filler, megabytes)
    return "/v1/journal", {"files": {"file": ("a.xlsx", swollen)}}


def as_json(path, start, filler, end=b"]}"):
    return path, {"data": start + filler * (24 * MEGABYTE // len(filler)) + end, "headers": JSON}


def upload(name, start, filler):
    return "/v1/journal", {"files": {"file": (name, start + filler * (24 * MEGABYTE // len(filler)))}}


CASES = {
    "nested arrays": lambda: as_json("/v1/text/batch", b'{"texts":', b"["),
    "nested objects": lambda: ("/v1/text", {"data": b'{"text":' * 10_000, "headers": JSON}),
    "millions of lists": lambda: as_json("/v1/text/batch", b'{"texts":[', b"[],", b"[]]}"),
    "millions of turns": lambda: as_json("/v1/transcript", b'{"turns":[', b"{},", b"{}]}"),
    "millions of frames in a form": lambda: (
        "/v1/transcript",
        {"files": {"file": ("a.txt", "A: Hello.")}, "data": {"frames": "[" + "[]," * 8_000_000 + "[]]"}},
    ),
    "one endless text": lambda: as_json("/v1/text", b'{"text":"', b"a. ", b'"}'),
    "endless chunks": lambda: ("/v1/image", {"data": (bytes(MEGABYTE) for _ in range(200))}),
    "gzip": lambda: ("/v1/text", {"data": zlib.compress(bytes(10**7)), "headers": JSON | {"Content-Encoding": "gzip"}}),
    "thousands of parts": lambda: ("/v1/image", {"files": [("image", ("a", b""))] * 5_000}),
    "900 megapixels": lambda: ("/v1/image?model=colour", {"data": png(30_000, 30_000)}),
    "a swollen PNG note": lambda: (
        "/v1/image?model=colour",
        {"data": png(1, 1, *[(b"zTXt", b"k\0\0" + zlib.compress(bytes(1_000_000)))] * 2_000)},
    ),
    "a swollen document": lambda: docx(b" ", 300),
    "a document of empty paragraphs": lambda: docx(b"<w:p/>", 20),
    "a nested document": lambda: docx(b"<w:p>", 20),
    "a swollen workbook": lambda: xlsx(b" ", 300),
    "a workbook of tiny cells": lambda: xlsx(b"<row><c><v>1</v></c></row>", 20),
    "a file of lists": lambda: upload("a.json", b'{"entries":[', b"[],"),
    "a file of commas": lambda: upload("a.csv", b"date,text\n", b","),
    "a file of empty lines": lambda: upload("a.csv", b"date,text\n", b"\n"),
}


@pytest.mark.parametrize("size", [(1, 59_000_000), (59_000_000, 1)])
def test_an_image_one_pixel_thick_is_refused_from_its_header(server, size):
    refusal = server.post("/v1/image?model=colour", data=png(*size)).json()
    assert refusal["detail"] == "image has 59,000,000 pixels on one side; the limit is 65,535."


@pytest.mark.parametrize("size", [(1, 65_535), (915, 65_535), (65_535, 915)])
def test_the_thinnest_and_longest_images_are_read_within_the_cap(server, size):
    assert server.post("/v1/image?model=colour", data=png(*size, whole=True)).json()["predictions"]


@pytest.mark.parametrize("case", CASES)
def test_it_is_refused_and_the_worker_goes_on(server, case):
    path, options = CASES[case]()
    assert server.post(path, **options).status_code in (400, 413, 415, 422)
    assert server.post("/v1/text", json={"text": "Work was good."}).status_code == 200
    assert server.worker.is_running()

"""CPU time and peak memory of reading an hour's transcript, and ten hours', from each container. No model runs."""

import json
import time
import tracemalloc

from hypersinh.readers.documents import Document
from hypersinh.readers.files import read_file
from hypersinh.settings import Settings
from tests.support.documents import DOCUMENTS, TABLES

TURNS_IN_AN_HOUR = 300
WORDS = "I barely slept this week, and I dread going to work. My sister rang on Sunday, and it helped a bit. " * 2


def files(turns: int) -> dict[str, bytes]:
    rows = [[f"{n // 300:02}:{n // 5 % 60:02}:{n % 5}0", ("Ruth", "Maya")[n % 2], WORDS] for n in range(turns)]
    lines = [f"[{start}] {speaker}: {words}" for start, speaker, words in rows]
    cues = "".join(f"\n{start}.000 --> {start}.900\n{speaker}: {words}\n" for start, speaker, words in rows)
    records = [dict(zip(("start", "speaker", "text"), row, strict=True)) for row in rows]
    return (
        {name: DOCUMENTS[name](lines) for name in ("a.txt", "a.docx", "a.odt", "a.rtf", "a.pdf", "a.html")}
        | {name: TABLES[name]([list(records[0]), *rows]) for name in ("a.csv", "a.xlsx", "table.odt", "table.rtf")}
        | {"a.vtt": f"WEBVTT\n{cues}".encode(), "a.json": json.dumps(records).encode()}
    )


def measure(name: str, data: bytes, turns: int) -> tuple[float, float]:
    """Seconds, and the megabytes that Python holds at most."""
    settings, start = Settings(), time.process_time()
    assert len(read_file(Document(name, data, settings)).items) == turns
    seconds = time.process_time() - start
    tracemalloc.start()
    read_file(Document(name, data, settings))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 2**20


def main() -> None:
    usual, large = files(TURNS_IN_AN_HOUR), files(10 * TURNS_IN_AN_HOUR)
    print("| File | Seconds, one hour | Ten | Ratio | MB, one hour | Ten | Ratio |\n" + "|---" * 7 + "|")
    for name, data in usual.items():
        read_file(Document(name, data, Settings()))  # loads its library
        one, ten = measure(name, data, TURNS_IN_AN_HOUR), measure(name, large[name], 10 * TURNS_IN_AN_HOUR)
        print(
            f"| {name} | " + " | ".join(f"{a:.3f} | {b:.2f} | {b / a:.1f}" for a, b in zip(one, ten, strict=True)), "|"
        )


if __name__ == "__main__":
    main()

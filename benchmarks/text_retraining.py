"""`train text` on CounselChat's topics with ten or more rows, in five folds, against TF-IDF on the same folds."""

import csv
import time
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import typer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import f1_score
from sklearn.model_selection import StratifiedKFold
from sklearn.pipeline import make_pipeline

from hypersinh import Analyser
from hypersinh.settings import Settings
from hypersinh.training import train_text
from hypersinh.training.recipes.sources import COUNSELCHAT
from hypersinh.training.recipes.text.public_texts import read_rows


def write_table(file, texts, labels):
    with file.open("w", encoding="utf-8", newline="") as stream:
        csv.writer(stream).writerows([("text", "label"), *zip(texts, labels, strict=True)])
    return file


def main(data: Path):
    rows = [(row["title"], row["text"], row["topic"]) for row in read_rows(COUNSELCHAT.locate(data))]
    counts = Counter(topic for *_, topic in rows)
    kept = [(f"{title}\n\n{text}", topic) for title, text, topic in rows if topic and counts[topic] >= 10]
    texts, labels = map(np.array, zip(*kept, strict=True))
    ours, baseline, started = labels.copy(), labels.copy(), time.perf_counter()
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(texts, labels):
        with TemporaryDirectory() as scratch:  # one a fold, or an earlier fold's model could stay live
            folder = Path(scratch)
            settings = Settings(models_dir=folder / "models", cache_dir=folder / "cache")
            tables = [write_table(folder / f"{n}.csv", texts[r], labels[r]) for n, r in enumerate((train, test))]
            train_text(tables[0], "fold", test=tables[1], settings=settings)
            results = Analyser(settings, max_batch_items=10**6).texts(texts[test].tolist(), ["fold"]).results
            ours[test] = [result.predictions["fold"].label for result in results]
            linear = make_pipeline(TfidfVectorizer(sublinear_tf=True), LogisticRegression(class_weight="balanced"))
            baseline[test] = linear.fit(texts[train], labels[train]).predict(texts[test])
    print(f"{len(texts)} rows, {len(set(labels))} topics, {time.perf_counter() - started:.0f} s")
    for name, answers in {"hypersinh": ours, "TF-IDF with logistic regression": baseline}.items():
        print(f"{f1_score(labels, answers, average='macro'):.3f}  macro-F1, {name}")


if __name__ == "__main__":
    typer.run(main)

"""Runs an off-the-shelf text model for the text benchmarks, a JSON line in and a JSON line out.

It needs an environment of its own, since transformers pins an older tokenizers than ours:
pip install torch transformers vaderSentiment
"""

import json
import sys
import time

DISTILBERT = "distilbert/distilbert-base-uncased-finetuned-sst-2-english"
MPNET = "sentence-transformers/all-mpnet-base-v2"
BART = "facebook/bart-large-mnli"
REVISIONS = {
    DISTILBERT: "714eb0fa89d2f80546fda750413ed43d93601a13",
    MPNET: "e8c3b32edf5434bc2275fc9bab85f82640a19130",
    BART: "d7645e127eaf1aefc7862fd59a17a5aa8558b8ce",
}


def vader():
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    analyser = SentimentIntensityAnalyzer()

    def read(texts):
        chances = ((analyser.polarity_scores(text)["compound"] + 1) / 2 for text in texts)
        return [{"negative": 1 - chance, "positive": chance} for chance in chances]

    return read


def distilbert():
    from transformers import pipeline

    classify = pipeline("sentiment-analysis", DISTILBERT, revision=REVISIONS[DISTILBERT], top_k=None, truncation=True)

    def read(texts, batch_size=32):
        return [{s["label"].lower(): s["score"] for s in row} for row in classify(texts, batch_size=batch_size)]

    return read


def bart():
    from transformers import pipeline

    classify = pipeline(
        "zero-shot-classification", BART, revision=REVISIONS[BART], hypothesis_template="This is about {}."
    )

    def read(texts, labels, multi_label):
        rows = classify(texts, candidate_labels=labels, multi_label=multi_label, batch_size=len(labels))
        return [dict(zip(row["labels"], row["scores"], strict=True)) for row in rows]

    return read


def mpnet():
    import torch
    from transformers import AutoModel, AutoTokenizer

    tokenizer, model = (kind.from_pretrained(MPNET, revision=REVISIONS[MPNET]) for kind in (AutoTokenizer, AutoModel))

    @torch.inference_mode()
    def vector(text):
        states = model(**tokenizer(text, truncation=True, max_length=384, return_tensors="pt")).last_hidden_state
        return torch.nn.functional.normalize(states.mean(dim=1))[0]

    def read(texts, labels):
        prompts = torch.stack([vector(f"This is about {label}.") for label in labels])
        return [dict(zip(labels, (prompts @ vector(text)).tolist(), strict=True)) for text in texts]

    return read


if __name__ == "__main__":
    reader = {"vader": vader, "distilbert": distilbert, "bart": bart, "mpnet": mpnet}[sys.argv[1]]()
    for line in sys.stdin:
        request, started = json.loads(line), time.perf_counter()
        scores = reader(**request)
        print(json.dumps({"scores": scores, "seconds": time.perf_counter() - started}), flush=True)

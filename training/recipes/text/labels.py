"""The labels of the three text models, laid side by side in one row of targets."""

from hypersinh.store.manifest import Task

LABELS = {
    "sentiment": ["negative", "neutral", "positive"],
    "emotion": [
        "admiration", "amusement", "anger", "annoyance", "approval", "caring", "confusion", "curiosity", "desire",
        "disappointment", "disapproval", "disgust", "embarrassment", "excitement", "fear", "gratitude", "grief",
        "joy", "love", "nervousness", "optimism", "pride", "realization", "relief", "remorse", "sadness",
        "surprise", "neutral",
    ],
    "topic": [
        "abuse", "addiction", "anger", "anxiety", "depression", "eating", "family", "friendship", "grief", "health",
        "identity", "loneliness", "money", "parenting", "relationship", "school", "self-esteem", "self-harm",
        "sleep", "trauma", "work",
    ],
}  # fmt: skip
TASKS: dict[str, Task] = {"sentiment": "multiclass", "emotion": "multilabel", "topic": "multilabel"}

COLUMN = {key: index for index, key in enumerate((head, label) for head in LABELS for label in LABELS[head])}
COLUMNS = {head: slice(COLUMN[head, labels[0]], COLUMN[head, labels[-1]] + 1) for head, labels in LABELS.items()}
WIDTH = len(COLUMN)
SELF_HARM = "self-harm"

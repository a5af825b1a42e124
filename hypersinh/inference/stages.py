"""What a sentence model's two further networks take in, and the limits on what they may change."""

from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hypersinh.arrays import Array, Floats, Integers
from hypersinh.engines import Network
from hypersinh.preparers import Rows
from hypersinh.store.manifest import Manifest
from hypersinh.text.passages import Passages

CONTEXT_SENTENCES = 10
CONTEXT_FROM = 0.1  # a flag's score, below which a sentence gives later ones nothing to follow up
TYPICAL_SENTENCES = 10
TOP_SENTENCES = 3
POOLED_FEATURES = TOP_SENTENCES + 4  # for each label
CLEAR = 0.9  # a sentence's score from which the whole text has its label
TRACE = 0.05  # a sentence's score below which it is no evidence
MARGIN = 1e-4  # keeps a score on its side of a threshold once it is rounded


def discounted(alone: Floats, manifest: Manifest) -> Floats:
    """A conversation's flag scores, with their odds divided by its length in typical texts.

    Thresholds are set on posts of about ten sentences, and an hour's talk has far more chances of a false flag.
    A clear sentence keeps its score, and one that would have been plain is still possible.
    """
    odds = min(1, TYPICAL_SENTENCES / len(alone))
    plain, possible = np.array([(manifest.thresholds[label], least) for label, least in manifest.flags.items()]).T
    lowered = np.maximum(odds * alone / (odds * alone + 1 - alone), np.where(alone >= plain, possible + MARGIN, 0))
    scores: Floats = np.where(alone >= CLEAR, alone, np.minimum(lowered, alone)).astype(np.float32)
    return scores


def earlier_scores(alone: Floats, texts: Sequence[str], positions: Integers) -> Floats:
    """For each sentence: each flag's scores for the sentences before it, nearest first, then which were questions."""
    questions = np.array([text.endswith("?") for text in texts])
    padded = np.pad(np.column_stack([alone, questions]), ((CONTEXT_SENTENCES, 0), (0, 0)))
    windows = sliding_window_view(padded[:-1], CONTEXT_SENTENCES, axis=0)[..., ::-1]
    earlier: Floats = windows * (np.arange(CONTEXT_SENTENCES) < positions[:, None, None])
    return earlier


def context_inputs(alone: Floats, earlier: Floats, vectors: Rows) -> Floats:
    """A sentence's vector and flag scores, with the earlier sentences' scores and whether each was a question."""
    return np.hstack([vectors, _log_odds(alone), earlier.reshape(len(alone), -1)], dtype=np.float32)


def flags_in_context(network: Network, alone: Floats, vectors: Rows, passages: Passages) -> Floats:
    """Context can only add to a flag's score, and no more than the earlier sentence would bear out."""
    if not (alone[:-1] >= CONTEXT_FROM).any():
        return alone
    # A quoted footer is nobody's subject, but a quoted question may be what the next line answers.
    heard = np.array([not sentence.quoted or sentence.text.endswith("?") for sentence in passages.sentences])
    earlier = earlier_scores(alone * heard[:, None], [s.text for s in passages.sentences], passages.positions)
    strongest = earlier[:, :-1].max(axis=2)
    rows = np.flatnonzero((strongest >= CONTEXT_FROM).any(axis=1))
    scores = alone.copy()
    if len(rows):
        learnt = network(context_inputs(alone[rows], earlier[rows], np.asarray(vectors)[rows]))
        either = 1 - (1 - alone[rows]) * (1 - strongest[rows])
        scores[rows] = np.clip(learnt, alone[rows], np.maximum(either, alone[rows]))
    return scores


def pooling_inputs(scores: Floats, vectors: Floats) -> Floats:
    """A text's mean vector and length, then for each label its best sentences and how much of the text is about it."""
    best = np.zeros((TOP_SENTENCES, scores.shape[1]), scores.dtype)
    best[: len(scores)] = -np.sort(-scores, axis=0)[:TOP_SENTENCES]
    totals, early = scores.sum(axis=0), 1 / (3 + np.arange(len(scores)))  # people tend to open with their subject
    shares = np.sqrt([totals / len(scores), totals / (totals.sum() + 1e-6), early @ scores / early.sum()])
    by_label = np.vstack([_log_odds(best), np.log1p(totals), 2 * shares]).T
    return np.concatenate([vectors.mean(axis=0), [np.log(len(scores)) / 2], by_label.ravel()], dtype=np.float32)


def bounded(learnt: Floats, highest: Floats, manifest: Manifest) -> Floats:
    """Keep a label that one sentence states clearly, and give none that no sentence supports.

    A text has a flag's label exactly when one of its sentences has.
    """
    labels = manifest.labels[: manifest.pooled_labels]
    thresholds, is_flag = np.array([manifest.thresholds[label] for label in labels]), np.isin(labels, [*manifest.flags])
    least = np.where(highest >= np.where(is_flag, thresholds, CLEAR), thresholds + MARGIN, 0)
    most = np.where(highest < np.where(is_flag, thresholds, TRACE), np.minimum(highest, thresholds - MARGIN), 1)
    scores: Floats = np.clip(learnt, least, most)
    return scores


def _log_odds(scores: Array) -> Array:
    """From about -2 to 2."""
    odds: Array = np.log((scores + 0.002) / (1.002 - scores)) / 3
    return odds

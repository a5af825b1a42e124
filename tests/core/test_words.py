import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.text.words import PADDING, TRIPLES_FROM_BUCKETS, bucket_ids, ngram_hashes, pad_ids, split_words

NO_TRIPLES = TRIPLES_FROM_BUCKETS - 1


def ids(text, buckets=NO_TRIPLES):
    return bucket_ids(ngram_hashes(text), buckets).tolist()


def test_unspaced_scripts_are_read_a_character_at_a_time():
    assert split_words("I’m TIRED, 很累") == ["im", "tired", "很", "累"]


@pytest.mark.parametrize(("text", "pairs", "triples"), [("", 0, 0), ("a", 1, 1), ("a b", 3, 3), ("a b c d", 7, 9)])
def test_only_a_large_table_takes_triples(text, pairs, triples):
    assert (len(ids(text)), len(ids(text, TRIPLES_FROM_BUCKETS))) == (pairs, triples)


def test_a_phrase_has_the_same_ids_wherever_it_stands():
    assert set(ids("not very good", TRIPLES_FROM_BUCKETS)) < set(
        ids("it was not very good today", TRIPLES_FROM_BUCKETS)
    )


@pytest.mark.parametrize(("said", "listed"), [(1, 1), (2, 2), (3, 2), (4, 3), (1_000, 10)])
def test_a_word_is_listed_again_each_time_its_count_doubles(said, listed):
    assert ids("tired " * said).count(ids("tired")[0]) == listed


@given(st.text(), st.sampled_from([2, 4_096, TRIPLES_FROM_BUCKETS]))
def test_ids_fit_the_table_and_padding_loses_none(text, buckets):
    row = bucket_ids(ngram_hashes(text), buckets)
    assert ((row > PADDING) & (row < buckets)).all()
    padded = pad_ids([row])[0]
    assert np.array_equal(padded[padded != PADDING], row)

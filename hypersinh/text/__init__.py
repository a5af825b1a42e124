"""From raw text to sentences, word ids and sentence vectors."""

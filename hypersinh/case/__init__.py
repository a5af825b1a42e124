"""One client across sessions: several transcripts and journals, read together."""

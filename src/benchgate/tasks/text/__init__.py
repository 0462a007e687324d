"""Transcripts, translations and short answers, scored against one reference or several."""

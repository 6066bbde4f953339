"""Checking the coders: smoking codes against the notes, and a review queue for any code."""

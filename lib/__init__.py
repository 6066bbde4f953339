"""Models, metrics, training and the tools that make the book."""

from lib.waiting import choose_how_threads_wait

choose_how_threads_wait()

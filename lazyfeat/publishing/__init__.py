"""Turning chapters into a book. This layer needs the `book` extra."""

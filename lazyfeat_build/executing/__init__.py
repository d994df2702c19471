"""Executing the chapters: to build the book, to rerun one, or to check the published runs."""

"""Learners: each takes a training set and returns a frozen, callable predictor."""

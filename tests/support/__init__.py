"""Helpers for the Python tests and benchmarks."""

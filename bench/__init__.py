"""Benchmarks of nadir; docs/performance.md says how to run them."""

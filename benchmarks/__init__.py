"""Benchmarks. `docs/benchmarks.md` has their method and their current figures."""

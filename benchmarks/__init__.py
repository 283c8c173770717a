"""Every feature beside its peer or floor, in one run. See docs/benchmarks.md."""

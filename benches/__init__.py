"""The benchmark driver. `make bench` runs it; docs/performance.md gives the method."""

"""The parts of a scan: a suite of benchmarks, the changes of each, and the answer."""

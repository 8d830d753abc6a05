"""Times Retort and its peers on the same work. Run it through tools/benchmark.sh."""

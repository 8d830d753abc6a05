class BenchmarkError(Exception):
    """A failure that is shown as one message, without a traceback."""

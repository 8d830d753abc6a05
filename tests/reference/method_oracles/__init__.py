"""The losses as torchdistill or their papers have them, in float64, for make_methods.py."""

"""The channels of a run, stacked on one time axis."""

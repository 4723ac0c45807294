"""The list of runs, and what is done with a run after it has ended."""

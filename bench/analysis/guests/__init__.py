"""A lab's own diagnosers. Each has a process, so that nothing it does can harm a run."""

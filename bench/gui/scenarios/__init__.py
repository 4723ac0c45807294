"""Choosing, writing, queueing and following scenarios."""

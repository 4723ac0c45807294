"""Campaigns: one scenario over many parameters and seeds, with pooled scores."""

"""Reports and exports of recordings."""

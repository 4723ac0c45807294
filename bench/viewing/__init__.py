"""A run as plots and reports look at it, live or stored, at a cost that its length does not set."""

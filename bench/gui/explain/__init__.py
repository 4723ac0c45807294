"""Pages that show why each verdict is what it is, and the scope's captures."""

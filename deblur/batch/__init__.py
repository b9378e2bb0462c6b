"""Running one task over many files: planning, workers and clusters."""

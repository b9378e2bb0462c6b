"""The public functions: they check input and choose settings, then run solvers tile by tile."""

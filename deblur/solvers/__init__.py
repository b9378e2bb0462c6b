"""The mathematics. Solvers see only floating-point arrays, channels first, on any device."""

"""Finding the PSF of a photograph from the photograph alone."""

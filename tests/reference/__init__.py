"""Both methods in numpy, and simulated renderers: what the C is checked and timed against."""

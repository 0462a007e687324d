"""Score the arrival time, phase and flux of a signal along a path."""

"""Run submitted code in bubblewrap."""

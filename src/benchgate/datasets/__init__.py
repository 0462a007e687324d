"""Select a task's gold rows, and pair predictions with them."""

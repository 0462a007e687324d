"""Hold all that is particular to a task type, in a folder for each. docs/task-types.md describes a folder's parts."""

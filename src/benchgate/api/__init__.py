"""Score and compare columns in memory, as `import benchgate` offers."""

"""The shipped models: one folder per name and version, each with its card."""

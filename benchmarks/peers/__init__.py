"""The same analyser behind other servers. Each module runs in an environment of its own."""

"""One reader for each format. Each has `read(stream)`, and is imported only when it is needed."""

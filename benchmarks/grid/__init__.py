"""Our GRU against its fastest peers on the CPU, over a grid of shapes."""

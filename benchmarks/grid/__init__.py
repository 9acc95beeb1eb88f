"""Our GRU and LSTM against their fastest peers on the CPU, over a grid of shapes."""

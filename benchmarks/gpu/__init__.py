"""What `benchmarks/gpu_check` runs, and how it reports."""

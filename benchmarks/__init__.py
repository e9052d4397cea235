"""A regular package, so that it wins over the `benchmarks` that pyarrow 17 installs."""

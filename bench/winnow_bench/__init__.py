"""winnow's benchmarks. `python -m winnow_bench --help` lists them."""

"""The DVC stages, one module each. Run one with `python -m pipelines.stages.NAME`."""

"""The stages of pipelines/study/dvc.yaml."""

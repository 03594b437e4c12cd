# Compares the methods of both theses: `dvc repro pipelines/study/dvc.yaml`. See docs/theses.md.
# Outputs marked private hold pixels, names or texts of your photos, so `dvc push` leaves them out.
stages:
  inputs:
    desc: Checks the parameters and the labels, and hashes the photos and each stage's code
    wdir: ../..
    cmd: python -m pipelines.study.stages.inputs
    always_changed: true
    outs: [build/study/inputs]
  samples:
    desc: Generates close-ups, backgrounds and tuning scenes, and adds those of photos.train
    wdir: ../..
    cmd: python -m pipelines.study.stages.samples
    params:
      - pipelines/study/params.yaml: [seed, samples.plates, samples.backgrounds, samples.tuning_scenes, samples.variety]
    deps: [build/study/inputs/samples.txt, build/study/inputs/train-photos.txt]
    outs:
      - build/study/samples: &private {push: false}
  cases:
    desc: Generates the test scenes, or finds the characters of the plates in photos.test
    wdir: ../..
    cmd: python -m pipelines.study.stages.cases
    params:
      - pipelines/study/params.yaml: [seed, samples.test_scenes, samples.variety]
    deps: [build/study/inputs/cases.txt, build/study/inputs/test-photos.txt]
    outs:
      - build/study/cases: *private
  characters:
    desc: Segments the close-ups into labelled characters
    wdir: ../..
    cmd: python -m pipelines.study.stages.characters
    params:
      - pipelines/study/params.yaml: [seed, samples.variety, kfold.characters, kfold.norwegian_characters]
    deps: [build/study/inputs/characters.txt, build/study/samples]
    outs:
      - build/study/characters: *private
  cascade:
    matrix:
      kind: ${cascades.kinds}
      positives: ${cascades.positives}
    wdir: ../..
    cmd: python -m pipelines.study.stages.cascade ${item.kind} ${item.positives}
    params:
      - pipelines/study/params.yaml: [seed, boosting, cascades.stages]
    deps: [build/study/inputs/cascade.txt, build/study/samples]
    outs: ["build/study/cascades/${key}"]
  model:
    desc: Trains the recognisers, and writes them with the largest cascades
    wdir: ../..
    cmd: python -m pipelines.study.stages.model
    params:
      - pipelines/study/params.yaml: [seed, cascades, recognisers, samples.variety.countries]
    deps: [build/study/inputs/model.txt, build/study/samples, build/study/cascades, build/study/characters]
    outs: [artifacts/study/model]
  export:
    desc: Writes the cascade XML and the Core ML files, and runs them back
    wdir: ../..
    cmd: python -m pipelines.study.stages.export
    deps: [build/study/inputs/export.txt, artifacts/study/model]
    outs: [artifacts/study/export]
  detection:
    matrix:
      kind: ${cascades.kinds}
      positives: ${cascades.positives}
      stages: ${cascades.stages}
      frame: ${frames}
    wdir: ../..
    cmd: python -m pipelines.study.stages.detection ${item.kind} ${item.positives} ${item.stages} ${item.frame}
    deps:
      - build/study/inputs/detection.txt
      - build/study/cases
      - build/study/cascades/${item.kind}-${item.positives}
    outs: ["build/study/rows/detection-${key}.json"]
  edges:
    matrix:
      frame: ${frames}
    wdir: ../..
    cmd: python -m pipelines.study.stages.edges ${item.frame}
    params:
      - pipelines/study/params.yaml: [samples.variety.countries]
    deps: [build/study/inputs/edges.txt, build/study/cases]
    outs: ["build/study/rows/edges-${key}.json"]
  segmentation:
    matrix:
      frame: ${frames}
    wdir: ../..
    cmd: python -m pipelines.study.stages.segmentation ${item.frame}
    deps: [build/study/inputs/segmentation.txt, build/study/cases]
    outs: ["build/study/rows/segmentation-${key}.json"]
  recognition:
    matrix:
      data: [norwegian, all-countries, test-photos]
      folds: ${kfold.folds}
    wdir: ../..
    cmd: python -m pipelines.study.stages.recognition ${item.data} ${item.folds}
    params:
      - pipelines/study/params.yaml: [seed, photos.test, recognisers]
    deps: [build/study/inputs/recognition.txt, build/study/characters, build/study/cases]
    outs: ["build/study/rows/recognition-${key}.json"]
  transfer:
    desc: Scores the model's recognisers and Tesseract on the characters of the test photos
    wdir: ../..
    cmd: python -m pipelines.study.stages.transfer
    params:
      - pipelines/study/params.yaml: [kfold.tesseract_characters]
    deps: [build/study/inputs/transfer.txt, build/study/inputs/tesseract.txt, build/study/cases, artifacts/study/model]
    outs: [build/study/rows/transfer.json]
  systems:
    matrix:
      frame: ${frames}
    wdir: ../..
    cmd: python -m pipelines.study.stages.systems ${item.frame}
    deps: [build/study/inputs/systems.txt, build/study/inputs/pretrained.txt, build/study/cases, artifacts/study/model]
    outs: ["build/study/rows/systems-${key}.json"]
  tables:
    desc: Sets all results out as in Ringset's chapter 6
    wdir: ../..
    cmd: python -m pipelines.study.stages.tables
    params:
      - pipelines/study/params.yaml: [photos.test, cascades, frames, kfold.folds]
    deps: [build/study/inputs/tables.txt, build/study/rows]
    metrics:
      - reports/study/metrics.json: {cache: false}
    outs:
      - reports/study/tables.md: {cache: false}

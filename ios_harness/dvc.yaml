# From the bundle to latency metrics: `dvc repro ios_harness/dvc.yaml`.
# It is apart from the root pipeline, which needs no Swift.
stages:
  bench:
    desc: Times the bundle on this host, a simulator or an iPhone, and checks its answers
    cmd: alpr bench run ${bench} --out ../reports/bench/latest.json
    deps: [../build/fingerprints/bench.txt, ../artifacts/ios]
    outs:
      - ../reports/bench/latest.json: {cache: false}
  latency:
    desc: Turns every report and log in reports/bench into metrics and plots
    cmd: alpr bench collect ../reports/bench
    deps: [../build/fingerprints/bench.txt, ../artifacts/ios, ../reports/bench]
    metrics:
      - ../reports/latency.json: {cache: false}
    outs:
      - ../reports/latency.csv: {cache: false}
      - ../reports/latency-steps.csv: {cache: false}

plots:
  - ../reports/latency.csv: {template: bar_horizontal, x: p50_ms, y: case, title: Median time of a call}
  - ../reports/latency-steps.csv: {template: bar_horizontal, x: p50_ms, y: case, title: Median time of each step}

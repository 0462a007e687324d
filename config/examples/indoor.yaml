# Where is a walker in a building, and which way do they face? The walks and all three models are simulated.
# docs/positions.md explains the tasks.
title: Indoor position and heading (simulated, synthetic data)
version: "1.0.0"
seed: 7

datasets:
  walks:
    description: Synthetic. 72 simulated walks of 15 steps. The split `real` is simulated too, with larger errors.
    file: ../../data/indoor/walks.csv
    leakage: {entity: [walk]}              # the steps of a walk share their errors, so walks are resampled whole

tasks:
  - id: position
    type: position
    target: [x, y]                         # metres; for longitude and latitude, add `space: wgs84`
    floor: {column: floor, penalty: 15}
    metrics:
      - {name: error_quantile, as: p75, q: 0.75}
      - mae
      - {name: share_within, as: within_3m, limit: 3}
    real_split: real
    anchors: {worst: 20, best: 0}
    slices: [carried]

  - id: heading
    target: heading
    period: 360                            # so 359 is 2 away from 1
    units: {target: deg}
    metrics: [median_error, mae]
    real_split: real
    anchors: {worst: 90, best: 0}          # the median error of a random guess

models:
  - {id: nearest-beacon, description: Simulated., predictions: ../../data/indoor/nearest-beacon.csv}
  - {id: fingerprint, description: Simulated., predictions: ../../data/indoor/fingerprint.csv}
  - {id: fused, description: Simulated., predictions: ../../data/indoor/fused.csv}

baseline: fingerprint
candidate: fused
scales: {position.p75: 1, heading.median_error: 5}    # gains that a user would notice

gates:
  - {metric: position.p75, bound: upper, max: 3.5}
  - {metric: position.within_3m, split: real, bound: lower, min: 0.5}
  - {metric: heading.median_error, bound: upper, max: 10}

see: ["Example Data v1.0:Indoor"]          # a section of data/README.md

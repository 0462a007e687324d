# Is the new language model better? The logs are synthetic, and both models are simulated.
# docs/logs.md explains the tasks. Their items are scored already, so they need no dataset.
title: Two language models (simulated, synthetic logs)
version: "1.0.0"

tasks:
  - id: sums                               # lm-evaluation-harness: a group of three subtasks
    type: scores
    score: exact_match
    metrics: [mean]
    slices: [task]
    anchors: {worst: 0, best: 1}

  - id: puzzles                            # Inspect: five epochs of each puzzle
    type: scores
    metrics: [pass@1, pass@3]

  - id: answers                            # a lenient judge scored 600 answers, and people 150 of them
    type: scores
    metrics: [corrected_mean]
    anchors: {worst: 0, best: 1}

models:
  - id: old
    description: Simulated.
    predictions:
      sums: ../../data/logs/lm_eval/old
      puzzles: ../../data/logs/inspect/old.json
      answers: ../../data/logs/judged/old-judge.csv
    human: ../../data/logs/judged/old-human.csv
  - id: new
    description: Simulated.
    predictions:
      sums: ../../data/logs/lm_eval/new
      puzzles: ../../data/logs/inspect/new.json
      answers: ../../data/logs/judged/new-judge.csv
    human: ../../data/logs/judged/new-human.csv

baseline: old

gates:
  - {metric: sums.mean, versus: baseline, margin: 0.01}
  - {metric: answers.corrected_mean, bound: lower, min: 0.6}

see: ["Example Data v1.0:Logs"]            # a section of data/README.md

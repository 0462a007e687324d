# The default example: is the kernel model good enough to replace the simple one, over five tasks?
# The decision is `fail`, for two reasons. It did well on val, but its CO2 forecasts miss their gate in the test years.
# And though it reads digits well, eight test fonts are too few to show that it would in other fonts.
# The data are real, but for the rendered digits. Paths are relative to this file.
title: Digits, Han characters and CO2
version: "1.0.0"
seed: 7

datasets:
  digits:
    description: >-
      8 × 8 digits. Train, val and test are synthetic, rendered from 22 fonts with added noise.
      The real split is 1,797 handwritten digits (Alpaydin and Kaynak, UCI).
    file: ../data/digits/digits.csv
    leakage:
      entity: font                         # no font may be in two splits
  senses:
    description: The English senses of common Han characters, from Unicode's Unihan database.
    file: ../data/unihan/senses.csv
    leakage:
      lexical_unit: [character, family]    # a family is a character's traditional and simplified forms
  characters:
    description: The same characters, one to a row, with their readings and frequency grades.
    file: ../data/unihan/characters.csv
    id: character
    leakage:
      lexical_unit: [character, family]
  co2:
    description: Weekly CO2 at Mauna Loa, 1961 to 2001 (Keeling and Whorf, Scripps).
    file: ../data/co2/co2.csv
    id: week
    leakage:
      time: week                           # train before val before test

tasks:                                     # a task's first metric is its primary one
  - id: digits                             # read a digit in a font that was never seen
    dataset: digits
    target: digit
    metrics: [macro_f1, auc]
    real_split: real                       # handwriting, for the sim-to-real gap
    slices: [noise]

  - id: radical                            # guess a character's radical from one of its senses
    dataset: senses
    target: radical
    metrics:
      - {name: macro_f1, ignore_labels: [other]}    # the mean over twelve radicals, without the catch-all

  - id: frequency                          # rank characters from common (1) to rare (5)
    dataset: characters
    target: frequency_grade
    metrics: [spearman]

  - id: cognates                           # from a Cantonese reading, find the character's Mandarin one
    dataset: characters
    paired: true
    metrics: [r@1, r@5]

  - id: co2                                # forecast a week's concentration a year ahead
    dataset: co2
    target: co2
    metrics: [mae]
    units: {target: ppm}
    block: 52                              # forecasts less than a year apart share their errors
    anchors: {worst: 1.6, best: 0}         # MAE has no worst value; forecasting no change gave 1.6 on val
    slices: [season]

models:                                    # each was tuned on val, then refitted on train and val
  - id: simple
    description: Naive Bayes, stroke counts, likeness of spelling, and the mean yearly rise.
    predictions: "../data/predictions/simple/{task}.csv"
  - id: linear
    description: Logistic regression and ridge regression.
    predictions: "../data/predictions/linear/{task}.csv"
  - id: kernel
    description: SVMs and ridge regression with a Gaussian kernel.
    predictions: "../data/predictions/kernel/{task}.csv"

baseline: {id: simple, version: "1.0.0"}
candidate: kernel                          # on val, best or level in every task but radical

weights:                                   # the three sources count alike, so the Han tasks share one part
  digits.macro_f1: 3
  radical.macro_f1: 1
  frequency.spearman: 1
  cognates.r@1: 1
  co2.mae: 3

scales:                                    # a gain that a user would notice; it maps to q = 0.73
  digits.macro_f1: 0.1
  radical.macro_f1: 0.1
  frequency.spearman: 0.1
  cognates.r@1: 0.1
  co2.mae: 0.2
min_gain: 0.05                             # a slower model has to earn its cost

gates:                                     # handwriting has no val rows to set a limit by, so the gap is only reported
  # Read at least three digits in four in a new font, at the low end of the interval. Val gave 0.86.
  - {metric: digits.macro_f1, bound: lower, min: 0.75}
  # Good averages must not hide a step back on bad scans.
  - {metric: digits.macro_f1, slice: {noise: heavy}, versus: baseline, bound: lower, min: 0}
  # Halve the error of forecasting no change. Val gave 0.47 ppm.
  - {metric: co2.mae, bound: upper, max: 0.8}

see: ["Example Data v1.0:Sources", "Example Data v1.0:Models"]    # sections of data/README.md

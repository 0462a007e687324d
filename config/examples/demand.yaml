# Which method forecasts next month's sales best? The shops are simulated. docs/forecasts.md explains the task.
title: Weekly demand, a rolling backtest (synthetic data)
version: "1.0.0"
seed: 7

datasets:
  sales:
    description: Synthetic. Two years of weekly sales in 24 simulated shops.
    file: ../../data/demand/sales.csv

tasks:
  - id: weekly
    type: time_series
    series: unique_id
    time: ds
    origin: cutoff                         # a column of the predictions; MASE is scaled by the sales up to it
    target: y
    season: 4
    metrics: [mase, wql, {name: interval_coverage, as: coverage_80, nominal: 0.8}]
    slices: [horizon]
    anchors: {worst: 2, best: 0}

models:                                    # one file, with columns for each model, as statsforecast writes it
  - {id: naive, predictions: {path: ../../data/demand/backtest.csv, prediction: Naive}}
  - {id: seasonal-naive, predictions: {path: ../../data/demand/backtest.csv, prediction: SeasonalNaive}}
  - {id: smoothed, predictions: {path: ../../data/demand/backtest.csv, prediction: Smoothed}}

baseline: seasonal-naive
candidate: smoothed
scales: {weekly.mase: 0.2}                 # a gain that a planner would notice

gates:
  - {metric: weekly.mase, bound: upper, max: 1}
  - {metric: weekly.coverage_80, bound: value, min: 0.75, max: 0.85}

see: ["Example Data v1.0:Demand"]          # a section of data/README.md

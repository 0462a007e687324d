"""Score point and quantile forecasts of one series or many, from one origin or a rolling backtest."""

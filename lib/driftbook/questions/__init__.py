"""What is asked of a setting or a stream: backtests, durations, forgetting and comparisons."""

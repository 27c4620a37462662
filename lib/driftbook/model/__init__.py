"""The model: a setting, its agents and drifts, and what they refuse."""

"""Agents that a model drives. `toolbox` and `offer` suit any model, and do not load the SDK at import."""

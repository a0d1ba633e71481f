"""Simulated against observed: objectives, acceptance criteria and the scorecard."""

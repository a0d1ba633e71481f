"""From a model, observations and a spec to a checked study, with every open choice made."""

"""A conceptual rainfall-runoff model, whose flow and stores are features for the learned methods."""

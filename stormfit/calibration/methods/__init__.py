"""Search methods. Each is a plain function of a `Problem` and its own options."""

"""Measures payonce beside its peers. `benches/run` builds what this needs, and starts it."""

"""Drives a browser through the console on the sample ledger. Run by the step `console`."""

"""The same models in NumPyro, nutpie, CmdStan and PyMC, timed beside nadir."""

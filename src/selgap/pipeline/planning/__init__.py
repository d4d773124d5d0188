"""From a preset to typed jobs. Imports nothing heavy."""

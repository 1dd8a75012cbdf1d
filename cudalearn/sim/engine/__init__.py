"""Runs a program: `compiler` prepares it, `machine` steps through it, and Python does the rest."""

"""Runs on disk: their addresses and receipts, and how they are moved and cleaned."""

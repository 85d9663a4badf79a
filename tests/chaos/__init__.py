"""Harms real consumers and a replicated cluster, then judges what they did."""

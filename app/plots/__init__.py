"""Renderers of the drawings that `inference.geometry` computes."""

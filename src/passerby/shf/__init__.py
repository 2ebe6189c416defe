"""Spatial Haar-like Features (Li et al.)."""

"""Hiding people in pictures and video."""

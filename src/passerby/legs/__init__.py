"""The leg-driven framework (Liang, Li and Kang)."""

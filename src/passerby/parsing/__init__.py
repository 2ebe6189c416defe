"""The syntax that label files and result files share."""

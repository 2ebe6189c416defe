"""A reader for each format of labels. Each gives None for a folder that does not hold its format."""

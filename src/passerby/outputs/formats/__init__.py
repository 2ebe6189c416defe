"""Result files: a module for each format, with its writer and its reader."""

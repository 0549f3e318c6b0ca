"""Trials in which Symfony judges `s.symfony` on the shop. They run in a cell, whose working directory is the shop."""

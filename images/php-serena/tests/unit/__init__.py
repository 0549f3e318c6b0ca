"""Tests that need only Python's standard library: no image and no Serena. From the repository's root:

PYTHONPATH=images/php-serena/plugin python -m unittest discover -s images/php-serena/tests/unit

As a package, they also run with the tests inside the image.
"""

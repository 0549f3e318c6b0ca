# SPDX-License-Identifier: GPL-3.0-or-later
"""Adapts an unmodified Serena to the image. `__main__` starts the server, and `seams` lists what it relies on."""

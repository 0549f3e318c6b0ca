# SPDX-License-Identifier: GPL-3.0-or-later
"""Adapts an unmodified Serena to the image.

`protocol` answers the client while `phpantom` indexes and Serena is imported, so those two use the standard library
alone. `backend` then runs each call through `cells`. `seams` lists everything that is relied on inside Serena.
A module imports Serena only if its job is to adapt it, so that the others can be tested without it.
"""

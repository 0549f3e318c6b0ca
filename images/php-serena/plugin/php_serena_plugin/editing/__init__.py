"""Every edit goes one way: `plan`, check, then `staging` and its swap. `editor` leads it, and keeps the journal."""

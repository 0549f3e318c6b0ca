"""Who uses a symbol, and the plans that rename or delete it.

The analyser gives each as one reply, which `change` reads. `javascript` adds what a script's language server knows.
`renames` and `operations` apply a change and word the reply, and `decisions` handles what is uncertain.
"""

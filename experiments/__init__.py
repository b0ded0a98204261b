"""The shipped experiments, installed as workbench.experiments."""

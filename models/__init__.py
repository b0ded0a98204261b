"""One file per family, installed as workbench.models."""

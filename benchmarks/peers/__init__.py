"""The same work, written with other tools as an expert would. None imports the workbench."""

"""The statistics behind each judgement that the workbench makes."""

"""From a config to its cases: the models, their truths or data, and their designs."""

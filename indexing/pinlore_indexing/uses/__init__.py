"""From a name in code to the symbol that it stands for. In doubt, the answer is none."""

"""Items that are scored already, as in the logs of language-model harnesses."""

"""From a user's files to checked, labelled and split examples."""

"""The recipe for the shipped text models and their encoder, and the measures on their cards."""

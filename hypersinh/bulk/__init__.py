"""Streams tables, text files and images through the analyser, in order and in constant memory."""

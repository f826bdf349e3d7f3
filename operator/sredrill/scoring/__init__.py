"""Decides what a trial comes to: the judges' verdict, a repair's grade, leaks, and later corrections."""

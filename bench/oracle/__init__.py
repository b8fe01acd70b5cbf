"""Judges data-type profiling against the true addresses of programs' accesses."""

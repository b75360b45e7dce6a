"""Trains the networks of the default tracker."""

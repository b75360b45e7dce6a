"""The commands that rebuild the shipped models. Run each as `python -m training.NAME`."""

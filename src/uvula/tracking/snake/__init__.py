"""The active contour with shape and appearance priors of Asadiabadi and Erzin (2017)."""

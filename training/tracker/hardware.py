"""Training uses a GPU if there is one. What numba computes is shared among the cores."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import torch

CORES = os.cpu_count()
THREADS = max(1, CORES // 2)
"""For the kernels of one step. The other cores draw the next batches meanwhile."""
_POOL = ThreadPoolExecutor(THREADS)


def best_device():
    return torch.device("cuda" if torch.cuda.is_available() else "cpu")


def as_array(tensor):
    return tensor.detach().cpu().numpy()


def beside(tensor, array):
    """The array as a tensor on the same device as `tensor`."""
    return torch.as_tensor(array).to(tensor.device, non_blocking=True)


def in_threads(work, *arrays):
    """`work` on parts of these equally long arrays, with the results joined again."""
    parts = [np.array_split(array, THREADS) for array in arrays]
    return np.concatenate(list(_POOL.map(work, *parts)))

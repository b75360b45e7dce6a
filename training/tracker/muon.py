"""Muon: momentum whose steps are orthogonalised, which suits the inner convolutions."""

import torch

HAS_BFLOAT16 = torch.cpu.get_capabilities().get("avx512_bf16", False)
"""Without instructions for it, bfloat16 is several times slower than float32."""


class Muon(torch.optim.Optimizer):
    """PyTorch's own takes only matrices; this one flattens convolution kernels."""

    def __init__(self, parameters, lr, weight_decay):
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self):
        (group,) = self.param_groups
        for weight in group["params"]:
            momentum = self.state[weight].setdefault("momentum", torch.zeros_like(weight))
            momentum.lerp_(weight.grad, 0.1)
            direction = orthogonalise(weight.grad.lerp(momentum, 0.9).reshape(len(weight), -1))
            weight.mul_(1 - group["lr"] * group["weight_decay"])
            weight.sub_(direction.reshape(weight.shape), alpha=group["lr"])


def orthogonalise(matrix):
    """Pushes every singular value towards 1, by Newton-Schulz iteration."""
    matrix = (matrix / (matrix.norm() + 1e-12)).to(
        torch.bfloat16 if HAS_BFLOAT16 else torch.float32
    )
    for _ in range(5):
        gram = matrix @ matrix.T
        matrix = 3.4445 * matrix + (2.0315 * gram @ gram - 4.775 * gram) @ matrix
    return matrix.float()

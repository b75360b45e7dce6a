"""`uvula demo`"""

from pathlib import Path

import uvula
from uvula.cli.options import Output


def demo(*, output: Output = Path("demo")) -> None:
    """Try uvula on simulated data: draw a short recording, track it, and save a picture.

    Parameters
    ----------
    output
        The folder to fill. It must be new, empty, or an earlier demo.
    """
    print("Simulating and tracking. The first run also compiles, which takes longer.", flush=True)
    errors = uvula.make_demo(output).query("metric == 'mean_distance' and part == 'tongue'")
    contents = (output / "SIMULATED.txt").read_text("utf-8")
    print(f"\n{output}: {contents}")
    print(f"The tracked tongue lies {errors.error_mm.item():.1f} mm from the simulated truth.")
    print(f"Open {output / 'overlay.png'}, or see it move:")
    print(f"  uvula studio {output / 'speech.mp4'} --pixel-mm 2.94")

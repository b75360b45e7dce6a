"""Means and variances of groups of tokens, gathered a table at a time so that memory stays flat."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from uvula.errors import UvulaError

USABLE_FLAGS = ("ok", "corrected", "between_frames")
"""Tokens with any other flag are left out."""


def with_context(table: pd.DataFrame) -> pd.DataFrame:
    """With the column `context`: `a_i` between /a/ and /i/, with `#` for a pause."""
    before, after = (table[side].astype(str).replace("", "#") for side in ("previous", "next"))
    return table.assign(context=before + "_" + after)


def sums_of(table: pd.DataFrame, keys: Sequence[str], values: Sequence[str]) -> pd.DataFrame:
    """By `keys`: `n`, each value's sum, and the sums of their products, named like `x*y`."""
    if "context" in keys and "context" not in table:
        table = with_context(table)
    if missing := [name for name in (*keys, *values) if name not in table]:
        texts = [str(name) for name in table.select_dtypes(exclude="number")]
        raise UvulaError(
            f"There is no column {missing[0]!r}. Group by {', '.join(texts)}, context."
        )
    table = table[table["flag"].isin(USABLE_FLAGS) & table[list(values)].notna().all(axis=1)]
    columns = {name: table[name].to_numpy(float) for name in values}
    products = {f"{a}*{b}": columns[a] * columns[b] for a in values for b in values}
    terms = pd.DataFrame({"n": np.ones(len(table)), **columns, **products})
    return terms.groupby([table[key].to_numpy() for key in keys]).sum().rename_axis(list(keys))


def added(sums: Iterable[pd.DataFrame]) -> pd.DataFrame:
    """The total of results of `sums_of`."""
    total = pd.DataFrame()
    for part in sums:
        if total.empty:
            total = part
        elif not part.empty:
            total = total.add(part, fill_value=0)
    return total.sort_index()


def moments(total: pd.DataFrame) -> pd.DataFrame:
    """Sums as means, and sums of products as covariances, which are 0 for a single token."""
    count, found = total["n"], total.copy()
    for name in total.columns.drop("n"):
        first, is_product, second = name.partition("*")
        if is_product and first in total and second in total:
            scatter = total[name] - total[first] * total[second] / count
            found[name] = scatter / (count - 1).clip(lower=1)
        else:
            found[name] = total[name] / count
    return found

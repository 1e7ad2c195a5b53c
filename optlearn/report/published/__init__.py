"""Other people's results, and tables that set ours beside them where the protocol is the same.

- thesis.json, from Lovinger 2018. `optimizers` is Table 5.2, as [mean evaluations, mean error].
  `models` is Table 5.3, as [training score, test score, hyperparameters].
"""

import json
from functools import cache
from pathlib import Path
from typing import Any


@cache
def load(name: str) -> dict[str, Any]:
    return json.loads(Path(__file__).with_name(f"{name}.json").read_bytes())

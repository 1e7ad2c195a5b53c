"""Architecture search for networks that solve a problem."""

from optlearn.core.registry import OPTIMIZERS, STRATEGIES

STRATEGIES.offer(
    __name__,
    mac="strategies:Mac",
    random="strategies:Random",
    rl="strategies:Rl",
    pnas="strategies:Pnas",
    fixed="strategies:OneCell",
)
OPTIMIZERS.offer(
    __name__,
    nas="search:NAS",
    nas1="transfer:FrozenBody",
    nas2="transfer:FreshWeights",
    jso2="transfer:WarmJSO",
    jso3="transfer:FrozenJSO",
    bagging="transfer:Bagging",
    stacking="transfer:Stacking",
    hybrid="transfer:Hybrid",
    seeded="transfer:Seeded",
)

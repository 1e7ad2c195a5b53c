"""Optimizers. Each is a frozen dataclass of settings with a `minimize` method."""

from optlearn.core.registry import OPTIMIZERS

OPTIMIZERS.offer(
    f"{__name__}.gradient",
    steepest_descent="line_search_methods:SteepestDescent",
    bfgs="line_search_methods:BFGS",
    lbfgs="line_search_methods:LBFGS",
    auto="line_search_methods:Auto",
    trust_region="trust_region:TrustRegion",
    adam="learning_rate_methods:Adam",
    sgd="learning_rate_methods:SGD",
    scipy="scipy_method:ScipyMethod",
)
OPTIMIZERS.offer(
    f"{__name__}.population",
    ga="genetic:GeneticAlgorithm",
    pbil="pbil:PBIL",
    gsa="gravitational:GravitationalSearch",
    random="random_search:RandomSearch",
    lshade="shade:LSHADE",
    jso="shade:JSO",
    lsrtde="success_rate:LSRTDE",
    rdex="success_rate:RDEx",
    nlshade_lbc="nlshade:NLSHADELBC",
    de="differential:DifferentialEvolution",
    epsilon_de="epsilon_de:EpsilonDE",
    pso="swarm:ParticleSwarm",
    ifabc="bee_colony:IFABC",
    sgde="sgde:SGDE",
    cmaes="cmaes:CMAES",
)
OPTIMIZERS.offer(
    f"{__name__}.hybrid",
    graduated="graduated:Graduated",
    memetic="memetic:Memetic",
    basin_hopping="basin_hopping:BasinHopping",
    untangle="untangle.optimizer:Untangle",
)
OPTIMIZERS.offer(f"{__name__}.portfolio", portfolio="optimizer:Portfolio")
OPTIMIZERS.offer(f"{__name__}.foldnet", foldnet="optimizer:FoldNet")
OPTIMIZERS.offer(f"{__name__}.fronts", nsga2="baselines:NSGA2", sms_emoa="baselines:SMSEMOA")
OPTIMIZERS.offer(f"{__name__}.bits", one_plus_one="one_plus_one:OnePlusOne")
OPTIMIZERS.offer(f"{__name__}.surrogate", surrogate="optimizer:Surrogate")
OPTIMIZERS.offer(f"{__name__}.bayesian", bayesian="optimizer:Bayesian")
OPTIMIZERS.offer(
    f"{__name__}.outside",
    nevergrad="from_nevergrad:Nevergrad",
    pycma="from_pycma:Pycma",
    optuna="from_optuna:Optuna",
    pymoo="from_pymoo:Pymoo",
    minion="from_minion:Minion",
)

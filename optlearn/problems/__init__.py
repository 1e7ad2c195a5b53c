"""Benchmark problems."""

from optlearn.core.registry import PROBLEMS

PROBLEMS.offer(
    __name__,
    cec14="cec.problem:cec14",
    cec17="cec.problem:cec17",
    cec22="cec.problem:cec22",
    bbob="bbob.problem:bbob",
    bbob_biobj="fronts.problem:bbob_biobj",
    zdt="fronts.problem:zdt",
    dtlz="fronts.problem:dtlz",
    pbo="pbo:pbo",
    classic="classic.problem:classic",
    cec06="cec06.problem:cec06",
    engineering="engineering.problem:engineering",
    protein="protein.problem:protein",
    command="command.problem:command",
    manual="manual:manual",
)
PROBLEMS.alias(cec2006="cec06", cec2014="cec14", cec2017="cec17", cec2022="cec22")

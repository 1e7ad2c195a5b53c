from pathlib import Path

import optlearn

HERE = Path(__file__).parent


def bowl(x):
    with (HERE / "calls").open("a") as log:
        log.write("called\n")
    return x @ x + float((HERE / "offset").read_text())


@optlearn.register_problem("paid")
def paid():
    return optlearn.from_function(bowl, [(-1, 1)] * 2, journal=True)

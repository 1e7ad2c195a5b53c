"""The output of `optlearn tune` and `optlearn audit` that docs/tune.md and docs/audit.md cite."""

import subprocess
import sys

BUILT_IN = "[untangle, nas, jso, de, pso, gsa, ifabc, lbfgs, random]"
COMMANDS = [
    ["tune", "examples/tune_de.yaml"],
    ["audit", "examples/audit.yaml", "--budget=2500"],
    ["audit", "examples/audit.yaml", "--budget=2500", f"--set=optimizers={BUILT_IN}"],
]

if __name__ == "__main__":
    for command in COMMANDS:
        output = subprocess.check_output([sys.executable, "-m", "optlearn", *command], text=True)
        print(f"\n## optlearn {' '.join(command)}\n\n```\n{output}```")

import optlearn

HEAVY = """
import os, time
import optlearn

held = []

@optlearn.register_optimizer("heavy")
class Heavy:
    def minimize(self, objective, rng):
        held.append(b"x" * 400_000_000 if len(held) == 1 else None)
        time.sleep(1.1 if len(held) < 3 else 0)  # loky looks once a second
        objective.notes["worker"] = os.getpid()
        objective.value(objective.start)
"""


def test_a_worker_is_kept_when_it_loads_something_as_large_as_tensorflow(tmp_path):
    (tmp_path / "heavy.py").write_text(HEAVY)
    experiment = {"datasets": "xor", "models": "linear", "optimizers": "heavy", "runs": 3}
    experiment["plugins"] = str(tmp_path / "heavy.py")
    runs = optlearn.run(experiment, tmp_path, jobs=1, report=False)
    assert runs["worker"].nunique() == 1

import optlearn

LEAKY = """
import os
import optlearn

held = []

@optlearn.register_optimizer("leaky")
class Leaky:
    def __init__(self, room: int = 99, megabytes: int = 0):
        self.room, self.megabytes = room, megabytes

    def minimize(self, objective, rng):
        if len(held) >= self.room:
            raise MemoryError
        held.append(b"x" * self.megabytes * 2**20)
        objective.notes["worker"] = os.getpid()
        objective.value(objective.start)

@optlearn.register_problem("line")
def line():
    return optlearn.from_function(sum, [(0, 1)])
"""


def leak(folder, runs, stop=None, **settings):
    (folder / "leaky.py").write_text(LEAKY)
    experiment = {"problems": "line", "optimizers": {"name": "leaky", **settings}, "runs": runs}
    experiment |= {"plugins": str(folder / "leaky.py"), "stop": stop}
    return optlearn.run(experiment, folder, jobs=1, report=False)


def test_a_worker_that_ran_out_of_memory_is_replaced_and_no_run_fails(tmp_path):
    runs = leak(tmp_path, runs=4, room=2)
    assert list(runs["status"]) == ["ok"] * 4
    assert runs["worker"].nunique() == 2


def test_a_run_that_no_worker_has_room_for_fails(tmp_path, recwarn):
    assert list(leak(tmp_path, runs=1, room=0)["status"]) == ["failed"]
    assert "MemoryError" in str(recwarn.pop(UserWarning).message)


def test_a_worker_is_replaced_once_it_has_grown_past_the_limit(tmp_path, monkeypatch):
    monkeypatch.setattr("optlearn.runner.pools.local._LEAK_BYTES", 60 * 2**20)
    one_a_batch = {"kill_after": 60}
    runs = leak(tmp_path, runs=4, stop=one_a_batch, megabytes=40)
    assert list(runs["worker"].value_counts()) == [3, 1]

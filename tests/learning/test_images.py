import bz2
import hashlib
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest
from scipy.io import savemat

from optlearn.base.errors import InputError
from optlearn.base.seeds import Instance
from optlearn.core.registry import DATASETS
from optlearn.learning.datasets import images
from optlearn.learning.datasets.dataset import Unavailable

DIGITS = np.repeat([0, 1], 52)
PIXELS = np.random.default_rng(0).integers(0, 5, (104, 256))


def libsvm(rows):
    lines = (
        f"{DIGITS[row] + 1} " + " ".join(f"{i}:{v}" for i, v in enumerate(PIXELS[row], 1) if v)
        for row in rows
    )
    return bz2.compress(" \n".join(lines).encode())


@pytest.fixture
def server(tmp_path, monkeypatch):
    files = {"usps.bz2": libsvm(range(80)), "usps.t.bz2": libsvm(range(80, 104))}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.server.requests.append(self.path)
            body = files.get(self.path[1:])
            self.send_response(200 if body else 404)
            self.end_headers()
            self.wfile.write(body or b"")

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.requests = files, []
        sums = {name: f"md5:{hashlib.md5(body).hexdigest()}" for name, body in files.items()}
        monkeypatch.setattr(images, "USPS_URL", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setattr(images, "USPS_FILES", sums)
        monkeypatch.setenv("OPTLEARN_DATA", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


def test_usps_downloads_once(server):
    first, second = DATASETS.create("usps"), DATASETS.create("usps", download=False)
    assert DATASETS.create("usps").digest == first.digest == second.digest
    assert server.requests == ["/usps.bz2", "/usps.t.bz2"]
    np.testing.assert_array_equal(first.inputs, PIXELS)
    assert first.label == "USPS (LIBSVM, 104 images)"
    assert np.bincount(first.targets[first.partition(0, Instance())[0]]).tolist() == [50, 50]


@pytest.mark.parametrize(("body", "cause"), [(b"other", "checksum"), (None, "could not be down")])
def test_a_failed_download_keeps_nothing_and_gives_the_way_out(server, tmp_path, body, cause):
    server.files["usps.bz2"] = body
    with pytest.raises(Unavailable, match=rf"{cause}.*datasets\.usps\.path"):
        DATASETS.create("usps")
    assert not list(tmp_path.iterdir())


def test_sets_that_are_not_at_hand_say_how_to_get_them(server):
    with pytest.raises(Unavailable, match=r"datasets\.pie\.path"):
        DATASETS.create("pie")
    with pytest.raises(Unavailable, match="'download' is off"):
        DATASETS.create("usps", download=False)
    assert not server.requests


SIGNS = 2 * np.eye(2)[DIGITS].T - 1
MAT_FILES = [
    {"fea": PIXELS, "gnd": DIGITS[:, None] + 1},
    {"X": PIXELS.T, "Y": DIGITS},
    {"data": PIXELS.reshape(2, 52, 256).T.astype(np.uint8)},
    {
        "train_patterns": PIXELS[:60].T,
        "test_patterns": PIXELS[60:].T,
        "train_labels": SIGNS[:, :60],
        "test_labels": SIGNS[:, 60:],
    },
]


@pytest.mark.parametrize("arrays", MAT_FILES)
def test_mat_layouts(tmp_path, arrays):
    savemat(tmp_path / "copy.mat", arrays)
    dataset = DATASETS.create("usps", path=tmp_path / "copy.mat")
    np.testing.assert_array_equal(dataset.inputs, PIXELS)
    np.testing.assert_array_equal(dataset.targets, DIGITS)


@pytest.mark.parametrize(
    ("header", "table"),
    [
        ([], np.c_[PIXELS, DIGITS]),
        (range(257), np.c_[PIXELS, DIGITS]),
        ([f"p{i}" for i in range(257)], np.c_[PIXELS, DIGITS]),
        (["label", *(f"p{i}" for i in range(256))], np.c_[DIGITS, PIXELS]),
    ],
)
def test_csv_layouts(tmp_path, header, table):
    path = tmp_path / "stand-in.csv.gz"
    np.savetxt(path, table, "%d", ",", header=",".join(map(str, header)), comments="")
    dataset = DATASETS.create("pie", path=path)
    np.testing.assert_array_equal(dataset.inputs, PIXELS)
    np.testing.assert_array_equal(dataset.targets, DIGITS)
    assert dataset.label == "PIE (stand-in, 104 images)"
    assert dataset.describe()["training_rows"] == 20


def test_a_row_counter_is_not_taken_for_a_pixel(tmp_path):
    table = np.c_[range(104), PIXELS[:, :2], DIGITS]
    np.savetxt(tmp_path / "faces.csv", table, "%d", ",", header=",a,b,label", comments="")
    with pytest.raises(InputError, match="only counts the rows"):
        DATASETS.create("pie", path=tmp_path / "faces.csv")


def test_bad_copies_name_the_cause(tmp_path):
    path = tmp_path / "copy.mat"
    for arrays, message in [
        ({"faces": PIXELS}, "but holds: faces"),
        ({"fea": PIXELS[:60], "gnd": DIGITS[:60]}, "class '1' has 8"),
    ]:
        savemat(path, arrays)
        with pytest.raises(InputError, match=message):
            DATASETS.create("pie", path=path)
    path.write_text("not MATLAB")
    with pytest.raises(InputError, match="cannot read it"):
        DATASETS.create("pie", path=path)

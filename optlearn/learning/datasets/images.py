"""The thesis's image sets. Neither may be redistributed, so they are downloaded or given."""

import bz2
import logging
from dataclasses import replace
from pathlib import Path

import numpy as np

from optlearn.base.arrays import Array
from optlearn.base.errors import InputError, naming
from optlearn.base.tables.columns import as_numbers, decimal_mark, is_missing, refuse_missing
from optlearn.base.tables.misreadings import is_row_number
from optlearn.base.tables.reading import read_table, stem
from optlearn.base.tables.table import Column
from optlearn.learning.datasets.arrays import from_arrays
from optlearn.learning.datasets.dataset import Dataset, Scale, Unavailable
from optlearn.learning.datasets.splits import Balanced

USPS_URL = "https://www.csie.ntu.edu.tw/~cjlin/libsvmtools/datasets/multiclass/"
# The checksums that torchvision publishes.
USPS_FILES = {
    "usps.bz2": "md5:ec16c51db3855ca6c91edd34d0e9b197",
    "usps.t.bz2": "md5:8ea070ee2aca1ac39742fdd1ef5ed118",
}
_USPS_PIXELS = 256
_LABEL_NAMES = ("label", "class", "target", "digit", "person", "gnd", "y")

Images = tuple[Array, np.ndarray]


def usps(path: Path | None = None, download: bool = True, scale: Scale = "standard") -> Dataset:
    """Handwritten digits of 16 x 16 pixels; 50 of each train. Downloaded, or read from `path`."""
    if path:
        return _from_file("USPS", path, 50, scale)
    return _image_set("USPS", "LIBSVM", _fetch_usps(download), 50, scale)


def pie(path: Path | None = None, scale: Scale = "standard") -> Dataset:
    """CMU PIE faces, from your own copy at `path`; 10 images of each person train."""
    if not path:
        raise Unavailable(
            "PIE is licensed for research by Carnegie Mellon and cannot be downloaded here. Give "
            "your copy, as CSV or .mat, with --set datasets.pie.path=FILE"
        )
    return _from_file("PIE", path, 10, scale)


def _from_file(name: str, path: Path, each: int, scale: Scale) -> Dataset:
    with naming(path):
        images = _read_mat(path) if path.suffix.lower() == ".mat" else _read_csv(path)
        return _image_set(name, stem(path), images, each, scale)


def _image_set(name: str, source: str, images: Images, each: int, scale: Scale) -> Dataset:
    """Versions of these sets differ, so the label says which this is."""
    dataset = from_arrays(*images, task="classification", scale=scale)
    counts = np.bincount(dataset.targets)
    if counts.min() <= each:
        rarest = images[1][np.argmax(dataset.targets == counts.argmin())]
        raise InputError(
            f"{name} trains on {each} images a class and tests on the rest, but class '{rarest}' "
            f"has {counts.min()}. In a CSV, the class is the column called 'label', or the last"
        )
    label = f"{name} ({source}, {len(dataset.inputs):,} images)"
    return replace(dataset, split=Balanced(each), label=label, kind="Image")


def _fetch_usps(download: bool) -> Images:
    import pooch  # slow to import, and a local copy does not need it

    pooch.get_logger().setLevel(logging.WARNING)
    cache = pooch.create(
        pooch.os_cache("optlearn"), USPS_URL, registry=USPS_FILES, env="OPTLEARN_DATA"
    )
    advice = "Give your own copy, as CSV or .mat, with --set datasets.usps.path=FILE"
    if not download:
        paths = {name: Path(cache.abspath, name) for name in USPS_FILES}
        if not all(
            path.is_file() and pooch.hashes.hash_matches(str(path), USPS_FILES[name])
            for name, path in paths.items()
        ):
            raise Unavailable(f"USPS is not in {cache.abspath}, and 'download' is off. {advice}")
    try:
        files = [cache.fetch(name) for name in USPS_FILES]
    except ValueError:
        raise Unavailable(f"USPS from {USPS_URL} failed its checksum. {advice}") from None
    except OSError as error:
        raise Unavailable(
            f"USPS could not be downloaded from {USPS_URL} to {cache.abspath} "
            f"({type(error).__name__}). {advice}"
        ) from None
    lines = [
        line for file in files for line in bz2.decompress(Path(file).read_bytes()).splitlines()
    ]
    return _parse_libsvm([line.split() for line in lines if line.strip()])


def _parse_libsvm(rows: list[list[bytes]]) -> Images:
    """Each row is a label, then index:value pairs counted from 1. Zeros may be left out."""
    pixels = np.zeros((len(rows), _USPS_PIXELS))
    for image, row in zip(pixels, rows, strict=True):
        pairs = np.array(b" ".join(row[1:]).replace(b":", b" ").split(), dtype=float)
        image[pairs[::2].astype(int) - 1] = pairs[1::2]
    return pixels, np.array([float(row[0]) for row in rows])


def _read_csv(path: Path) -> Images:
    table = read_table(path)
    columns = _restore_first_row(table.columns)
    named = [column for column in columns if column.name.lower() in _LABEL_NAMES]
    labels = (named or columns)[-1]
    pixels = [column for column in columns if column is not labels]
    for column in pixels:
        refuse_missing(column, is_missing(column), "Fill it in, or remove the row.")
    mark = decimal_mark(pixels, table.delimiter)
    values = [as_numbers(column, mark, "remove the row") for column in pixels]
    for column, numbers in zip(pixels, values, strict=True):
        if numbers is None:
            raise InputError(f"{column.at(0)}: '{column.cells[0]}' is not a pixel's value")
        if is_row_number(column.name, numbers):
            raise InputError(f"column '{column.name}' only counts the rows: remove it")
    return np.array(values).T, labels.cells


def _restore_first_row(columns: list[Column]) -> list[Column]:
    """Without a header, the first image was taken for one. 0, 1, 2, ... is pandas's header."""
    names = [column.name for column in columns[:-1]]
    is_counting = names == [str(place) for place in range(len(names))]
    if is_counting or not all(name.lstrip("+-.")[:1].isdigit() for name in names):
        return columns
    lines = np.insert(columns[0].lines, 0, columns[0].lines[0] - 1)
    return [
        Column(str(place), np.insert(column.cells, 0, column.name), lines)
        for place, column in enumerate(columns, 1)
    ]


def _read_mat(path: Path) -> Images:
    from scipy.io import loadmat

    try:
        arrays = {k: v for k, v in loadmat(str(path)).items() if isinstance(v, np.ndarray)}
    except NotImplementedError:
        raise InputError("it is a version 7.3 file: save it again with MATLAB's -v7") from None
    except Exception as error:  # scipy raises a dozen kinds for a damaged file
        raise InputError(f"cannot read it as a .mat file: {error}") from None
    for images, labels in (("fea", "gnd"), ("X", "Y"), ("X", "y")):
        if images in arrays and labels in arrays:
            pixels, classes = arrays[images], arrays[labels].ravel()
            return pixels if len(pixels) == len(classes) else pixels.T, classes
    if "data" in arrays and arrays["data"].ndim == 3:  # Roweis's: pixels x images x classes
        pixels = arrays["data"].T
        return np.concatenate(list(pixels)), np.repeat(np.arange(len(pixels)), pixels.shape[1])
    if {"train_patterns", "test_patterns", "train_labels", "test_labels"} <= arrays.keys():
        pixels = np.hstack([arrays["train_patterns"], arrays["test_patterns"]])
        return pixels.T, np.hstack([arrays["train_labels"], arrays["test_labels"]]).argmax(axis=0)
    raise InputError(
        "it should hold 'fea' and 'gnd', 'X' and 'Y', 'data' (pixels x images x classes) or "
        f"'train_patterns' and its kin, but holds: {', '.join(arrays) or 'nothing'}"
    )

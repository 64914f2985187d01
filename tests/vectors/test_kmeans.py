import numpy as np
import pytest

from w2vcli.base.errors import SettingsError
from w2vcli.vectors.kmeans import kmeans


def plain_kmeans(matrix, classes):
    labels = [row % classes for row in range(len(matrix))]
    for _ in range(10):
        members = {label: matrix[np.equal(labels, label)].sum(axis=0) for label in sorted(set(labels))}
        centres = {label: total / np.linalg.norm(total) for label, total in members.items()}
        labels = [max(centres, key=lambda label: centres[label] @ row) for row in matrix]
    return labels


@pytest.mark.parametrize(("rows", "classes"), [(300, 7), (90, 40), (5, 9), (10, 1)])
def test_equals_the_plain_algorithm(rows, classes, monkeypatch):
    monkeypatch.setattr("w2vcli.vectors.kmeans.TILE", 100)
    matrix = (np.random.default_rng(rows).standard_normal((rows, 8), np.float32) + 1)[:, :5]
    assert kmeans(matrix, classes).tolist() == plain_kmeans(matrix.astype(float), classes)


def test_degenerate_input():
    assert kmeans(np.zeros((3, 2), np.float32), 10**12).tolist() == [0, 0, 0]
    with pytest.raises(SettingsError):
        kmeans(np.eye(2, dtype=np.float32), 0)

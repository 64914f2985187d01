import numpy as np
import pytest

from w2vcli.base.errors import W2VError
from w2vcli.evaluation.labels import _f1, read_labels, score_labels
from w2vcli.evaluation.logistic import log_odds
from w2vcli.vectors.vectors import Vectors

CLASSES = np.arange(90) % 3
VECTORS = Vectors([f"n{node}" for node in range(90)], np.eye(3, dtype=np.float32)[CLASSES] * 3)


@pytest.mark.parametrize("scale", [0.01, 1, 30])
def test_logistic_regression_ends_where_its_gradient_is_zero(scale):
    random = np.random.default_rng(0)
    features = (random.normal(size=(400, 5)) @ random.normal(size=(5, 5)) + 2) * scale
    truth = features[:, :3] / scale + random.normal(size=(400, 3)) > [2, 4, 6]
    odds = log_odds(features, truth, np.vstack([np.zeros(5), np.eye(5)])).astype(float)
    weights = odds[1:] - odds[0]
    errors = truth - 1 / (1 + np.exp(-features @ weights - odds[0]))
    assert np.abs(features.T @ errors - weights).max() < 0.05 * scale
    assert np.abs(errors.sum(axis=0)).max() < 0.05


def test_each_node_gets_as_many_labels_as_it_has():
    odds, truth = np.array([[3, 2, 1], [3, 2, 1]]), np.array([[1, 0, 1], [1, 0, 0]], bool)
    assert _f1(odds, truth) == pytest.approx((2 / 3, 1 / 3))


def test_vectors_that_show_the_class_beat_the_commonest_label():
    report = score_labels(VECTORS, {f"n{node}": label for node, label in enumerate([*CLASSES, 7])})
    own, baseline = report.scores
    assert (report.labelled, report.nodes, report.labels, own.micro_f1, own.macro_f1) == (91, 90, 3, 1, 1)
    assert baseline.macro_f1 < baseline.micro_f1 < 0.34


@pytest.mark.parametrize(
    "text",
    [
        "007 a\n007 b\n7 a\n",
        "# two nodes\n007\ta\tb\n7\ta",
        "\ufeffnode,label\r\n007,a\r\n007,b\r\n7,a\r\n8,\r\n",
        "Our labels\nlabel,node\na,007\nb,007\na,7\n",
        ",id,size,class\n0,007,1,a\n1,007,2,b\n2,7,3,a\n",
    ],
)
def test_labels_as_people_save_them(tmp_path, text):
    (tmp_path / "labels").write_bytes(text.encode())
    assert read_labels(tmp_path / "labels") == [("007", "a"), ("007", "b"), ("7", "a")]


@pytest.mark.parametrize(("labels", "message"), [({"x": 1}, "named like 'n0'"), (dict.fromkeys(VECTORS, 1), "not 1")])
def test_labels_that_give_no_score_are_refused(labels, message):
    with pytest.raises(W2VError, match=message):
        score_labels(VECTORS, labels)

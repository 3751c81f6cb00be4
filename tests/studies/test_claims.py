"""Every claim holds on results like the published ones, and fails on results that contradict it."""

from copy import deepcopy
from types import SimpleNamespace as Fake

import numpy as np
import pandas as pd
import pytest

from glassnet.circuits.results import Phases
from glassnet.reporting.classifier import classifier_claims
from glassnet.reporting.modular.claims import chughtai_claims, thesis_claims
from glassnet.reporting.overview import merge_claims
from glassnet.reporting.report import Claim
from glassnet.reporting.table.claims import body_fat_claims


def changed(results, path, value):
    results = owner = deepcopy(results)
    *parents, name = path.split(".")
    for parent in parents:
        owner = getattr(owner, parent)
    assert hasattr(owner, name)
    setattr(owner, name, value)
    return results


def failing(claims):
    return [claim.claim for claim in claims if not claim.holds]


def losses(train, test=None):
    return Fake(train_loss=train, test_loss=test or train, loss=train)


def shares(frequencies, each):
    return np.isin(np.arange(1, 57), frequencies) * each


def neurons(good, frequency=11):
    return np.outer(shares([frequency], 1.0), np.where(np.arange(512) < good, 0.95, 0.5))


class Hybrids(Fake):
    def named(self, name):
        return Fake(score=getattr(self, name))


KEY = [11, 21, 25, 44, 46]
THESIS = Fake(
    run=Fake(history=Fake(memorized_at=200, grokked_at=20_000, test_accuracy=[1])),
    progress=Fake(phases=Phases(1400, 9400, 14_000)),
    comparison=Hybrids(mlp=losses(1e-7), everything=losses(1e-7)),
    dissection=Fake(
        key=KEY,
        subject=Fake(operation=Fake(order=113)),
        original=losses(4e-7),
        circuit=Fake(ablations=Fake(restricted=losses(5e-8), others=losses(11.9), key_products=losses(3e-8))),
        anatomy=Fake(
            head_fits=[Fake(explained=0.95)] * 4,
            embedding=Fake(directions=10),
            random_matrix=Fake(directions=70),
            shares={"W_E": shares(KEY, 0.19)},
            W_L=Fake(directions=10),
            neuron_shares=neurons(430),
            typical_neuron=256,
        ),
    ),
)
AGAINST_THE_THESIS = [
    ("run.history.grokked_at", 400, "memorizes first"),
    ("run.history.grokked_at", None, "memorizes first"),
    ("run.history.test_accuracy", [0.999], "right on every test pair"),
    ("progress.phases", None, "three phases"),
    ("progress.phases", Phases(1400, 9400, 9400), "three phases"),
    ("dissection.anatomy.head_fits", [Fake(explained=0.95), Fake(explained=0.3)], "Attention is periodic"),
    ("dissection.anatomy.embedding.directions", 3, "About 10 directions"),
    ("dissection.anatomy.embedding.directions", 30, "About 10 directions"),
    ("dissection.anatomy.random_matrix.directions", 12, "About 10 directions"),
    ("dissection.anatomy.shares", {"W_E": shares(KEY, 0.1)}, "A few key frequencies"),
    ("dissection.key", list(range(10, 50)), "A few key frequencies"),
    ("dissection.key", list(range(10, 50)), "low rank"),
    ("dissection.anatomy.W_L.directions", 40, "low rank"),
    ("dissection.anatomy.neuron_shares", neurons(430, frequency=12), "A neuron is made of"),
    ("dissection.anatomy.neuron_shares", neurons(100), "A neuron is made of"),
    ("dissection.anatomy.neuron_shares", neurons(400), "over 400 of every 512"),
    ("dissection.circuit.ablations.restricted", losses(5e-8, 5e-7), "only the key frequencies"),
    ("dissection.circuit.ablations.others", losses(11.9, 4), "Random frequencies"),
    ("dissection.circuit.ablations.key_products", losses(5e-7), "2-D transform"),
    ("comparison.mlp", losses(5e-7, 1e-7), "Hand-coding the MLP"),
    ("comparison.everything", losses(1e-7, 5e-7), "Hand-coding everything"),
]
S5 = Fake(
    run=THESIS.run,
    dissection=Fake(
        original=losses(2e-5),
        anatomy=Fake(
            shares={"W_x": shares([1, 2], 0.49)}, neuron_shares=neurons(430), is_live=np.full(512, True)
        ),
        circuit=Fake(
            key=[1, 2],
            representations=range(6),
            key_representations=[Fake(similarity=0.5)] * 2,
            variance_explained=0.5,
            ablations=Fake(
                restricted=Fake(accuracy=1, loss=1e-7), excluded=Fake(train_accuracy=0.1, train_loss=9)
            ),
        ),
    ),
)
AGAINST_CHUGHTAI = [
    ("run.history.grokked_at", 400, "An MLP groks"),
    ("dissection.circuit", None, "follow the characters"),
    ("dissection.circuit.key", [1, 2, 3, 4, 5, 6], "follow the characters"),
    ("dissection.circuit.variance_explained", 0.3, "follow the characters"),
    ("dissection.anatomy.shares", {"W_x": shares([1, 2], 0.4)}, "are made of the key"),
    ("dissection.anatomy.neuron_shares", neurons(200), "fall into clusters"),
    ("dissection.anatomy.is_live", np.arange(512) > 400, "fall into clusters"),
    ("dissection.circuit.ablations.restricted.accuracy", 0.99, "characters alone"),
    ("dissection.circuit.ablations.restricted.loss", 1e-4, "characters alone"),
    ("dissection.circuit.ablations.excluded.train_accuracy", 0.9, "Without the key"),
]

NAMES = ["abdomen", "weight", "adiposity", "hip", "wrist", "age", "chest", "biceps"]
RISING = np.linspace(-1, 1, 9)[:, None, None] * np.ones((1, 8, 1))


def body_fat(importance=(6, 2, 1.5, 1, 0.5, 0.4, 0.3, 0.2), values=RISING, gradient=RISING):
    rows = np.array([7, 2, 5])
    methods = [Fake(name="DeepExplainer", rows=rows, values=RISING[rows])]
    methods.append(Fake(name="Gradient × input", rows=np.arange(9), values=gradient))
    return Fake(
        table=Fake(target_name="body fat brozek"),
        names=NAMES,
        ranking=[NAMES[place] for place in np.argsort(importance)[::-1]],
        explained_features=pd.DataFrame({"abdomen": np.arange(9)}),
        explained=Fake(
            mean_importance=np.array(importance), shapley=Fake(values=values), other_methods=methods
        ),
    )


AGAINST_THE_CHAPTER = [
    ({"importance": (2.5, 2, 1.5, 1, 0.5, 0.4, 0.3, 0.2)}, "Abdomen matters most"),
    ({"values": -RISING}, "A larger abdomen"),
    ({"importance": (6, 2, 1.5, 1, 1.2, 0.4, 0.3, 0.2)}, "Weight, adiposity and hip follow"),
    ({"importance": (60, 2, 1.5, 1, 0.5, 1.2, 0.3, 0.2)}, "Age, chest and biceps"),  # age ranks fourth
    ({"gradient": RISING**2}, "look alike"),
]


def classifier(shape, layers, engine="torch", *, network=1.0, linear=0.6, hidden_sign=1):
    labels, output = np.arange(10) % 2, Fake(weight=np.ones((1, 2)), bias=np.array([-1]))
    fit = Fake(
        network=Fake(accuracy=network),
        baseline=Fake(accuracy=linear),
        weights=Fake(layers=[output]),
        last_hidden=hidden_sign * np.column_stack([labels, labels]),
    )
    settings = Fake(layers=layers, activation="sigmoid", engine=engine)
    return list(classifier_claims(shape, settings, Fake(labels=labels), fit))


CLASSIFIERS = [
    (("separable", [2]), {"linear": 1}, {"linear": 0.9}, "separates the first set"),
    (("wedge", [2]), {}, {"linear": 0.9}, "fails on the wedge"),
    (("wedge", [2]), {}, {"network": 0.9}, "Two logistic units"),
    (("curved", [8]), {}, {"network": 0.9}, "One wider hidden layer"),
    (("curved", [4, 2]), {}, {"network": 0.9}, "4 and 2 units"),
    (("curved", [4, 2]), {}, {"hidden_sign": -1}, "linearly separable"),
    (("curved", [4, 2]), {}, {"linear": 1}, "linearly separable"),
    (("curved", [4, 2], "scalar"), {}, {"network": 0.9}, "scalar-autograd"),
]


@pytest.mark.parametrize(
    ("claims", "cases"),
    [
        (lambda: thesis_claims(THESIS.run.history, THESIS), AGAINST_THE_THESIS),
        (lambda: chughtai_claims(S5.run.history, S5), AGAINST_CHUGHTAI),
        (lambda: body_fat_claims(body_fat()), AGAINST_THE_CHAPTER),
        (lambda: [x for study, good, *_ in CLASSIFIERS for x in classifier(*study, **good)], CLASSIFIERS),
    ],
)
def test_every_claim_holds_as_published_and_has_a_case_against_it(claims, cases):
    assert claims() and failing(claims()) == []
    assert [x.claim for x in claims() if not any(case[-1] in x.claim for case in cases)] == []


@pytest.mark.parametrize(
    ("path", "value", "claim"), AGAINST_THE_THESIS, ids=lambda x: x if type(x) is str else ""
)
def test_a_claim_of_the_thesis_can_fail(path, value, claim):
    results = changed(THESIS, path, value)
    assert any(claim in text for text in failing(thesis_claims(results.run.history, results)))


@pytest.mark.parametrize(
    ("path", "value", "claim"), AGAINST_CHUGHTAI, ids=lambda x: x if type(x) is str else ""
)
def test_a_claim_of_chughtais_can_fail(path, value, claim):
    results = changed(S5, path, value)
    assert any(claim in text for text in failing(chughtai_claims(results.run.history, results)))


@pytest.mark.parametrize(("change", "claim"), AGAINST_THE_CHAPTER)
def test_a_claim_about_body_fat_can_fail(change, claim):
    assert any(claim in text for text in failing(body_fat_claims(body_fat(**change))))


@pytest.mark.parametrize(("study", "good", "bad", "claim"), CLASSIFIERS)
def test_a_claim_about_classifiers_can_fail(study, good, bad, claim):
    (text,) = failing(classifier(*study, **good | bad))
    assert claim in text


def test_a_claim_that_several_studies_test_must_hold_in_all():
    def claim(name, measured, holds):
        return Claim(name, "source", "published", measured, holds)

    first, second = [claim("shared", "1", True), claim("own", "3", True)], [claim("shared", "2", False)]
    assert merge_claims({"a": first, "b": second}) == [
        claim("shared", "a: 1\nb: 2 (no)", False),
        claim("own", "3", True),
    ]

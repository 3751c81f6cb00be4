"""The stacked trainer takes the steps of a textbook loop: nn modules, autograd and torch.optim."""

import numpy as np
import pytest
import torch
from torch import nn
from torch.nn import functional

from glassnet.networks.models import TrainedNetwork, Weights, output_count
from glassnet.networks.stack import Start

EPOCHS = 12


def textbook_loop(examples, network, classes, seed):
    """Shares only its random draws with glassnet."""
    outputs = output_count("classification" if classes else "regression", classes)
    start = Start(network, examples, outputs=outputs, seed=seed, number=0, held_out=slice(0))
    plain = TrainedNetwork(Weights(start.layers, network.activation)).module
    linears = list(plain[::2])

    class Dropout(nn.Module):
        def forward(self, values):
            if not (self.training and network.dropout):
                return values
            draws = torch.from_numpy(start.random.random(values.T.shape, dtype=np.float32)).T
            return values * (draws >= network.dropout) / (1 - network.dropout)

    model = nn.Sequential()
    for linear, activation in zip(linears[:-1], plain[1::2], strict=True):
        norm = nn.BatchNorm1d(linear.out_features) if network.batch_norm else nn.Identity()
        model.extend([linear, norm, activation, Dropout()])
    model.append(linears[-1]).train()

    kind = {"sgd": torch.optim.SGD, "adam": torch.optim.Adam, "adamw": torch.optim.AdamW}[network.optimizer]
    optimizer = kind(model.parameters(), lr=network.learning_rate, weight_decay=network.weight_decay)
    drops = {"constant": 0, "step": network.rate_drops, "exponential": EPOCHS - 1}[network.schedule]
    factor = network.final_rate_share ** (1 / drops) if drops else 1
    schedule = torch.optim.lr_scheduler.StepLR(optimizer, EPOCHS // (drops + 1), factor)
    inputs, targets = torch.tensor(examples.inputs), torch.tensor(examples.targets)

    def data_loss(outputs, targets):
        if classes > 2:
            return functional.cross_entropy(outputs, targets)
        loss = functional.binary_cross_entropy_with_logits if classes else functional.mse_loss
        return loss(outputs[:, 0], targets.float())

    for _ in range(EPOCHS):
        for rows in start.draw_batches():
            batch = inputs[rows]
            if network.noise:
                noise = start.random.standard_normal(batch.T.shape, dtype=np.float32)
                batch = batch + network.noise * torch.from_numpy(noise).T
            weights = torch.cat([linear.weight.flatten() for linear in linears])
            penalty = network.l1 * weights.abs().sum() + network.l2 * weights.square().sum()
            optimizer.zero_grad()
            (data_loss(model(batch), targets[rows]) + penalty).backward()
            optimizer.step()
        schedule.step()
    with torch.no_grad():
        outputs = model.eval()(inputs)
    return outputs, data_loss(outputs, targets).item()


@pytest.mark.parametrize("classes", [0, 2, 3])
@pytest.mark.parametrize(
    "changes",
    [
        {},
        {"hidden": []},
        *(
            {"activation": name, "optimizer": "sgd"}
            for name in ["relu", "leaky_relu", "gelu", "tanh", "sigmoid"]
        ),
        *({"optimizer": name, "weight_decay": 0.3} for name in ["sgd", "adam", "adamw"]),
        {"l1": 0.02, "l2": 0.05},
        {"schedule": "step"},
        {"schedule": "exponential"},
        {"batch_size": 16},
        {"dropout": 0.3, "noise": 0.4, "activation": "tanh"},
        # With SGD, because Adam would amplify the rounding that is the whole gradient of a normalized bias.
        {"batch_norm": True, "optimizer": "sgd", "batch_size": 25, "dropout": 0.1},
    ],
    ids=str,
)
def test_every_model_of_a_batch_equals_the_textbook_loop(recipe, make_examples, train, changes, classes):
    network = recipe(**{"hidden": [6, 5], "epochs": EPOCHS, "learning_rate": 0.05} | changes)
    splits = [make_examples(classes, columns=columns, seed=columns) for columns in (3, 5)]
    for seed, (split, trained) in enumerate(zip(splits, train(splits, network, classes), strict=True)):
        outputs, loss = textbook_loop(split, network, classes, seed)
        torch.testing.assert_close(trained.module(torch.tensor(split.inputs)), outputs, atol=1e-4, rtol=1e-4)
        assert trained.curves["train_loss"][-1] == pytest.approx(loss, rel=1e-4)

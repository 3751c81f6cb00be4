"""From a state dict in any supported layout to a model: TransformerLens's, Nanda's, and Chughtai's MLP."""

import re
from collections.abc import Mapping
from typing import Any

import torch
from pydantic import ValidationError
from torch import Tensor

from ..base.errors import GlassnetError
from .architectures import build
from .groups import MAX_ORDER, MIN_ORDER
from .pair_model import NONLINEARITIES, PairModel
from .settings import Shape
from .transformer import EPSILON

Weights = dict[str, Tensor]

WRAPPERS = ("model", "state_dict", "model_state_dict")
CONFIGS = ("config", "cfg", "args", "hparams", "hyper_parameters")
EMBEDDINGS = ("embed.W_E", "W_x")
# Buffers that play no part in the output, and the marks that torch.compile and wrappers add to names.
IGNORED, PREFIX = re.compile(r"\.attn\.(mask|IGNORE)$"), re.compile(r"^((_orig_mod|module|model)\.)+")
SAME_ACTIVATION = {"gelu_fast": "gelu_new", "gelu_pytorch_tanh": "gelu_new", "swish": "silu"}
# Options of TransformerLens that leave no trace in the weights, with the values that glassnet models.
MODELLED = {
    "normalization_type": (None, "LN", "LNPre"),
    "attention_dir": ("causal",),
    "positional_embedding_type": ("standard",),
    "use_attn_scale": (True,),
    "parallel_attn_mlp": (False,),
    "scale_attn_by_inverse_layer_idx": (False,),
    "final_rms": (False,),
    "eps": (EPSILON,),
}


def state_dict_in(content: Any) -> Weights:
    for place in [content, *map(content.get, WRAPPERS)] if isinstance(content, dict) else []:
        if isinstance(place, dict) and "_modules" in place:
            raise GlassnetError(
                "it holds a whole model, whose code glassnet never runs; "
                "save the weights alone, with torch.save(model.state_dict(), path)"
            )
        items = place.items() if isinstance(place, dict) else []
        tensors = {PREFIX.sub("", str(name)): x.float() for name, x in items if isinstance(x, Tensor)}
        if tensors.keys() & EMBEDDINGS:
            return {name: x for name, x in tensors.items() if not _is_spare(name, tensors)}
    raise GlassnetError(
        'it holds neither "embed.W_E" nor "W_x", so its layout is neither TransformerLens\'s nor Nanda\'s, '
        "nor that of Chughtai's MLP"
    )


def _is_spare(name: str, tensors: Weights) -> bool:
    is_second_name = (
        "." not in name and "embed.W_E" in tensors and torch.equal(tensors[name], tensors["embed.W_E"])
    )
    return is_second_name or bool(IGNORED.search(name))


def layout_of(weights: Weights) -> str:
    if "embed.W_E" not in weights:
        return "Chughtai"
    return "Nanda" if weights.get("blocks.0.attn.W_O", torch.empty(0)).ndim == 2 else "TransformerLens"


def recorded_in(content: Mapping[str, Any]) -> dict[str, Any]:
    """The fields of `Shape` that weights cannot show, as far as a config beside them gives them."""
    config: dict[str, Any] = next(
        (content[name] for name in CONFIGS if isinstance(content.get(name), dict)), {}
    )
    for option, values in MODELLED.items():
        if isinstance(value := config.get(option), str | bool | float) and value not in values:
            raise GlassnetError(f"its config has {option}={value}, which glassnet does not model")
    recorded: dict[str, Any] = {}
    if isinstance(name := config.get("act_fn") or config.get("act_type"), str):
        recorded["activation"] = name = SAME_ACTIVATION.get(name.lower(), name.lower())
        if name not in NONLINEARITIES:
            raise GlassnetError(f"its activation is {name}, and glassnet models {', '.join(NONLINEARITIES)}")
    if "normalization_type" in config:  # so it is TransformerLens's, which has no attention rate
        recorded |= {"layer_norm": config["normalization_type"] is not None, "attention_rate": 1}
    if isinstance(rate := config.get("attention_rate", config.get("attn_coeff")), int | float):
        recorded["attention_rate"] = rate
    return recorded


def model_from(weights: Weights, known: Mapping[str, Any]) -> PairModel:
    """`known` holds fields of `Shape`. The others come from the weights, or keep their defaults."""
    layout, norms = layout_of(weights), [name for name in weights if re.search(r"(^|\.)ln", name)]
    if layout == "Chughtai":
        parts = {"architecture": "mlp", **known}
    else:
        blocks = {name.split(".")[1] for name in weights if name.startswith("blocks.")}
        parts = {"layers": max(1, len(blocks)), "layer_norm": bool(norms), **known}
    _check_parts(weights, build(1, _shape(parts, d_model=1, heads=1, d_head=1, d_mlp=1)), bool(norms))
    weights = _from_nanda(weights) if layout == "Nanda" else weights
    modulus, sizes = _mlp_sizes(weights) if layout == "Chughtai" else _transformer_sizes(weights, known)
    if not MIN_ORDER <= modulus <= MAX_ORDER:
        raise GlassnetError(
            f"it has tokens for {modulus} elements; the limits are {MIN_ORDER} and {MAX_ORDER}"
        )
    (shape := _shape(parts, **sizes)).check_fits(modulus)
    model = build(modulus, shape).requires_grad_(False)
    for name, place in model.named_parameters():
        tensor = weights.get(name, place)
        if name.startswith("unembed") and tensor.shape[-1] == modulus + 1:
            tensor = tensor[..., :modulus]  # an output for `=` is never the answer
        if name.startswith(("pos_embed", "embed")):
            tensor = tensor[: len(place)]
        if tensor.shape != place.shape:
            raise GlassnetError(
                f"{name} has shape {tuple(tensor.shape)}, where a model of {modulus} elements has "
                f"{tuple(place.shape)}"
            )
        place.copy_(tensor)
    return model


def _check_parts(weights: Weights, smallest: PairModel, has_norms: bool) -> None:
    needed = {name for name in smallest.weights() if has_norms or "ln" not in name}
    if missing := needed - weights.keys():
        raise GlassnetError(f"it lacks {', '.join(sorted(missing))}")
    if unknown := weights.keys() - smallest.state_dict().keys():
        raise GlassnetError(f"it has parts that glassnet does not model: {', '.join(sorted(unknown))}")
    for name, tensor in weights.items():
        if tensor.ndim not in ((2, 3) if "W" in name else (1, 2)):
            raise GlassnetError(f"{name} has the unexpected shape {tuple(tensor.shape)}")
        if not tensor.isfinite().all():
            raise GlassnetError(f"{name} holds values that are not finite, so its training diverged")


def _mlp_sizes(weights: Weights) -> tuple[int, dict[str, Any]]:
    sizes = {"d_model": weights["W_x"].shape[-1], "d_mlp": weights["W"].shape[-1], "heads": 1, "d_head": 1}
    return len(weights["W_x"]), sizes


def _transformer_sizes(weights: Weights, known: Mapping[str, Any]) -> tuple[int, dict[str, Any]]:
    W_Q, tokens = weights["blocks.0.attn.W_Q"], len(weights["embed.W_E"])
    has_equals = known.get("equals_token", len(weights["pos_embed.W_pos"]) > 2)
    has_spare_token = has_equals or weights["unembed.W_U"].shape[-1] == tokens - 1
    sizes = {"d_model": W_Q.shape[-2], "heads": len(W_Q), "d_head": W_Q.shape[-1], "equals_token": has_equals}
    return tokens - has_spare_token, sizes | {"d_mlp": weights["blocks.0.mlp.W_in"].shape[-1]}


def _from_nanda(weights: Weights) -> Weights:
    """That layout multiplies from the left, except by W_U, and joins the heads in W_O."""
    turned = {name: x.mT if re.search(r"\.W_(?!pos|U)", name) else x for name, x in weights.items()}
    heads = len(weights["blocks.0.attn.W_Q"])
    joined = {name: x for name, x in turned.items() if name.endswith(".W_O")}
    for W_O in joined.values():
        if not heads or len(W_O) % heads:
            raise GlassnetError(f"W_O's {len(W_O)} inputs do not divide among {heads} heads")
    return turned | {name: W_O.unflatten(0, (heads, -1)) for name, W_O in joined.items()}


def _shape(parts: Mapping[str, Any], **sizes: Any) -> Shape:
    try:
        return Shape(**{**parts, **sizes})
    except ValidationError as error:
        first = error.errors()[0]
        if not first["loc"]:
            raise GlassnetError(str(first["ctx"]["error"])) from None
        raise GlassnetError(f"its {first['loc'][0]} is {first['input']}: {first['msg'].lower()}") from None

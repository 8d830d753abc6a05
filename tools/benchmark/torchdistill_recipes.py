"""Each method in torchdistill's own parts, on the layers and with the head sizes of Retort's config for it."""

from collections.abc import Callable
from itertools import pairwise

from .torchdistill_parts import Layout, Recipe, conv_reg, hooks, inside, labels, mse, on_the_same, output_of, wrapper
from .torchdistill_peer import attention_term, both_sides, kd_term, output_pairs, term
from .workload import CROP_SIZE, HOOKED_LAYERS, TRAIN_SAMPLES

LAST_LAYER = HOOKED_LAYERS[-1]


def dist_plus(_: Layout) -> Recipe:
    places = both_sides(".", role="logit_module") | both_sides(LAST_LAYER, role="feature_module")
    return on_the_same([LAST_LAYER], labels(), term("DISTPlusLoss", **places, beta=2, gamma=2, tau=4))


def streamlined(_: Layout) -> Recipe:
    return Recipe([labels(), *(term(key, **both_sides(".")) for key in ("SKDInstanceLoss", "SKDDirectionLoss"))])


def fitnet(layout: Layout) -> Recipe:
    first_half = [*layout.stem, "layer1", "layer2"]
    regressor = conv_reg(layout.widths[1], layout.widths[1], 1)
    student = {"sequential": [*first_half, "+regressor"], "adaptations": {"regressor": regressor}}
    return Recipe([mse(".", ".")], {"sequential": first_half}, student)


def fsp(layout: Layout) -> Recipe:
    layers = [layout.stem[-1], *HOOKED_LAYERS]
    flows = {
        second: {
            f"{side}_{end}": output_of(path)
            for side in ("student", "teacher")
            for end, path in (("first", first), ("second", second))
        }
        for first, second in pairwise(layers)
    }
    return on_the_same(layers, term("FSPLoss", fsp_pairs=flows))


def ft(layout: Layout) -> Recipe:
    teacher_map, student_map = f"teacher_model.{LAST_LAYER}", f"student_model.{LAST_LAYER}"
    teacher = wrapper(
        "Teacher4FactorTransfer",
        minimal={"sequential": [*layout.stem, *HOOKED_LAYERS]},
        input_module_path=teacher_map,
        paraphraser_kwargs={"k": 0.5, "num_input_channels": layout.features},
        paraphraser_ckpt=layout.head_file,
        uses_decoder=False,
    )
    widths = {"num_input_channels": layout.features, "num_output_channels": layout.features // 2}
    student = wrapper("Student4FactorTransfer", input_module_path=student_map, translator_kwargs=widths)
    return Recipe(
        [labels(), term("FTLoss", 200)],
        teacher | hooks(teacher_map, "paraphraser"),
        student | hooks(student_map, "translator"),
    )


def ab(_: Layout) -> Recipe:
    # Its blocks' last ReLU works in place, so what goes in is the tensor that comes out.
    pairs = output_pairs(HOOKED_LAYERS, HOOKED_LAYERS)
    return on_the_same(HOOKED_LAYERS, term("AltActTransferLoss", 1e-3, feature_pairs=pairs, margin=1, reduction="mean"))


def vid(layout: Layout) -> Recipe:
    maps, heads = inside("student_model"), inside("regressor_dict")
    regressors = {}
    for layer, path, width in zip(HOOKED_LAYERS, maps, layout.widths, strict=True):
        widths = dict.fromkeys(("in_channels", "middle_channels", "out_channels"), width)
        regressors[layer] = {**output_of(path), "kwargs": {**widths, "eps": 1e-5, "init_pred_var": 5}}
    return Recipe(
        [labels(), term("VIDLoss", feature_pairs=output_pairs(heads, HOOKED_LAYERS))],
        hooks(*HOOKED_LAYERS),
        wrapper("VariationalDistributor4VID", regressors=regressors) | hooks(*maps, *heads),
    )


def pad(layout: Layout) -> Recipe:
    pooled = f"student_model.{layout.pool}"
    branch = wrapper(
        "VarianceBranch4PAD",
        input_module=output_of(pooled),
        feat_dim=layout.features,
        var_estimator_ckpt=layout.head_file,
    )
    loss = term("PADL2Loss", student_embed_module_path=pooled, teacher_embed_module_path=layout.pool)
    return Recipe([labels(), loss], hooks(layout.pool), branch | hooks(pooled, "var_estimator"))


def review(layout: Layout) -> Recipe:
    maps = inside("student_model")
    fusions = [
        {**output_of(path), "kwargs": {"in_channels": width, "mid_channels": layout.features, "out_channels": width}}
        for path, width in zip(maps, layout.widths, strict=True)
    ]
    # The wrapper numbers its levels from the last.
    heads = inside("abf_modules", "210")
    student = wrapper("Student4KnowledgeReview", abfs=fusions, sizes=[CROP_SIZE // 4, CROP_SIZE // 2, CROP_SIZE])
    levels = [
        term("HierarchicalContextLoss", **both_sides(layer) | {"student_module_path": head})
        for head, layer in zip(heads, HOOKED_LAYERS, strict=True)
    ]
    return Recipe([labels(), *levels], hooks(*HOOKED_LAYERS), student | hooks(*maps, *heads))


def ickd(layout: Layout) -> Recipe:
    # Student4ICKD's convolution is fixed at 3 by 3. This wrapper can make Retort's, which is cheaper.
    student_map, head = f"student_model.{LAST_LAYER}", "connector_dict.embedding"
    width = layout.features
    embedding = {
        **output_of(student_map),
        "conv2d_kwargs": {"in_channels": width, "out_channels": width, "kernel_size": 1, "bias": False},
        "bn2d_kwargs": {"num_features": width},
    }
    return Recipe(
        [kd_term(), term("ChSimLoss", 2.5, feature_pairs=output_pairs([head], [LAST_LAYER]))],
        hooks(LAST_LAYER),
        wrapper("Connector4DAB", connectors={"embedding": embedding}) | hooks(student_map, head),
    )


def srd(layout: Layout) -> Recipe:
    pooled, width = f"model.{layout.pool}", layout.features
    shared = {"input_module": output_of(pooled), "norm_kwargs": {"num_features": width, "eps": 1e-4, "affine": False}}
    projector = {"in_features": width, "out_features": width}
    places = both_sides("norm_layer", role="feature_module") | both_sides(".", role="linear_module")
    return Recipe(
        [labels(), term("SRDLoss", **places, exponent=4)],
        wrapper("SRDModelWrapper", **shared) | hooks(pooled, "norm_layer"),
        wrapper("SRDModelWrapper", **shared, linear_kwargs=projector) | hooks(pooled, "norm_layer"),
    )


def rkd(layout: Layout) -> Recipe:
    places = {"student_output_path": layout.pool, "teacher_output_path": layout.pool}
    loss = term("RKDLoss", **places, dist_factor=25, angle_factor=50, reduction="mean")
    return on_the_same([layout.pool], labels(), loss)


def pkt(layout: Layout) -> Recipe:
    features = hooks(inputs=[layout.classifier])
    return Recipe([labels(), term("PKTLoss", 30000, **both_sides(layout.classifier, "input"))], features, features)


def sp(_: Layout) -> Recipe:
    places = {"student_output_path": LAST_LAYER, "teacher_output_path": LAST_LAYER}
    return on_the_same([LAST_LAYER], labels(), term("SPKDLoss", 3000, **places, reduction="batchmean"))


def cckd(layout: Layout) -> Recipe:
    # Its loss takes only a module's output of two axes, so each side gets the linear layer that Retort does without.
    pooled, width = f"model.{layout.pool}", layout.features
    linear = {"in_features": width, "out_features": width}
    side = wrapper("Linear4CCKD", input_module=output_of(pooled), linear_kwargs=linear) | hooks(pooled, "linear")
    places = {"student_linear_path": "linear", "teacher_linear_path": "linear"}
    kernel = {"type": "gaussian", "gamma": 0.4, "max_p": 2}
    return Recipe([kd_term(), term("CCKDLoss", **places, kernel_config=kernel, reduction="batchmean")], side, side)


def crd(layout: Layout) -> Recipe:
    pooled, width, negatives = f"model.{layout.pool}", 128, 16384
    linear = {"in_features": layout.features, "out_features": width}
    side = wrapper("Linear4CRD", input_module_path=pooled, linear_kwargs=linear)
    side |= {"forward_proc": "forward_batch_supp_dict"}
    loss = term(
        "CRDLoss",
        0.8,
        student_norm_module_path="normalizer",
        student_empty_module_path="empty",
        teacher_norm_module_path="normalizer",
        input_size=width,
        output_size=TRAIN_SAMPLES,
        num_negative_samples=negatives,
        num_samples=TRAIN_SAMPLES,
    )
    return Recipe(
        [labels(), loss],
        side | hooks(pooled, "normalizer") | {"requires_grad": True, "frozen_modules": ["model"]},
        side | hooks(pooled, "normalizer", inputs=["empty"]),
        {"key": "CRDDatasetWrapper", "kwargs": {"num_negative_samples": negatives, "mode": "exact", "ratio": 1.0}},
    )


def sskd(layout: Layout) -> Recipe:
    pooled = f"model.{layout.pool}"
    side = wrapper(
        "SSWrapper4SSKD", input_module=output_of(pooled), feat_dim=layout.features, ss_module_ckpt=layout.head_file
    )
    side |= hooks(pooled, "ss_module") | {"forward_proc": "forward_batch4sskd"}
    places = both_sides(".", role="linear_module") | both_sides("ss_module", role="ss_module")
    settings = {"kl_temp": 4, "ss_temp": 0.5, "tf_temp": 4, "ss_ratio": 0.75, "tf_ratio": 1}
    loss = term("SSKDLoss", **places, **settings, loss_weights=[0.1, 0.9, 10, 2.7])
    return Recipe([loss], side, side, {"key": "SSKDDatasetWrapper"})


def hnd(layout: Layout, tail: tuple[str, ...] = ()) -> Recipe:
    head = {
        "encoder": conv_reg(layout.stem_width, 32, 3, stride=2),
        "bottleneck": conv_reg(32, 4, 3, relu=False),
        "widen": conv_reg(4, 32, 3),
        "decoder": conv_reg(32, layout.widths[1], 3),
    }
    student = {
        "sequential": [*layout.stem, *(f"+{name}" for name in head), *tail],
        "adaptations": head,
        "frozen_modules": list(tail),
    }
    return Recipe(
        [mse("+decoder", "layer2"), *(mse(layer, layer) for layer in tail)],
        {"sequential": [*layout.stem, "layer1", "layer2", *tail]} | hooks("layer2", *tail),
        student | hooks("+decoder", *tail),
    )


RECIPES: dict[str, Callable[[Layout], Recipe]] = {
    "kd": lambda _: Recipe([kd_term()]),
    "logit_standardization": lambda _: Recipe([kd_term("LogitStdKDLoss")]),
    "dist": lambda _: Recipe([labels(), term("DISTLoss", **both_sides("."), beta=2, gamma=2, tau=4)]),
    "at": lambda _: on_the_same(HOOKED_LAYERS, labels(), attention_term()),
    "ghnd": lambda layout: hnd(layout, tail=(LAST_LAYER,)),
    "dist_plus": dist_plus,
    "streamlined": streamlined,
    "fitnet": fitnet,
    "fsp": fsp,
    "ft": ft,
    "ab": ab,
    "vid": vid,
    "pad": pad,
    "review": review,
    "ickd": ickd,
    "srd": srd,
    "rkd": rkd,
    "pkt": pkt,
    "sp": sp,
    "cckd": cckd,
    "crd": crd,
    "sskd": sskd,
    "hnd": hnd,
}

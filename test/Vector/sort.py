# RUN: %python %s
"""Sorting and merging of (score, index) records. Ties keep their order."""

import numpy as np
from runtest import TYPES, rng
from scope import Scope


def records(scores, indices):
    return np.stack([scores.view(f"uint{8 * scores.itemsize}").astype(np.uint32), indices], -1)


def descending(scores, indices):
    order = np.argsort(-scores, kind="stable")
    return records(scores[order], indices[order])


def outside_scope(scope, name, *operands):
    words, types = (", ".join(parts) for parts in zip(*((value.name, value.type) for value in operands), strict=True))
    scope.epilogue.append(f"pto.{name} {words} : {types}")


def test_merge(scope, element, lengths, stops_early):
    lists = [-np.sort(-rng.integers(-20, 20, length).astype(TYPES[element])) for length in lengths]
    numbers = [np.arange(length, dtype=np.uint32) + 1000 * index for index, length in enumerate(lengths)]
    sources = [scope.memory(records(*pair), element) for pair in zip(lists, numbers, strict=True)]
    merged = descending(np.concatenate(lists), np.concatenate(numbers))
    if stops_early:
        merged = merged[: 1 + min(np.flatnonzero(merged[:, 1] == each[-1])[0] for each in numbers)]
    want = np.full((sum(lengths) + 1, 2), 7, np.uint32)
    result = scope.memory(want, element)
    want[: len(merged)] = merged
    count = sum(length << 16 * index for index, length in enumerate(lengths))
    config = 1 | (2 ** len(lengths) - 1) << 8 | stops_early << 12
    unused = sources[:1] * (4 - len(lengths))
    outside_scope(
        scope, "vmrgsort4", result, *sources, *unused, scope.constant(count, "i64"), scope.constant(config, "i64")
    )
    scope.expect_memory(result, want, f"vmrgsort4 {element} {lengths}")
    if stops_early:
        taken = scope.memory(np.zeros(4, np.int16), "i16")
        scope.epilogue.append("pto.barrier #pto.pipe<PIPE_ALL>")
        for index, value in enumerate(
            scope.define("pto.get_vms4_sr : i16, i16, i16, i16", *["i16"] * 4, into=scope.epilogue)
        ):
            scope.epilogue.append(f"pto.store {value}, {taken}[{scope.constant(index)}] : {taken.type}, i16")
        scope.expect_memory(taken, np.bincount(merged[:, 1] // 1000, minlength=4).astype(np.int16), "get_vms4_sr")


for element in ("f16", "f32"):
    scope = Scope()
    scores, indices = rng.integers(-9, 9, (3, 32)).astype(TYPES[element]), rng.permutation(96).astype(np.uint32)
    scores[0, :2] = -np.inf, np.inf
    result = scope.memory(np.zeros(192, np.uint32), element)
    outside_scope(scope, "vbitsort", result, scope.memory(scores), scope.memory(indices), scope.constant(3))
    want = np.stack([descending(*group) for group in zip(scores, indices.reshape(3, 32), strict=True)])
    scope.expect_memory(result, want, f"vbitsort {element}")
    for lengths in [(32, 32, 32, 32), (5, 40, 17), (9, 1)]:
        for stops_early in (False, True):
            test_merge(scope, element, lengths, stops_early)
    scope.run()

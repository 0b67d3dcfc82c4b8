# RUN: %python %s
"""Where PTOAS takes a mask of any granularity, each lane reads the bit of its first byte."""

import numpy as np
from command import ptoas
from runtest import sample
from scope import Scope, mask_type

scope = Scope()
halves = sample("si16") >> 2
words, even = scope.op("pset_b32", "PAT_ALL", to=mask_type(64)), np.arange(128) % 2 == 0
vector, every = scope.load(halves), scope.op("pset_b16", "PAT_ALL", to=mask_type(128))
scope.expect(scope.op("vneg", vector, words), np.where(even, -halves, 0), "vneg")
scope.expect(scope.op("vadds", vector, scope.constant(5, "i16"), words), np.where(even, halves + 5, 0), "vadds")
scope.expect(scope.op("vshrs", vector, scope.constant(1, "i16"), words), np.where(even, halves >> 1, 0), "vshrs")
scope.expect(scope.op("vsqz", vector, words), np.pad(halves[even], (0, 64)), "vsqz")
scope.expect(scope.op("vcgmax", vector, words), np.pad(halves[even].reshape(8, 8).max(1), (0, 120)), "vcgmax")
scope.expect(scope.op("pxor", every, words, every), ~even, "pxor")
scope.run()

said = ptoas("--emit-vpto-llvm-ir", "--verify-each", source=scope.kernel()).stderr.decode()
assert said.count("reads the bits of a '!pto.mask<b32>' as a '!pto.mask<b16>'") == 6, said

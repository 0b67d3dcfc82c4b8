from dataclasses import dataclass


class ModuleStyle:
    FLAT_AICORE = "flat_aicore"
    BACKEND_PARTITIONED = "backend_partitioned"


@dataclass(frozen=True)
class ModuleSpec:
    entry: bool
    kernel_kind_explicit: bool
    backend: str = "vpto"
    module_style: str = ModuleStyle.BACKEND_PARTITIONED

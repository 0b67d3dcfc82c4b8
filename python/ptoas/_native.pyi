from typing import Any

def version() -> str: ...
def compile(
    source: bytes,
    file_name: bytes,
    physical: bool,
    cann_version: str,
    vci_base: str,
    soft_post_update: bool,
    line_info: bool,
) -> tuple[bool, str, str]: ...

class Program:
    def __init__(self, text: str, file_name: str) -> None: ...
    def run(
        self,
        buffers: dict[str, memoryview],
        arguments: list[tuple[int] | float],
        kernel: str,
        blocks: int,
        model_faults: bool,
        check: bool,
        seed: int,
        max_steps: int,
        threads: int,
    ) -> dict[str, Any]: ...

from collections.abc import Callable
from typing import Any

def version() -> str: ...
def compile(
    source: bytes,
    file_name: bytes,
    physical: bool,
    cann_version: str,
    vci_base: str,
    optimize: bool,
    soft_post_update: bool,
    insert_barriers: bool,
    line_info: bool,
    places_tiles: bool,
    insert_sync: bool | None,
) -> tuple[bool, str, str]: ...
def microseconds_of(cycles: int) -> float: ...
def finding_kinds() -> list[str]: ...
def clusters() -> int: ...
def compare_profiles(profile: str, baseline: str) -> str: ...
def make_profile_page(profile: str, baseline: str) -> str: ...

class Program:
    def __init__(self, text: str, file_name: str) -> None: ...
    def parameter_names(self, kernel: str) -> list[str]: ...
    def run(
        self,
        buffers: list[tuple[str, memoryview]],
        arguments: list[tuple[int, int, str] | float],
        on_print: Callable[[str], object],
        read_source: Callable[[str], bytes],
        **options: object,
    ) -> dict[str, Any]: ...

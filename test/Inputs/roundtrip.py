"""Checks that a file keeps its ops and keywords when printed, and reads back the same from every form."""

import re
import subprocess
import sys
from pathlib import Path


def reprint(source, *flags):
    return subprocess.run(["pto-opt", *flags], input=source, stdout=subprocess.PIPE, check=True).stdout


def ops_and_keywords(source):
    code = re.sub(r"//.*", "", source.decode())
    return re.findall(r'(?<![!#{])\bpto\.[\w.]+|"\w+"', code)


source = Path(sys.argv[1]).read_bytes()
printed = reprint(source)
assert ops_and_keywords(printed) == ops_and_keywords(source), printed.decode()
for form in ([], ["--mlir-print-op-generic"], ["--mlir-print-debuginfo"], ["--emit-bytecode"]):
    assert reprint(reprint(printed, *form)) == printed, form

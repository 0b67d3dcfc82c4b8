# RUN: %python %s
"""An editor's session: each version of a document gets the compiler's errors, and none ends the server."""

import json
import subprocess

from command import cap_memory

DOCUMENT = {"uri": "file:///kernel.pto"}
server = subprocess.Popen(
    ["pto-lsp-server", "--log=error"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, preexec_fn=cap_memory
)


def send(method, params, **fields):
    body = json.dumps({"jsonrpc": "2.0", "method": method, "params": params, **fields}).encode()
    server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
    server.stdin.flush()


def receive():
    length = int(server.stdout.readline().split()[1])
    server.stdout.readline()
    return json.loads(server.stdout.read(length))


def ask(method, params):
    send(method, params, id=1)
    return receive()["result"]


def at(line, character):
    return {"line": line, "character": character}


def errors():
    return [(each["range"]["start"], each["message"]) for each in receive()["params"]["diagnostics"]]


def edit(text):
    change = {"text": text}
    send("textDocument/didChange", {"textDocument": {**DOCUMENT, "version": 2}, "contentChanges": [change]})
    return errors()


def only(found, place, words):
    assert [where for where, _ in found] == [place], found
    assert words in found[0][1], found


# The server asks for the whole text at each change.
assert ask("initialize", {"capabilities": {}})["capabilities"]["textDocumentSync"]["change"] == 1
kernel = "func.func @k() {\n  %v = pto.get_ctrl : i64\n  pto.set_ctrl %v : i64\n  pto.tarp\n  return\n}"
send("textDocument/didOpen", {"textDocument": {**DOCUMENT, "languageId": "mlir", "version": 1, "text": kernel}})
only(errors(), at(3, 2), "did you mean 'pto.trap'?")
assert edit(kernel.replace("tarp", ""))
offers = ask("textDocument/completion", {"textDocument": DOCUMENT, "position": at(3, 6)})
assert "trap" in [item["label"] for item in offers["items"]]

only(edit(kernel.replace("tarp", "trap\u00a0")), at(3, 10), "U+00A0")
assert edit(kernel.replace("tarp", "trap // \u7b97\U0001f600")) == []
use = {"textDocument": DOCUMENT, "position": at(2, 16)}
assert ask("textDocument/definition", use)[0]["range"]["start"] == at(1, 2)
assert "i64" in ask("textDocument/hover", use)["contents"]["value"]

only(edit("#a = " + "[" * 100_000), at(0, 517), "nested more than 512 deep")

# A name that one function lacks and the next defines, and then an error: MLIR's parser corrupts the heap.
uses = "".join(f"pto.set_ctrl %v{index} : i64\n" for index in range(200))
definitions = "".join(f"%v{index} = pto.get_ctrl : i64\n" for index in range(200))
text = f"module {{ func.func @a() {{ {uses} return }} func.func @b() {{ {definitions}pto.tarp"
only(edit(text), at(400, 0), "unknown op")
assert edit(text.removesuffix("tarp"))
assert not ask("textDocument/completion", {"textDocument": DOCUMENT, "position": at(400, 4)})["items"]

# Branches may use a name above its definition.
assert edit("func.func @k() { cf.br ^b ^a: pto.set_ctrl %v : i64 return ^b: %v = pto.get_ctrl : i64 cf.br ^a }") == []

ask("shutdown", {})
send("exit", {})
assert server.wait(timeout=60) == 0

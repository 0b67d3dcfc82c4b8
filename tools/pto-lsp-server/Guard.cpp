#include "Guard.h"

#include "mlir/IR/OpImplementation.h"
#include "mlir/Tools/lsp-server-support/Protocol.h"
#include "pto/Compiler/Source.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FileSystem.h"

#include <thread>
#include <unistd.h>

using namespace mlir;
namespace json = llvm::json;

namespace {

/// `refused.text "why"` fails to parse, and says why.
struct RefusalDialect : Dialect {
  MLIR_DEFINE_EXPLICIT_INTERNAL_INLINE_TYPE_ID(RefusalDialect)
  explicit RefusalDialect(MLIRContext *context)
      : Dialect(getDialectNamespace(), context, TypeID::get<RefusalDialect>()) {}
  static constexpr StringLiteral getDialectNamespace() { return "refused"; }

  static ParseResult refuse(OpAsmParser &parser, OperationState &state) {
    std::string why;
    return parser.parseString(&why) ? ParseResult(failure()) : emitError(state.location, why);
  }
  std::optional<ParseOpHook> getParseOperationHook(StringRef) const override { return ParseOpHook(refuse); }
};

std::string safeToParse(StringRef text) {
  std::optional<pto::TextProblem> problem = pto::findParserHazard(text);
  if (!problem)
    return text.str();
  std::string standIn;
  llvm::raw_string_ostream stream(standIn);
  for (char c : text.take_front(problem->offset))
    stream << (c == '\n' ? c : ' ');
  stream << "refused.text \"";
  llvm::printEscapedString(problem->message, stream);
  stream << '"';
  return standIn;
}

size_t offsetOf(lsp::Position position, StringRef text) {
  StringRef rest = text;
  for (int line = 0; line < position.line && !rest.empty(); ++line)
    rest = rest.split('\n').second;
  for (int units = 0; units < position.character && !rest.empty() && rest.front() != '\n';) {
    unsigned bytes = llvm::getNumBytesForUTF8(rest.front());
    units += bytes == 4 ? 2 : 1;
    rest = rest.substr(bytes);
  }
  return text.size() - rest.size();
}

/// Editors count columns in UTF-16 units. MLIR's own applyTo counts bytes, and so garbles non-ASCII lines.
void applyEdit(const lsp::TextDocumentContentChangeEvent &change, std::string &text) {
  size_t start = change.range ? offsetOf(change.range->start, text) : 0;
  size_t end = change.range ? offsetOf(change.range->end, text) : text.size();
  text.replace(start, std::max(start, end) - start, change.text);
}

class Relay {
public:
  Relay(int editor, int server) : editor(editor), server(server, /*shouldClose=*/true, /*unbuffered=*/true) {}

  void run() {
    while (std::optional<std::string> body = readMessage()) {
      if (std::optional<json::Value> message = llvm::expectedToOptional(json::parse(*body));
          message && rewrite(*message))
        body = llvm::formatv("{0}", *message).str();
      server << "Content-Length: " << body->size() << "\r\n\r\n" << *body;
    }
    server.clear_error();
  }

private:
  /// Not stdio, whose lock this thread would hold while the process exits.
  bool readMore() {
    std::array<char, 1 << 16> chunk;
    size_t count = llvm::expectedToOptional(llvm::sys::fs::readNativeFile(editor, chunk)).value_or(0);
    unread.append(chunk.data(), count);
    return count > 0;
  }

  std::optional<std::string> readMessage() {
    constexpr StringLiteral separator = "\r\n\r\n";
    do {
      size_t headerSize = unread.find(separator), start = headerSize + separator.size(), length = 0;
      if (headerSize == std::string::npos)
        continue;
      StringRef(unread)
          .take_front(headerSize)
          .split("Content-Length:")
          .second.ltrim()
          .consumeInteger(10, length);
      if (unread.size() - start >= length) {
        std::string body = unread.substr(start, length);
        unread.erase(0, start + length);
        return body;
      }
    } while (readMore());
    return std::nullopt;
  }

  /// Follows each document's text. Returns whether it changed `message`.
  bool rewrite(json::Value &message) {
    json::Object *fields = message.getAsObject();
    json::Value *params = fields ? fields->get("params") : nullptr;
    if (!params)
      return false;
    std::optional<StringRef> method = fields->getString("method");
    json::Path::Root root;
    if (lsp::DidOpenTextDocumentParams open;
        method == "textDocument/didOpen" && fromJSON(*params, open, root)) {
      const std::string &text = documents[open.textDocument.uri.file()] = open.textDocument.text;
      (*params->getAsObject()->getObject("textDocument"))["text"] = safeToParse(text);
      return true;
    }
    if (lsp::DidChangeTextDocumentParams change;
        method == "textDocument/didChange" && fromJSON(*params, change, root)) {
      std::string &text = documents[change.textDocument.uri.file()];
      for (const lsp::TextDocumentContentChangeEvent &edit : change.contentChanges)
        applyEdit(edit, text);
      (*params->getAsObject())["contentChanges"] = json::Array{json::Object{{"text", safeToParse(text)}}};
      return true;
    }
    if (lsp::DidCloseTextDocumentParams close;
        method == "textDocument/didClose" && fromJSON(*params, close, root))
      documents.erase(close.textDocument.uri.file());
    return false;
  }

  int editor;
  llvm::raw_fd_ostream server;
  std::string unread;
  llvm::StringMap<std::string> documents;
};

} // namespace

llvm::Error pto::guardStandardInput(DialectRegistry &registry) {
  registry.insert<RefusalDialect>();
  int editor = dup(STDIN_FILENO), ends[2];
  if (editor < 0 || pipe(ends) || dup2(ends[0], STDIN_FILENO) < 0)
    return llvm::errorCodeToError(llvm::errnoAsErrorCode());
  std::thread([editor, server = ends[1]] { Relay(editor, server).run(); }).detach();
  return llvm::Error::success();
}

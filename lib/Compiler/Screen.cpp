#include "pto/Compiler/Screen.h"

#include "EarlyUses.h"
#include "pto/Dialect/Core/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"

using llvm::StringRef;
using namespace pto;

namespace {

constexpr llvm::StringLiteral shapedTypes[] = {"tensor", "vector", "memref"};

/// Follows how deep brackets nest. An alias counts as its definition would, written out in its place.
class NestingScanner {
public:
  explicit NestingScanner(StringRef text) : text(text) {}

  std::optional<TextProblem> scan() {
    for (; (at = nextMark()) < text.size(); ++at)
      if (std::optional<std::string> message = step())
        return {{at, *message}};
    return std::nullopt;
  }

private:
  struct Alias {
    unsigned depth = 0;
    uint64_t bytes = 0;
  };

  /// Skips the names, numbers and spaces that are most of a file.
  size_t nextMark() const {
    static constexpr auto isPlain = [] {
      std::array<bool, 256> table{};
      for (char c : std::string_view("abcdefghijklmnopqrstuvwxyz0123456789 %_.,:="))
        table[static_cast<uint8_t>(c)] = true;
      return table;
    }();
    return text.find_if_not([](char c) { return isPlain[static_cast<uint8_t>(c)]; }, at);
  }

  bool lookingAt(StringRef word) const { return text.substr(at).starts_with(word); }

  std::optional<std::string> step() {
    switch (text[at]) {
    case '/':
      if (lookingAt("//"))
        at = std::min(text.find_first_of("\n\r", at), text.size()) - 1;
      break;
    case '"':
      for (++at; at < text.size() && text[at] != '"' && text[at] != '\n'; ++at)
        at += text[at] == '\\';
      break;
    case '-':
      at += lookingAt("->");
      break;
    case '<':
      if (text.take_front(at).ends_with("affine_map") || text.take_front(at).ends_with("affine_set"))
        return "affine maps and sets are not supported; compute addresses with arith and pto.addptr";
      // MLIR lexes the rest of a shape again at each dimension.
      if (any_of(shapedTypes, [&](StringRef type) { return text.take_front(at).rtrim().ends_with(type); }) &&
          text.slice(at, text.find_first_of("<>", at + 1)).count('x') > limits::dimensions)
        return "this type has more than " + std::to_string(limits::dimensions) + " dimensions";
      [[fallthrough]];
    case '(':
    case '[':
    case '{':
      return reach(++depth);
    case ')':
    case ']':
    case '}':
    case '>':
      depth -= depth > 0;
      break;
    case '#':
      // For %name#N, MLIR makes room for N results before it looks at the op.
      if (text.substr(at + 1).take_while(llvm::isDigit).size() > 6)
        return "no op has this many results";
      [[fallthrough]];
    case '!':
      return depth == 0 || defining ? noteAlias() : std::nullopt;
    case '\n':
      if (depth == 0 && defining && !text.take_front(at).rtrim().ends_with("="))
        endDefinition();
      break;
    default:
      if (!llvm::isASCII(text[at]))
        return describeStrayCharacter();
    }
    return std::nullopt;
  }

  /// Word processors and input methods give look-alikes of spaces, quotes, commas and arrows.
  std::string describeStrayCharacter() const {
    if (lookingAt("×"))
      return "this is the multiplication sign '×'; types are written with the letter x";
    const llvm::UTF8 *next = text.bytes_begin() + at;
    llvm::UTF32 code = 0;
    if (llvm::convertUTF8Sequence(&next, text.bytes_end(), &code, llvm::strictConversion) !=
        llvm::conversionOK)
      return "this byte is not UTF-8; outside comments and strings, write only ASCII";
    return "this is the character U+" +
           llvm::utohexstr(code, /*LowerCase=*/false, /*Width=*/code >> 16 ? 0 : 4) + " '" +
           text.slice(at, next - text.bytes_begin()).str() +
           "'; outside comments and strings, write only ASCII";
  }

  std::optional<std::string> reach(unsigned level) {
    if (defining)
      defining->depth = std::max(defining->depth, level);
    if (level > limits::nesting)
      return "brackets are nested more than " + std::to_string(limits::nesting) + " deep";
    return std::nullopt;
  }

  std::optional<std::string> noteAlias() {
    StringRef rest = text.substr(at + 1).drop_while(
        [](char c) { return llvm::isAlnum(c) || StringRef("_$.-").contains(c); });
    StringRef name = text.substr(at).drop_back(rest.size());
    if (depth == 0 && rest.ltrim().starts_with("=")) {
      endDefinition();
      defining = &aliases[name];
      definitionStart = at;
      return std::nullopt;
    }
    Alias used = aliases.lookup(name);
    if (defining)
      defining->bytes += used.bytes;
    if (defining && defining->bytes > limits::fileBytes)
      return "this alias stands for more text than a file may hold";
    return reach(depth + used.depth);
  }

  void endDefinition() {
    if (defining)
      std::exchange(defining, nullptr)->bytes += at - definitionStart;
  }

  StringRef text;
  size_t at = 0;
  unsigned depth = 0;
  llvm::StringMap<Alias> aliases;
  Alias *defining = nullptr;
  size_t definitionStart = 0;
};

} // namespace

std::optional<TextProblem> pto::screenText(StringRef text) {
  if (text.size() > limits::fileBytes)
    return {{0, "the file is larger than " + std::to_string(limits::fileBytes >> 20) + " MiB"}};
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}) || text.take_front(2).contains('\0'))
    return {{0, "the file is UTF-16; save it as UTF-8"}};
  if (text.ltrim().starts_with("; ModuleID") || text.ltrim().starts_with("define "))
    return {{0, "this is LLVM IR, which ptoas writes and pto-sim runs; ptoas reads .pto files"}};
  std::optional<TextProblem> problem = NestingScanner(text).scan();
  return problem ? problem : findEarlyUse(text);
}

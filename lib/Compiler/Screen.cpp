#include "pto/Compiler/Screen.h"

#include "pto/Dialect/Core/Limits.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/ConvertUTF.h"

using llvm::StringRef;
using namespace pto;

namespace {

constexpr auto isWordPart = [] {
  std::array<bool, 256> table{};
  for (char c : std::string_view("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.$-"))
    table[static_cast<uint8_t>(c)] = true;
  return table;
}();

/// This runs for every token, and the compiler can unroll it.
template <size_t Size> bool isAnyOf(char c, const char (&marks)[Size]) {
  return std::any_of(marks, marks + Size - 1, [=](char mark) { return c == mark; });
}

/// The next word, string or mark; empty at the end.
StringRef takeToken(StringRef &rest) {
  while ((rest = rest.drop_front(llvm::find_if_not(rest, llvm::isSpace) - rest.begin())).starts_with("//"))
    rest = rest.drop_until([](char c) { return c == '\n' || c == '\r'; });
  size_t length = 1;
  if (rest.starts_with("\"")) {
    while (length < rest.size() && rest[length] != '"' && rest[length] != '\n')
      length += rest[length] == '\\' ? 2 : 1;
    ++length;
  } else if (rest.starts_with("->")) {
    length = 2;
  } else if (!rest.empty() && (llvm::isAlnum(rest[0]) || isAnyOf(rest[0], "%^@#!"))) {
    length = std::find_if_not(rest.begin() + 1, rest.end(), [](uint8_t c) { return isWordPart[c]; }) -
             rest.begin();
  }
  StringRef token = rest.take_front(length);
  rest = rest.drop_front(token.size());
  return token;
}

/// Word processors and input methods give look-alikes of spaces, quotes, commas and arrows.
std::string describeStrayCharacter(StringRef text) {
  if (text.starts_with("×"))
    return "this is the multiplication sign '×'; types are written with the letter x";
  const llvm::UTF8 *next = text.bytes_begin();
  llvm::UTF32 code = 0;
  if (llvm::convertUTF8Sequence(&next, text.bytes_end(), &code, llvm::strictConversion) != llvm::conversionOK)
    return "this byte is not UTF-8; outside comments and strings, write only ASCII";
  return "this is the character U+" + llvm::utohexstr(code, /*LowerCase=*/false, code >> 16 ? 0 : 4) + " '" +
         text.take_front(next - text.bytes_begin()).str() +
         "'; outside comments and strings, write only ASCII";
}

class Screen {
public:
  explicit Screen(StringRef text) : text(text), rest(text), previous(text.take_front(0)) {}

  std::optional<TextProblem> run() {
    for (token = takeToken(rest); !token.empty() && !problem;
         previous = std::exchange(token, takeToken(rest))) {
      // Most tokens are names inside a function, and many files have no scf op around them.
      if (open.empty() || defining || !(llvm::isAlnum(token[0]) || isAnyOf(token[0], "%,:=")))
        checkSizes();
      if (!operands.empty() || inHeader || token.starts_with("scf."))
        checkScfOperands();
    }
    return problem;
  }

private:
  struct Alias {
    size_t depth = 0;
    uint64_t bytes = 0;
  };

  void refuse(StringRef where, const llvm::Twine &why) {
    problem = {size_t(where.data() - text.data()), why.str()};
  }
  bool isNext(StringRef mark) const { return rest.ltrim().starts_with(mark); }

  /// MLIR's parser recurses on brackets, and an alias counts as its definition would, written out in its
  /// place.
  void checkSizes() {
    if (open.empty() && isAnyOf(token[0], "#!") && isNext("=")) {
      defining = &aliases[token];
      return;
    }
    // A definition ends where the next line starts with no bracket open.
    if (open.empty() && previous != "=" &&
        StringRef(previous.end(), token.data() - previous.end()).contains('\n'))
      defining = nullptr;
    Alias expanded = (open.empty() || defining) && isAnyOf(token[0], "#!") ? aliases.lookup(token) : Alias();
    if (isAnyOf(token[0], "<([{"))
      open.push_back(token[0]);
    else if (isAnyOf(token[0], ">)]}") && !open.empty())
      open.pop_back();
    size_t depth = open.size() + expanded.depth;
    if (defining)
      *defining = {std::max(defining->depth, depth), defining->bytes + token.size() + expanded.bytes};

    if (depth > limits::nesting)
      refuse(token, "brackets are nested more than " + llvm::Twine(limits::nesting) + " deep");
    else if (defining && defining->bytes > limits::fileBytes)
      refuse(token, "this alias stands for more text than a file may hold");
    else if (!llvm::isASCII(token[0]))
      refuse(token, describeStrayCharacter(text.substr(token.data() - text.data())));
    // For %name#N, MLIR makes room for N results before it looks at the op.
    else if (token[0] == '#' && token.drop_front().take_while(llvm::isDigit).size() > 6)
      refuse(token, "no op has this many results");
    // Affine expressions recurse without brackets.
    else if (token == "<" && (previous == "affine_map" || previous == "affine_set"))
      refuse(token, "affine maps and sets are not supported; compute addresses with arith and pto.addptr");
    // MLIR lexes the rest of a shape again at each dimension.
    else if (token == "<" && (previous == "tensor" || previous == "vector" || previous == "memref") &&
             rest.take_until([](char c) { return c == '<' || c == '>'; }).count('x') > limits::dimensions)
      refuse(token, "this type has more than " + llvm::Twine(limits::dimensions) + " dimensions");
  }

  /// A name that an scf op uses may not be defined in its regions. That is never valid, and MLIR 19 crashes
  /// on it: the op's parser holds a placeholder for the name, which the definition frees.
  void checkScfOperands() {
    for (; !operands.empty() && operands.back().second > open.size(); operands.pop_back())
      usedAt.erase(operands.back().first);
    // A branch names its target after one of these. Any other name of a block starts that block.
    if (token[0] == '^' && !llvm::is_contained({",", ":", "["}, previous) && !previous.ends_with(".br"))
      labelDepth = open.size();
    else if (labelDepth != SIZE_MAX && open.size() <= labelDepth)
      labelDepth = SIZE_MAX;

    if (token[0] == '%') {
      if (previous != ",")
        listed.clear();
      listed.push_back(token);
      if (inHeader && !isNext("=") && usedAt.try_emplace(token, headerDepth).second)
        operands.emplace_back(token, headerDepth);
    } else if (token.starts_with("scf.") &&
               llvm::is_contained({"scf.for", "scf.forall", "scf.if", "scf.while", "scf.parallel",
                                   "scf.reduce", "scf.index_switch"},
                                  token)) {
      inHeader = true;
      headerDepth = open.size();
    }
    inHeader &= token != "{";
    if (token[0] == '%' ? labelDepth != SIZE_MAX : token == "=" && !open.ends_with("("))
      for (StringRef name : listed)
        if (auto use = usedAt.find(name); use != usedAt.end() && use->second < open.size())
          refuse(name,
                 "'" + name + "' is defined here, but an scf op outside this region already uses that name");
    if (token[0] != '%' && token != "," && token != ":" && !llvm::isDigit(token[0]))
      listed.clear();
  }

  StringRef text, rest, token, previous;
  std::optional<TextProblem> problem;
  /// The brackets that are not yet closed.
  std::string open;
  llvm::StringMap<Alias> aliases;
  Alias *defining = nullptr;

  /// The operands of scf ops in the open regions, each with the depth of its outermost use.
  llvm::SmallVector<std::pair<StringRef, size_t>> operands;
  llvm::StringMap<size_t> usedAt;
  /// The names of a list that may turn out to be results.
  llvm::SmallVector<StringRef> listed;
  bool inHeader = false;
  size_t headerDepth = 0, labelDepth = SIZE_MAX;
};

} // namespace

std::optional<TextProblem> pto::screenText(StringRef text) {
  if (text.size() > limits::fileBytes)
    return {{0, "the file is larger than " + std::to_string(limits::fileBytes >> 20) + " MiB"}};
  if (llvm::hasUTF16ByteOrderMark({text.data(), text.size()}) || text.take_front(2).contains('\0'))
    return {{0, "the file is UTF-16; save it as UTF-8"}};
  if (text.ltrim().starts_with("; ModuleID") || text.ltrim().starts_with("define "))
    return {{0, "this is LLVM IR, which ptoas writes and pto-sim runs; ptoas reads .pto files"}};
  return Screen(text).run();
}

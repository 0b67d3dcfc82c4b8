#include "EarlyUses.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringMap.h"

using llvm::SmallVector;
using llvm::StringRef;
using namespace pto;

namespace {

constexpr llvm::StringLiteral regionOps[] = {"scf.for",      "scf.forall", "scf.if",          "scf.while",
                                             "scf.parallel", "scf.reduce", "scf.index_switch"};

class EarlyUseScanner {
public:
  explicit EarlyUseScanner(StringRef text) : text(text), rest(text) {}

  std::optional<TextProblem> scan() {
    for (StringRef token = next(); !token.empty() && !problem; previous = std::exchange(token, next()))
      visit(token);
    return problem;
  }

private:
  struct Braces {
    /// The operands of the scf ops directly inside.
    SmallVector<StringRef, 0> operands;
    unsigned parentheses = 0;
  };

  StringRef next() {
    while ((rest = rest.drop_while(llvm::isSpace)).starts_with("//"))
      rest = rest.drop_until([](char c) { return c == '\n' || c == '\r'; });
    auto isWordPart = [](char c) { return llvm::isAlnum(c) || c == '_' || c == '.' || c == '$' || c == '-'; };
    size_t length = 1;
    if (rest.starts_with("\"")) {
      while (length < rest.size() && rest[length] != '"')
        length += rest[length] == '\\' ? 2 : 1;
      ++length;
    } else if (!rest.empty() && (isWordPart(rest[0]) || StringRef("%^@#!").contains(rest[0]))) {
      length = rest.find_if_not(isWordPart, 1);
    }
    StringRef token = rest.take_front(length);
    rest = rest.drop_front(token.size());
    return token;
  }

  void visit(StringRef token) {
    Braces &braces = open.back();
    // Only the colon tells a block's arguments from a branch's operands.
    if (inLabel && !braces.parentheses) {
      inLabel = false;
      if (token == ":")
        defineListed();
    }
    switch (token[0]) {
    case '%':
      if (previous != ",")
        listed.clear();
      listed.push_back(token);
      if (inHeader && !rest.ltrim().starts_with("="))
        use(token);
      break;
    case '=':
      if (!braces.parentheses)
        defineListed();
      break;
    case '(':
      inLabel |= previous.starts_with("^");
      ++braces.parentheses;
      listed.truncate(inLabel && braces.parentheses > 1 ? listed.size() : 0);
      break;
    case ')':
      braces.parentheses -= braces.parentheses > 0;
      break;
    case '{':
      open.emplace_back();
      inHeader = false;
      listed.clear();
      break;
    case '}':
      close();
      break;
    default:
      inHeader |= llvm::is_contained(regionOps, token);
      // A word ends a list of results, but a count as in %x:2 does not.
      if (!inLabel && llvm::isAlpha(token[0]))
        listed.clear();
    }
  }

  void use(StringRef name) {
    if (usedAt.try_emplace(name, open.size()).second)
      open.back().operands.push_back(name);
  }

  void defineListed() {
    for (StringRef name : listed)
      if (size_t depth = usedAt.lookup(name); depth && depth < open.size())
        problem = {
            static_cast<size_t>(name.data() - text.data()),
            ("'" + name + "' is defined here, but an scf op outside this region already uses that name")
                .str()};
    listed.clear();
  }

  void close() {
    if (open.size() == 1)
      return;
    for (StringRef name : open.pop_back_val().operands)
      usedAt.erase(name);
  }

  StringRef text, rest, previous;
  SmallVector<Braces> open{Braces()};
  /// The depth of the outermost use.
  llvm::StringMap<size_t> usedAt;
  /// The names of a list that may turn out to be results or block arguments.
  SmallVector<StringRef> listed;
  bool inHeader = false, inLabel = false;
  std::optional<TextProblem> problem;
};

} // namespace

std::optional<TextProblem> pto::findEarlyUse(StringRef text) {
  return text.contains("scf.") ? EarlyUseScanner(text).scan() : std::nullopt;
}

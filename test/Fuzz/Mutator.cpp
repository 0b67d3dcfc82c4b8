#include "Mutator.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Regex.h"

using namespace llvm;
using pto::fuzz::Mutator;

Mutator::Token Mutator::readToken(StringRef text) {
  static const Regex scalarType("^(index|[su]?i[0-9]+|b?f[0-9]+[EMFN0-9]*)$");
  auto isNameCharacter = [](char c) { return isAlnum(c) || c == '_' || c == '.'; };
  StringRef name = text.take_front(1 + text.drop_front().take_while(isNameCharacter).size());
  if (text.starts_with("//"))
    return {Space, text.take_until([](char c) { return c == '\n'; }).str()};
  if (text.starts_with("!") && text.substr(name.size()).starts_with("<"))
    return {Type, text.take_front(std::min(text.find('>'), text.size()) + 1).str()};
  if (text.starts_with("\""))
    return {Keyword, text.take_front(std::min(text.find('"', 1), text.size()) + 1).str()};
  if (text.starts_with("%"))
    return {Value, name.str()};
  if (text.starts_with("!") || scalarType.match(name))
    return {Type, name.str()};
  if (isDigit(text[0]))
    return {Number, name.str()};
  if (isAlpha(text[0]))
    return {name.contains('.') ? Op : Word, name.str()};
  return {isSpace(text[0]) ? Space : Punctuation, text.take_front(1).str()};
}

void Mutator::addProgram(StringRef text) {
  Tokens program;
  while (!text.empty()) {
    const Token &token = program.emplace_back(readToken(text));
    if (!is_contained(vocabulary[token.kind], token.text) && token.kind != Value && token.kind != Space)
      vocabulary[token.kind].push_back(token.text);
    text = text.drop_front(token.text.size());
  }
  if (any_of(program, [](const Token &token) { return token.kind == Op; }))
    programs.push_back(std::move(program));
}

std::string Mutator::replacementFor(const Tokens &program, size_t at) {
  static constexpr const char *edges[] = {"0",
                                          "1",
                                          "-1",
                                          "3",
                                          "31",
                                          "255",
                                          "4096",
                                          "32768",
                                          "65536",
                                          "2147483647",
                                          "-2147483648",
                                          "9223372036854775807",
                                          "-9223372036854775808"};
  Kind kind = program[at].kind;
  if (kind == Number && below(2))
    return edges[below(std::size(edges))];
  if (kind != Value && below(2))
    return vocabulary[kind][below(vocabulary[kind].size())];
  // An earlier token is more likely to be in scope.
  for (size_t other = below(at + 1);; ++other)
    if (program[other].kind == kind)
      return program[other].text;
}

void Mutator::changeToken(Tokens &program) {
  size_t at = below(program.size());
  bool anyToken = below(8) == 0;
  for (int tries = 0; tries < 20 && program[at].kind >= (anyToken ? Space : Word); ++tries)
    at = below(program.size());
  if (program[at].kind == Space)
    return;
  Token old = program[at];
  std::string text = below(16) ? replacementFor(program, at) : "";
  bool everywhere = old.kind == Type && below(4);
  for (Token &token : program)
    if (&token == &program[at] || (everywhere && token.text == old.text))
      token.text = text;
}

void Mutator::changeLine(Tokens &program) {
  auto lineFrom = [&](Tokens::iterator from) {
    return std::find_if(from, program.end(), [](const Token &token) { return token.text == "\n"; });
  };
  auto start = lineFrom(program.begin() + below(program.size()));
  if (start == program.end())
    return;
  Tokens line(start, lineFrom(start + 1));
  if (below(3))
    program.erase(start, start + line.size());
  if (below(2) || program.empty())
    program.insert(lineFrom(program.begin() + below(program.size() + 1)), line.begin(), line.end());
}

std::string Mutator::mutate(uint64_t seed) {
  random.seed(seed);
  Tokens program = programs[below(programs.size())];
  do
    below(4) ? changeToken(program) : changeLine(program);
  while (below(3) == 0);
  std::string text;
  for (const Token &token : program)
    text += token.text;
  return text;
}

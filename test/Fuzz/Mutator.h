#pragma once

#include "llvm/ADT/StringRef.h"

#include <array>
#include <random>
#include <string>
#include <vector>

namespace pto::fuzz {

/// Makes small changes to valid programs. Most swap a token for one of its kind, so that many still compile.
class Mutator {
public:
  void addProgram(llvm::StringRef text);
  bool empty() const { return programs.empty(); }
  std::string mutate(uint64_t seed);

private:
  enum Kind { Value, Op, Type, Number, Keyword, Word, Punctuation, Space, KindCount };
  struct Token {
    Kind kind;
    std::string text;
  };
  using Tokens = std::vector<Token>;

  static Token readToken(llvm::StringRef text);
  size_t below(size_t bound) { return random() % bound; }
  std::string replacementFor(const Tokens &program, size_t at);
  void changeToken(Tokens &program);
  void changeLine(Tokens &program);

  std::vector<Tokens> programs;
  std::array<std::vector<std::string>, KindCount> vocabulary;
  std::mt19937_64 random;
};

} // namespace pto::fuzz

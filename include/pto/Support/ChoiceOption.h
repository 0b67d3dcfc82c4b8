// A command-line option with named values, which answers a misspelt value with the nearest right one.
#pragma once

#include "pto/Support/Spelling.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"

namespace pto {

template <typename Choice> struct ChoiceParser : llvm::cl::parser<Choice> {
  using llvm::cl::parser<Choice>::parser;

  bool parse(llvm::cl::Option &option, llvm::StringRef name, llvm::StringRef word, Choice &choice) {
    llvm::SmallVector<llvm::StringRef> known;
    for (unsigned index = 0; index < this->getNumOptions(); ++index)
      known.push_back(this->getOption(index));
    if (llvm::is_contained(known, word))
      return llvm::cl::parser<Choice>::parse(option, name, word, choice);
    return option.error("'" + word + "' is not one of " + llvm::join(known, ", ") + didYouMean(word, known));
  }
};

template <typename Choice> using ChoiceOption = llvm::cl::opt<Choice, false, ChoiceParser<Choice>>;

} // namespace pto

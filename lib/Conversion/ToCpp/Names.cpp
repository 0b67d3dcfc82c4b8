#include "Names.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/FormatVariadic.h"

using namespace pto;
using llvm::StringRef;

static llvm::StringSet<> setOf(StringRef words) {
  llvm::StringSet<> set;
  for (StringRef word : llvm::split(words, ' '))
    set.insert(word);
  return set;
}

bool cpp::isKeyword(StringRef name) {
  static const llvm::StringSet<> keywords = setOf(
      "alignas alignof and and_eq asm auto bitand bitor bool break case catch char char8_t char16_t char32_t "
      "class "
      "co_await co_return co_yield compl concept const const_cast consteval constexpr constinit continue "
      "decltype "
      "default delete do double dynamic_cast else enum explicit export extern false float for friend goto if "
      "inline "
      "int long mutable namespace new noexcept not not_eq nullptr operator or or_eq private protected public "
      "register reinterpret_cast requires return short signed sizeof static static_assert static_cast struct "
      "switch "
      "template this thread_local throw true try typedef typeid typename typeof union unsigned using virtual "
      "void "
      "volatile wchar_t while xor xor_eq");
  return keywords.contains(name);
}

bool cpp::isTaken(StringRef name) {
  // The first line has the macros in lower case that compilers and the C library define.
  static const llvm::StringSet<> used =
      setOf("assert errno linux unix stdin stdout stderr block_idx block_num "
            "half pto comm cce dcci dsb trap ld_dev st_dev pipe_barrier set_flag wait_flag get_buf rls_buf "
            "get_ctrl set_ctrl "
            "sbitset0 sbitset1 get_block_idx get_block_num get_subblockid get_subblockdim set_intra_block "
            "wait_intra_block "
            "wait_flag_dev ffts_cross_core_sync getFFTSMsg set_ffts_base_addr set_mask_norm set_vector_mask "
            "randomKey "
            "randomCounter");
  // The library's types, functions and macros all start with a capital and have more than one letter.
  return isKeyword(name) || used.contains(name) || name.ends_with("_t") || name.starts_with("set_atomic_") ||
         (name.size() > 1 && llvm::isUpper(name.front()));
}

static bool isWordCharacter(char character) { return llvm::isAlnum(character) || character == '_'; }

bool cpp::isIdentifier(StringRef name) {
  return !name.empty() && !llvm::isDigit(name.front()) && llvm::all_of(name, isWordCharacter);
}

std::string cpp::Names::fresh(StringRef wish) {
  std::string stem = wish.str();
  std::replace_if(stem.begin(), stem.end(), [](char character) { return !isWordCharacter(character); }, '_');
  stem = StringRef(stem).ltrim('_').str();
  if (!isIdentifier(stem))
    stem.insert(0, "v");
  if (isTaken(stem))
    stem += '_';
  auto [entry, isNew] = lastNumbers.try_emplace(stem, 1);
  unsigned &last = entry->second;
  std::string name = stem;
  while (!isNew) {
    name = stem + (llvm::isDigit(stem.back()) ? "_" : "") + std::to_string(++last);
    isNew = lastNumbers.try_emplace(name, 1).second;
  }
  return name;
}

std::string cpp::quoted(StringRef text) {
  std::string literal;
  llvm::raw_string_ostream(literal).write_escaped(text);
  return '"' + literal + '"';
}

#include "pto/Debug/Format.h"

#include "llvm/ADT/STLExtras.h"
#include "llvm/ADT/StringExtras.h"

#include <bit>
#include <cstdio>

namespace pto::debug {
namespace {

using Kind = Conversion::Kind;
constexpr llvm::StringLiteral flagCharacters = "-+ #0";
/// Of a width or a precision, so that a corrupt format cannot ask for gigabytes.
constexpr size_t mostDigits = 3;

std::optional<Kind> kindOf(char letter) {
  constexpr std::pair<llvm::StringLiteral, Kind> kinds[] = {{"di", Kind::Signed},
                                                            {"uxXo", Kind::Unsigned},
                                                            {"c", Kind::Character},
                                                            {"fFeEgG", Kind::Float},
                                                            {"p", Kind::Pointer}};
  for (auto [letters, kind] : kinds)
    if (letters.contains(letter))
      return kind;
  return std::nullopt;
}

llvm::StringRef consumeAny(llvm::StringRef &text, llvm::StringRef characters) {
  llvm::StringRef run = text.take_front(text.find_first_not_of(characters));
  text = text.drop_front(run.size());
  return run;
}

/// False if it is too long.
bool consumeNumber(llvm::StringRef &text, int &number) {
  llvm::StringRef digits = consumeAny(text, "0123456789");
  number = 0;
  return digits.empty() || (digits.size() <= mostDigits && !digits.getAsInteger(10, number));
}

/// `text` starts with the percent sign.
llvm::Expected<Conversion> consumeConversion(llvm::StringRef &text) {
  llvm::StringRef start = std::exchange(text, text.drop_front());
  Conversion conversion;
  llvm::StringRef flags = consumeAny(text, flagCharacters);
  llvm::copy_if(flagCharacters, std::back_inserter(conversion.flags),
                [&](char flag) { return flags.contains(flag); });
  bool fits = consumeNumber(text, conversion.width);
  if (text.consume_front("."))
    fits &= consumeNumber(text, conversion.precision);
  // The argument's type gives its size.
  consumeAny(text, "hlzjt");

  std::optional<Kind> kind = text.empty() ? std::nullopt : kindOf(text.front());
  text = text.substr(1);
  llvm::raw_string_ostream spelling(conversion.spelling);
  llvm::printEscapedString(start.drop_back(text.size()), spelling);
  if (!kind)
    return llvm::createStringError("'" + conversion.spelling +
                                   "' is not a conversion; use one of d i u x X o c f e g p, or '%%' for a "
                                   "percent sign");
  if (!fits)
    return llvm::createStringError("'" + conversion.spelling + "' has a width or precision of more than " +
                                   llvm::Twine(mostDigits) + " digits");
  conversion.kind = *kind;
  conversion.letter = start.drop_back(text.size()).back();
  return conversion;
}

/// The host's format is put together from parsed parts: no text of the kernel's gets into it.
template <typename Number>
std::string printNumber(const Conversion &conversion, llvm::StringRef size, Number number) {
  std::string format = "%" + conversion.flags + "*.*" + size.str() + conversion.letter;
  // The longest width or precision, after the digits of the largest f32.
  char text[1100];
  int length =
      std::snprintf(text, sizeof text, format.c_str(), conversion.width, conversion.precision, number);
  return {text, static_cast<size_t>(length)};
}

std::string pad(const Conversion &conversion, const std::string &text) {
  std::string spaces(std::max(conversion.width - static_cast<int>(text.size()), 0), ' ');
  return llvm::is_contained(conversion.flags, '-') ? text + spaces : spaces + text;
}

std::string convert(const Conversion &conversion, uint64_t slot) {
  switch (conversion.kind) {
  case Kind::Signed:
    return printNumber(conversion, "ll", static_cast<long long>(slot));
  case Kind::Unsigned:
    return printNumber(conversion, "ll", static_cast<unsigned long long>(slot));
  case Kind::Float:
    return printNumber(conversion, "",
                       static_cast<double>(std::bit_cast<float>(static_cast<uint32_t>(slot))));
  case Kind::Character:
    return pad(conversion, std::string(1, static_cast<char>(slot)));
  case Kind::Pointer:
    return pad(conversion, "0x" + llvm::utohexstr(slot, /*LowerCase=*/true));
  }
  llvm_unreachable("every kind is handled");
}

/// Between the two copies of a stored format.
constexpr auto originalMark = llvm::StringLiteral::withInnerNUL("\0\1pto");

/// The nearest conversion that the vendor's host knows.
std::string spellingForHost(const Conversion &conversion) {
  llvm::StringRef letters = llvm::StringRef(conversion.spelling).drop_front();
  bool isInteger = llvm::StringRef("diuxX").contains(conversion.letter);
  if (isInteger && !letters.consume_front("ll"))
    letters.consume_front("l");
  if (letters.size() == 1 && (isInteger || llvm::StringRef("fFp").contains(conversion.letter)))
    return conversion.spelling;
  if (conversion.kind == Kind::Float)
    return "%f";
  if (conversion.kind == Kind::Character)
    return "%d";
  return conversion.letter == 'o' ? "0x%x" : std::string{'%', conversion.letter};
}

void appendLiteral(std::string &format, llvm::StringRef text) {
  for (char letter : text)
    format.append(letter == '%' ? 2 : 1, letter);
}

} // namespace

std::string Format::store(llvm::StringRef text) {
  Format format = llvm::cantFail(parse(text));
  std::string stored;
  for (const Conversion &conversion : format.conversions) {
    appendLiteral(stored, conversion.before);
    stored += spellingForHost(conversion);
  }
  appendLiteral(stored, format.rest);
  return stored == text ? stored : stored + originalMark.str() + text.str();
}

llvm::Expected<Format> Format::parseStored(llvm::StringRef stored) {
  if (llvm::StringRef rest = stored.substr(stored.find('\0')); rest.consume_front(originalMark))
    stored = rest;
  return parse(stored.take_front(stored.find('\0')));
}

llvm::Expected<Format> Format::parse(llvm::StringRef text) {
  if (text.contains('\0'))
    return llvm::createStringError("a NUL would end the text early");
  Format format;
  while (!text.empty()) {
    if (text.front() != '%' || text.starts_with("%%")) {
      format.rest += text.front();
      text = text.drop_front(text.front() == '%' ? 2 : 1);
      continue;
    }
    llvm::Expected<Conversion> conversion = consumeConversion(text);
    if (!conversion)
      return conversion.takeError();
    conversion->before = std::exchange(format.rest, {});
    format.conversions.push_back(std::move(*conversion));
  }
  return format;
}

std::string Format::fill(llvm::ArrayRef<uint64_t> slots) const {
  std::string text;
  for (auto [conversion, slot] : llvm::zip_equal(conversions, slots))
    text += conversion.before + convert(conversion, slot);
  return text + rest;
}

} // namespace pto::debug

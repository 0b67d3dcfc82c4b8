#include "pto/Toolchain/HIVMText.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/raw_ostream.h"

using namespace llvm;

namespace {

constexpr unsigned firstStandInWidth = 7001;
constexpr StringLiteral writesOnlyArguments = "pto.writes-only-arguments";

/// Each stand-in as LLVM prints it, and what Bisheng reads.
constexpr std::pair<StringLiteral, StringLiteral> vendorSpellings[] = {
    {"i7001", "float8e4m3"},
    {"i7002", "float8e5m2"},
    {"i7003", "hifloat8"},
    {"i7004", "float4e1m2x2"},
    {"i7005", "float4e2m1x2"},
    {"cc1000", "simt_entry"},
    {"\"pto.writes-only-arguments\"", "argmemonly nounwind writeonly"}};

/// Users' names are quoted or follow a sigil, so they never match a whole word.
std::string respell(StringRef text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    size_t length = text.front() == '"' ? text.find('"', 1) + 1 : text.find_first_of(" \n\"()<>[]{},");
    StringRef word = text.take_front(std::max<size_t>(length, 1));
    const auto *spelling = find_if(vendorSpellings, [&](const auto &pair) { return pair.first == word; });
    result += spelling == std::end(vendorSpellings) ? word : StringRef(spelling->second);
    text = text.drop_front(word.size());
  }
  return result;
}

} // namespace

Type *pto::standInFor(VendorType type, LLVMContext &context) {
  return IntegerType::get(context, firstStandInWidth + static_cast<unsigned>(type));
}

void pto::markWritesOnlyArguments(Function &function) { function.addFnAttr(writesOnlyArguments); }

std::string pto::printHIVM(const Module &module) {
  std::string text;
  raw_string_ostream stream(text);
  // LLVM's printer counts columns on every write, unless its stream has a buffer.
  stream.SetBufferSize(1 << 14);
  module.print(stream, nullptr);
  stream.flush();
  auto holds = [&](StringRef word) {
    return memmem(text.data(), text.size(), word.data(), word.size()) != nullptr;
  };
  // The five element types start alike, and one search of a long text costs less than five.
  bool hasStandIns =
      holds(vendorSpellings[0].first.drop_back()) ||
      any_of(ArrayRef(vendorSpellings).take_back(2), [&](const auto &pair) { return holds(pair.first); });
  return hasStandIns ? respell(text) : text;
}

std::string pto::toStockIR(StringRef text) {
  auto inName = [](char c) { return isAlnum(c) || StringRef("_.$-%@!\":").contains(c); };
  std::string stock = text.str();
  // The last spelling is stock LLVM 15, which 19 still reads.
  for (auto [standIn, vendor] : ArrayRef(vendorSpellings).drop_back()) {
    std::string replacement = standIn.starts_with("i") ? "i8" : "cc " + standIn.drop_front(2).str();
    replacement.resize(vendor.size(), ' ');
    for (size_t at = text.find(vendor); at != StringRef::npos; at = text.find(vendor, at + 1)) {
      size_t end = at + vendor.size();
      bool isQuoted = text.slice(text.rfind('\n', at) + 1, at).count('"') % 2;
      if (!isQuoted && !(at && inName(text[at - 1])) && !(end < text.size() && inName(text[end])))
        stock.replace(at, vendor.size(), replacement);
    }
  }
  return stock;
}

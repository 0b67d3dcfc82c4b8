#include "Vector/Lanes.h"

#include "llvm/ADT/STLExtras.h"

namespace pto::sim {
namespace {

std::optional<Element> parseVectorSuffix(llvm::ArrayRef<llvm::StringRef> words) {
  std::optional<Element> type;
  bool isUnsigned = false;
  for (llvm::StringRef word : words) {
    isUnsigned |= word == "u";
    if (llvm::is_contained({"s", "u", "x", "z", "m", "v300", "v310"}, word))
      continue;
    unsigned lanes = 0;
    if (word.consume_front("v") && word.consumeInteger(10, lanes))
      return std::nullopt;
    type = word == "bf16x2" ? Element::U32 : parseElement(word);
    if (!type || (lanes && lanes * bytesOf(*type) != vectorBytes))
      return std::nullopt;
  }
  if (type && isUnsigned && isSignedInteger(*type))
    return static_cast<Element>(static_cast<int>(*type) + 1);
  return type;
}

} // namespace

void addVectorOp(IntrinsicTable &table, llvm::StringRef name, llvm::StringRef signature,
                 std::function<void(Binder &, Element)> definition) {
  table.addFamily(name, signature, Pipe::V, [definition = std::move(definition)](Binder &binder) {
    if (std::optional<Element> type = parseVectorSuffix(binder.suffix))
      definition(binder, *type);
  });
}

void addVectorOp(IntrinsicTable &table, llvm::StringRef name, llvm::StringRef signature, Handler handler) {
  addVectorOp(table, name, signature,
              [handler](Binder &binder, Element type) { binder.bind(handler, bytesOf(type)); });
}

std::optional<std::pair<Element, Element>> parseConversion(llvm::StringRef word) {
  for (size_t at = word.find('2'); at != llvm::StringRef::npos; at = word.find('2', at + 1)) {
    std::optional<Element> from = parseElement(word.take_front(at)),
                           to = parseElement(word.drop_front(at + 1));
    if (from && to)
      return std::pair(*from, *to);
  }
  return std::nullopt;
}

unsigned halfNamedBy(const Call &call, unsigned operand) {
  auto half = call.arg<int32_t>(operand);
  if (half != 0 && half != 1)
    call.report("bad-operand", "this names half " + llvm::Twine(half) + ", but the hardware takes 0 or 1");
  return half & 1;
}

void warnUnsupported(Binder &binder, const llvm::Twine &what) {
  binder.warn("unsupported-op", "the A5 has no working " + what + " ('" + binder.site.intrinsic + "')");
}

} // namespace pto::sim

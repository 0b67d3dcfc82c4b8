#include "pto/Dialect/Core/SourceNames.h"

#include "mlir/IR/Builders.h"

using namespace mlir;
using namespace pto;

StringRef pto::sourceNameAt(Location location) {
  auto named = location->findInstanceOf<NameLoc>();
  // The name of a call's result is not that of a value inside the callee.
  auto call = location->findInstanceOf<CallSiteLoc>();
  if (call && !isa<NameLoc>(location))
    return sourceNameAt(call.getCallee());
  return named ? named.getName().getValue() : "";
}

Location pto::namedAfter(Value value, Location location) {
  StringRef name = sourceNameAt(value.getLoc());
  return name.empty() ? location : NameLoc::get(StringAttr::get(value.getContext(), name), location);
}

std::optional<NamedBuffers> pto::buffersAt(Location location) {
  if (auto named = dyn_cast<NameLoc>(location))
    return buffersAt(named.getChildLoc());
  auto fused = dyn_cast<FusedLoc>(location);
  auto list = fused ? dyn_cast_or_null<ArrayAttr>(fused.getMetadata()) : nullptr;
  if (!list)
    return std::nullopt;
  NamedBuffers buffers;
  for (Attribute entry : list) {
    auto fields = dyn_cast<ArrayAttr>(entry);
    auto name = fields && !fields.empty() ? dyn_cast<StringAttr>(fields[0]) : nullptr;
    if (!name)
      return std::nullopt;
    SmallVector<uint64_t> numbers;
    for (Attribute field : fields)
      if (auto number = dyn_cast<IntegerAttr>(field))
        numbers.push_back(number.getValue().getLimitedValue());
    std::optional<NamedBuffer> buffer = NamedBuffer::from(name, numbers);
    if (!buffer)
      return std::nullopt;
    buffers.push_back(std::move(*buffer));
  }
  return buffers;
}

Location pto::withBuffers(Location location, ArrayRef<NamedBuffer> buffers) {
  Builder builder(location.getContext());
  SmallVector<Attribute> list;
  for (const NamedBuffer &buffer : buffers) {
    SmallVector<Attribute> fields{builder.getStringAttr(buffer.name)};
    for (uint64_t number : buffer.numbers())
      fields.push_back(builder.getI64IntegerAttr(static_cast<int64_t>(number)));
    list.push_back(builder.getArrayAttr(fields));
  }
  if (auto earlier = dyn_cast<FusedLoc>(location); earlier && buffersAt(earlier))
    return FusedLoc::get(builder.getContext(), earlier.getLocations(), builder.getArrayAttr(list));
  return FusedLoc::get(builder.getContext(), location, builder.getArrayAttr(list));
}

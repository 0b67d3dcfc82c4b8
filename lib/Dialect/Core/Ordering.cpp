#include "pto/Dialect/Core/Ordering.h"

using namespace pto;

Ordering Ordering::of(MemBarKind kind) {
  constexpr uint8_t vectors = VectorLoad | VectorStore, scalars = ScalarLoad | ScalarStore;
  auto between = [](uint8_t before, uint8_t after) {
    return Ordering{.kind = Kind::InScope, .from = Pipe::V, .to = Pipe::V, .before = before, .after = after};
  };
  switch (kind) {
  case MemBarKind::VV_ALL:
    return between(vectors, vectors);
  case MemBarKind::VST_VLD:
    return between(VectorStore, VectorLoad);
  case MemBarKind::VLD_VST:
    return between(VectorLoad, VectorStore);
  case MemBarKind::VST_VST:
    return between(VectorStore, VectorStore);
  case MemBarKind::VS_ALL:
    return between(vectors, scalars);
  case MemBarKind::VST_LD:
    return between(VectorStore, ScalarLoad);
  case MemBarKind::VLD_ST:
    return between(VectorLoad, ScalarStore);
  case MemBarKind::VST_ST:
    return between(VectorStore, ScalarStore);
  case MemBarKind::SV_ALL:
    return between(scalars, vectors);
  case MemBarKind::ST_VLD:
    return between(ScalarStore, VectorLoad);
  case MemBarKind::LD_VST:
    return between(ScalarLoad, VectorStore);
  case MemBarKind::ST_VST:
    return between(ScalarStore, VectorStore);
  }
  llvm_unreachable("every kind of mem_bar is listed");
}

// A model of the few calls of the vendor's tile library that the tests use, written from its manual.
//
// Each call runs at once, but notes its pipe and its bytes. Two calls that share a byte, of which one writes,
// must be in order by the flags and barriers between them, as on the chip.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdio>
#include <deque>
#include <map>
#include <tuple>
#include <unordered_map>

#define AICORE
#define __global__
#define __gm__
#define __ubuf__

using half = _Float16;
enum pipe_t { PIPE_S, PIPE_V, PIPE_MTE2, PIPE_MTE3, PIPE_ALL };
enum event_t { EVENT_ID0, EVENT_ID1, EVENT_ID2, EVENT_ID3, EVENT_ID4, EVENT_ID5, EVENT_ID6, EVENT_ID7 };

namespace model {

#if defined(PTO_NPU_ARCH_A2A3)
constexpr bool isA3 = true;
#else
constexpr bool isA3 = false;
#endif

/// A count of calls for each pipe.
using Clock = std::array<int, PIPE_ALL>;

inline void unite(Clock &clock, const Clock &other) {
  for (int pipe = 0; pipe < PIPE_ALL; ++pipe)
    clock[pipe] = std::max(clock[pipe], other[pipe]);
}

struct Core {
  alignas(32) std::array<char, (isA3 ? 184 : 248) * 1024> ub;
  Clock issued{};
  /// What each pipe knows to be over.
  std::array<Clock, PIPE_ALL> known{};
  std::map<std::tuple<int, int, int>, std::deque<Clock>> flags;
  std::unordered_map<const void *, Clock> reads, writes;
  int faults = 0;

  void start(pipe_t pipe) {
    unite(known[pipe], known[PIPE_S]);
    if (pipe == PIPE_S || (pipe == PIPE_V && !isA3))
      known[pipe][pipe] = issued[pipe];
    known[pipe][PIPE_S] = issued[PIPE_S];
    ++issued[pipe];
  }

  template <typename T> T &touch(pipe_t pipe, T &element, bool isWrite) {
    for (int other = 0; other < PIPE_ALL; ++other)
      for (int last : {writes[&element][other], isWrite ? reads[&element][other] : 0})
        faults += last > known[pipe][other] && !(other == pipe && last == issued[pipe]);
    (isWrite ? writes : reads)[&element][pipe] = issued[pipe];
    return element;
  }
};

inline Core *core = new Core;

} // namespace model

/// The races and the unpaired flags since the last call.
extern "C" int takeFaults() {
  int faults = model::core->faults;
  for (const auto &flag : model::core->flags)
    faults += static_cast<int>(flag.second.size());
  delete model::core;
  model::core = new model::Core;
  return faults;
}

inline void set_flag(pipe_t from, pipe_t to, event_t id) {
  model::Clock token = model::core->known[from];
  model::unite(token, model::core->known[PIPE_S]);
  token[from] = model::core->issued[from];
  model::core->flags[{from, to, id}].push_back(token);
}

inline void wait_flag(pipe_t from, pipe_t to, event_t id) {
  auto &tokens = model::core->flags[{from, to, id}];
  model::core->faults += tokens.empty();
  if (tokens.empty())
    return;
  model::unite(model::core->known[to], tokens.front());
  tokens.pop_front();
}

inline void pipe_barrier(pipe_t pipe) {
  if (pipe == PIPE_ALL)
    model::core->known.fill(model::core->issued);
  else
    model::core->known[pipe][pipe] = model::core->issued[pipe];
}

inline void set_mask_norm() {}
inline void set_vector_mask(int64_t, int64_t) {}
namespace cce {
using std::printf;
} // namespace cce

namespace pto {

enum class TileType { Vec };
enum class BLayout { RowMajor, ColMajor };
enum class Layout { ND, DN };

template <int64_t... Fixed> struct Shape {
  template <typename... Open> Shape(Open... open) {
    static_assert(sizeof...(open) == ((Fixed < 0) + ...));
    std::array<int64_t, sizeof...(open) + 1> given{open...};
    const int64_t *next = given.data();
    numbers = {(Fixed < 0 ? *next++ : Fixed)...};
  }
  std::array<int64_t, 5> numbers;
};
template <int64_t... Fixed> using Stride = Shape<Fixed...>;

template <typename T, typename Extents, typename Strides, Layout> struct GlobalTensor {
  GlobalTensor(T *first, Extents extents = {}, Strides strides = {})
      : first(first), extents(extents.numbers), strides(strides.numbers) {}
  T &at(int row, int col) { return first[row * strides[3] + col * strides[4]]; }
  T *first;
  std::array<int64_t, 5> extents, strides;
};

template <TileType, typename T, int Rows, int Cols, BLayout Order, int ValidRows, int ValidCols> struct Tile {
  static_assert((Order == BLayout::RowMajor ? Cols : Rows) * sizeof(T) % 32 == 0);
  using DType = T;
  template <typename... Open> Tile(Open... open) {
    auto valid = Shape<1, 1, 1, ValidRows, ValidCols>(open...).numbers;
    rows = static_cast<int>(valid[3]);
    cols = static_cast<int>(valid[4]);
  }
  T &at(int row, int col) {
    size_t offset = address + sizeof(T) * (Order == BLayout::RowMajor ? row * Cols + col : col * Rows + row);
    return reinterpret_cast<T &>(model::core->ub.at(offset));
  }
  int64_t address = -1;
  int rows, cols;
};

template <typename Object> void TASSIGN(Object &tile, int64_t address) { tile.address = address; }

template <typename Object> auto get(Object &from, int row, int col, pipe_t pipe = PIPE_V) {
  return model::core->touch(pipe, from.at(row, col), false);
}

template <typename Object, typename Formula>
void put(Object &to, int rows, int cols, pipe_t pipe, Formula formula) {
  for (int row = 0; row < rows; ++row)
    for (int col = 0; col < cols; ++col) {
      auto value = formula(row, col);
      model::core->touch(pipe, to.at(row, col), true) = value;
    }
}

template <typename Object, typename Formula> void compute(Object &dst, Formula formula) {
  model::core->start(PIPE_V);
  put(dst, dst.rows, dst.cols, PIPE_V, formula);
}

template <typename To, typename From>
void move(To &to, From &from, pipe_t pipe, int rows, int cols, std::array<int64_t, 5> view) {
  model::core->faults += view != std::array<int64_t, 5>{1, 1, 1, rows, cols};
  model::core->start(pipe);
  put(to, rows, cols, pipe, [&](int row, int col) { return get(from, row, col, pipe); });
}

void TLOAD(auto &dst, auto &src) { move(dst, src, PIPE_MTE2, dst.rows, dst.cols, src.extents); }
void TSTORE(auto &dst, auto &src) { move(dst, src, PIPE_MTE3, src.rows, src.cols, dst.extents); }
void TMOV(auto &dst, auto &src) {
  compute(dst, [&](int row, int col) { return get(src, row, col); });
}
void TEXPANDS(auto &dst, auto scalar) {
  compute(dst, [&](int, int) { return scalar; });
}

#define ELEMENTWISE(NAME, FORMULA)                                                                           \
  void NAME(auto &dst, auto &left, auto &right) {                                                            \
    compute(dst, [&](int row, int col) {                                                                     \
      auto a = get(left, row, col), b = get(right, row, col);                                                \
      return FORMULA;                                                                                        \
    });                                                                                                      \
  }                                                                                                          \
  void NAME##S(auto &dst, auto &src, auto b) {                                                               \
    compute(dst, [&](int row, int col) {                                                                     \
      auto a = get(src, row, col);                                                                           \
      return FORMULA;                                                                                        \
    });                                                                                                      \
  }
ELEMENTWISE(TADD, a + b)
ELEMENTWISE(TSUB, a - b)
ELEMENTWISE(TMUL, (a * b))
ELEMENTWISE(TMAX, a > b ? a : b)
ELEMENTWISE(TMIN, a < b ? a : b)

/// The A3 adds up in `tmp`.
void TROWSUM(auto &dst, auto &src, auto &tmp) {
  model::core->start(PIPE_V);
  if (model::isA3)
    put(tmp, src.rows, src.cols, PIPE_V, [](int, int) { return -1; });
  put(dst, src.rows, 1, PIPE_V, [&](int row, int) {
    auto sum = get(src, row, 0);
    for (int col = 1; col < src.cols; ++col)
      sum += get(src, row, col);
    return sum;
  });
}

/// The A3 fills `dst` with ones, and divides that.
void TRECIP(auto &dst, auto &src) {
  model::core->start(PIPE_V);
  if (model::isA3)
    put(dst, dst.rows, dst.cols, PIPE_V, [](int, int) { return 1; });
  put(dst, dst.rows, dst.cols, PIPE_V, [&](int row, int col) { return 1 / get(src, row, col); });
}

void TROWEXPANDMUL(auto &dst, auto &src, auto &factors) {
  compute(dst, [&](int row, int col) { return get(src, row, col) * get(factors, row, 0); });
}

} // namespace pto

#pragma once

#include "llvm/Support/MathExtras.h"
#include "llvm/Support/raw_ostream.h"

#include <algorithm>

namespace pto {

/// The integers from `least` to `greatest`. An end that reaches `endless` stays there, and means "no bound".
struct Interval {
  static constexpr int64_t endless = int64_t{1} << 61;
  int64_t least = 0, greatest = 0;

  static Interval all() { return {-endless, endless}; }
  static Interval of(int64_t number) { return between(number, number); }
  static Interval between(int64_t least, int64_t greatest) {
    return {std::clamp(least, -endless, endless - 1), std::clamp(greatest, 1 - endless, endless)};
  }

  bool operator==(const Interval &) const = default;
  bool isEmpty() const { return least > greatest; }
  bool isBounded() const { return least > -endless && greatest < endless; }
  bool contains(Interval other) const { return least <= other.least && other.greatest <= greatest; }
  bool meets(Interval other) const { return !common(other).isEmpty(); }
  Interval common(Interval other) const {
    return {std::max(least, other.least), std::min(greatest, other.greatest)};
  }
  Interval hull(Interval other) const {
    return {std::min(least, other.least), std::max(greatest, other.greatest)};
  }

  Interval operator-() const { return {-greatest, -least}; }
  Interval operator+(Interval other) const {
    return between(std::min(least, other.least) == -endless ? -endless : least + other.least,
                   std::max(greatest, other.greatest) == endless ? endless : greatest + other.greatest);
  }
  Interval operator-(Interval other) const { return *this + -other; }
  Interval operator*(Interval other) const {
    auto [low, high] = std::minmax({times(least, other.least), times(least, other.greatest),
                                    times(greatest, other.least), times(greatest, other.greatest)});
    return between(low, high);
  }
  Interval operator*(int64_t factor) const { return *this * of(factor); }

private:
  static int64_t times(int64_t left, int64_t right) {
    int64_t product = 0;
    return llvm::MulOverflow(left, right, product) ? ((left < 0) == (right < 0) ? endless : -endless)
                                                   : product;
  }
};

inline llvm::raw_ostream &operator<<(llvm::raw_ostream &stream, Interval interval) {
  if (interval.least > -Interval::endless)
    stream << interval.least;
  stream << "..";
  return interval.greatest < Interval::endless ? stream << interval.greatest : stream;
}

} // namespace pto

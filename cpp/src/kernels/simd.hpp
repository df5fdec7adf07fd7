// For the kernels' sources only. They must not use Eigen or the standard library's templates: the linker
// keeps one copy of an inline function, and it might be the one compiled for a set the processor lacks.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstring>
#include <utility>

#include "kernels/plane.hpp"
#include "runtime/dispatch.hpp"

/// Emits a kernel for the instruction set that this source is being compiled for.
#define COALIGN_EMIT(name) template decltype(name<Isa::COALIGN_THIS_ISA>) name<Isa::COALIGN_THIS_ISA>

#ifdef __GNUC__
#define COALIGN_INLINE [[gnu::always_inline]] static inline
#define COALIGN_UNROLL _Pragma("GCC unroll 32")
#else
#define COALIGN_INLINE static inline
#define COALIGN_UNROLL
#endif

namespace coalign::kernels {

#if defined(__GNUC__) || defined(__clang__)
#if defined(__AVX512F__)
constexpr int kLanes = 16;
#elif defined(__AVX2__)
constexpr int kLanes = 8;
#else
constexpr int kLanes = 4;
#endif
using Pack [[gnu::vector_size(kLanes * sizeof(float))]] = float;
using Integers [[gnu::vector_size(kLanes * sizeof(int))]] = int;
#else
constexpr int kLanes = 1;
using Pack = float;
using Integers = int;
#endif

constexpr float kNoData = __builtin_nanf("0");

COALIGN_INLINE Pack splat(float value) { return value - Pack{}; }

COALIGN_INLINE Pack load(const float* from) {
  Pack pack;
  std::memcpy(&pack, from, sizeof pack);
  return pack;
}

COALIGN_INLINE void store(float* to, Pack pack) { std::memcpy(to, &pack, sizeof pack); }

/// Stores no more than `room` floats.
COALIGN_INLINE void store(float* to, Pack pack, int room) {
  if (room >= kLanes) {
    store(to, pack);
  } else {
    std::memcpy(to, &pack, room * sizeof(float));
  }
}

/// Between Pack and Integers, rounding towards zero.
template <class To, class From>
COALIGN_INLINE To converted(From from) {
#if defined(__GNUC__) || defined(__clang__)
  return __builtin_convertvector(from, To);
#else
  return static_cast<To>(from);
#endif
}

COALIGN_INLINE Pack lane_numbers() {
  constexpr float kNumbers[kMostLanes] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
  return load(kNumbers);
}

template <class Value>
COALIGN_INLINE Value lesser(Value a, Value b) {
  return a < b ? a : b;
}

template <class Value>
COALIGN_INLINE Value greater(Value a, Value b) {
  return a > b ? a : b;
}

/// False for NaN.
template <class Value>
COALIGN_INLINE auto has_data(Value value) {
  return value == value;  // NOLINT(misc-redundant-expression)
}

/// Where the pack that covers `x` starts: the last of a row overlaps the one before it.
COALIGN_INLINE int pack_start(int x, int width) { return greater(0, lesser(x, width - kLanes)); }

COALIGN_INLINE float* row_of(const Band& band, std::ptrdiff_t y) { return band.pixels + y * band.width; }

/// Lane `Index` of `a` and `b` put end to end, for each index.
template <std::size_t... Index, class Vector>
COALIGN_INLINE Vector picked(Vector a, Vector b) {
  if constexpr (sizeof(Vector) > sizeof(float)) {
    return Vector{(Index < kLanes ? a[Index % kLanes] : b[Index % kLanes])...};
  } else {
    return (Index + ...) == 0 ? a : b;
  }
}

using Lanes = std::make_index_sequence<kLanes>;

/// The lanes of `a` and `b` in turn, from lane `First` of each.
template <int First, std::size_t... Lane>
COALIGN_INLINE Pack interleave(Pack a, Pack b, std::index_sequence<Lane...> /*lanes*/) {
  return picked<(Lane % 2 * kLanes + First + Lane / 2)...>(a, b);
}

/// Lanes `First`, `First + 2` and so on of `a` and `b` put end to end.
template <int First, std::size_t... Lane>
COALIGN_INLINE Pack every_other(Pack a, Pack b, std::index_sequence<Lane...> /*lanes*/) {
  return picked<(First + 2 * Lane)...>(a, b);
}

/// Adds halves, then quarters, and so on.
template <int Step = kLanes / 2, std::size_t... Lane>
COALIGN_INLINE Pack folded(Pack pack, std::index_sequence<Lane...> lanes) {
  if constexpr (Step > 0) {
    return folded<Step / 2>(pack + picked<(Lane ^ Step)...>(pack, pack), lanes);
  } else {
    return pack;
  }
}

COALIGN_INLINE float sum(Pack pack) {
  float lanes[kLanes];
  store(lanes, folded(pack, Lanes()));
  return lanes[0];
}

/// Transposes kLanes packs in place.
template <class Vector>
COALIGN_INLINE void transpose(Vector* rows) {
  if constexpr (sizeof(Vector) > sizeof(float)) {
    constexpr int kHalf = kLanes / 2;
    COALIGN_UNROLL
    for (int round = 1; round < kLanes; round *= 2) {
      Vector next[kLanes];
      COALIGN_UNROLL
      for (int i = 0; i < kHalf; ++i) {
        next[2 * i] = interleave<0>(rows[i], rows[i + kHalf], Lanes());
        next[2 * i + 1] = interleave<kHalf>(rows[i], rows[i + kHalf], Lanes());
      }
      COALIGN_UNROLL
      for (int i = 0; i < kLanes; ++i) rows[i] = next[i];
    }
  }
}

COALIGN_INLINE float root(float value) {
#ifdef __GNUC__
  return __builtin_sqrtf(value);
#else
  return sqrtf(value);
#endif
}

}  // namespace coalign::kernels

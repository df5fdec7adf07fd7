#pragma once

#include "kernels/plane.hpp"
#include "runtime/dispatch.hpp"

namespace coalign::kernels {

/// Writes (in - middle) gain, within ±furthest, or NaN where `in` is not finite; says whether it was
/// anywhere.
template <Isa>
bool rescale(const float* in, int count, float middle, float gain, float furthest, float* out);

// The two filters below read kMostLanes pixels of a row even if it is shorter. Their `scratch` is aligned,
// and holds kMostLanes (in.width + 2 radius + 2 kMostLanes) floats, where a shrink's radius is 0.

/// Filters both axes with taps[radius], ..., taps[0], ..., taps[radius], repeating the border pixels.
template <Isa>
void convolve(Plane in, const float* taps, int radius, float* scratch, Band out);

/// The rows or columns that one pixel of a shrunk image covers.
struct Run {
  int first;
  int last;
  float first_share;
  float last_share;  ///< Zero if the first is the last.
};

/// Averages runs of rows and then runs of columns, over the pixels that have data; NaN unless these weigh
/// more than `least_weight`.
template <Isa>
void shrink(Plane in, const Run* rows, const Run* columns, float least_weight, float* scratch, Band out);

}  // namespace coalign::kernels

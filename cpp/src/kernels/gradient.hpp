#pragma once

#include "kernels/plane.hpp"
#include "runtime/dispatch.hpp"

namespace coalign::kernels {

/// The gradient by Scharr's filter, and its length. Where a neighbour has no data, and on the border, the
/// gradient is zero and its length is NaN. `last_row` is excluded.
template <Isa>
void gradient(Plane in, int first_row, int last_row, float* dx, float* dy, float* length);

/// Of the values that are not NaN.
struct Tally {
  float total;
  float count;
};

/// It leaves out the last values that do not fill kMostLanes.
template <Isa>
Tally tally(const float* values, std::size_t count);

/// Writes gain * value + lift, with `usual` in place of each NaN.
template <Isa>
void fill_and_lift(const float* values, std::size_t count, float usual, float gain, float lift, float* out);

/// Of the pixels where two images both step, to the right and down, with a square over some bar.
struct SharedSteps {
  int strong;
  int alike;  ///< Those of them where the steps differ by under a share of their squares.
};

/// Compares `count` pixels of a row, and sets `alike` to 1 or 0 for each.
template <Isa>
SharedSteps shared_steps(const float* a, const float* b, std::ptrdiff_t stride, int count, float bar,
                         float share, int* alike);

/// Replaces each gradient g by the vector of twice its angle, and of length g^2 / (g^2 + contrast^2).
template <Isa>
void double_angle(float* dx, float* dy, const float* contrast, std::size_t count);

/// Turns each vector by the angle of this cosine and sine; NaN becomes zero.
template <Isa>
void turn_vectors(float* x, float* y, float cosine, float sine, std::size_t count);

}  // namespace coalign::kernels

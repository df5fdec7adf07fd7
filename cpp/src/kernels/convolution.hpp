#pragma once

#include <cstddef>

#include "runtime/dispatch.hpp"

namespace coalign::kernels {

inline constexpr int kOutputStep = 16;   ///< A layer's outputs are a multiple of this.
inline constexpr int kCellsAtOnce = 12;  ///< A row is read as if it had up to this many more outputs.

/// One layer of a network, on cells whose channels lie side by side.
struct Layer {
  int inputs;
  int outputs;
  int side;
  int stride;
  int dilation;
  bool rectified;
  const float* weights;  ///< [y][x][input][output], and then a bias for each output.
};

/// Writes `count` cells. `in` is the first one's top left tap, in rows of `row_stride` floats.
template <Isa>
void apply_layer(const Layer& layer, const float* in, std::ptrdiff_t row_stride, int count, float* out);

}  // namespace coalign::kernels

#include "kernels/convolution.hpp"

#include "kernels/simd.hpp"

namespace coalign::kernels {
namespace {

/// Computes `Packs` packs of outputs, from `first_output` on, for as many cells at once as the registers
/// hold.
template <int Packs>
COALIGN_INLINE void apply_part(const Layer& layer, const float* in, std::ptrdiff_t row_stride, int count,
                               int first_output, float* out) {
  constexpr int kSums = kLanes == 16 ? 24 : 12;
  constexpr int kCells = Packs > kSums ? 1 : (kSums / Packs < kCellsAtOnce ? kSums / Packs : kCellsAtOnce);
  const std::ptrdiff_t inputs = layer.inputs;
  const std::ptrdiff_t outputs = layer.outputs;
  const std::ptrdiff_t step = inputs * layer.stride;
  const float* biases = layer.weights + inputs * outputs * layer.side * layer.side + first_output;
  const Pack least = splat(layer.rectified ? 0 : -HUGE_VALF);
  for (std::ptrdiff_t x = 0; x < count; x += kCells) {
    Pack sums[kCells][Packs];
    COALIGN_UNROLL
    for (auto& cell : sums) {
      COALIGN_UNROLL
      for (std::ptrdiff_t k = 0; k < Packs; ++k) cell[k] = load(biases + k * kLanes);
    }
    const float* weights = layer.weights + first_output;
    for (int tap = 0; tap < layer.side * layer.side; ++tap) {
      const float* from =
          in + x * step + layer.dilation * (tap / layer.side * row_stride + tap % layer.side * inputs);
      for (const float* end = from + inputs; from != end; ++from, weights += outputs) {
        COALIGN_UNROLL
        for (int i = 0; i < kCells; ++i) {
          const Pack value = splat(from[i * step]);
          COALIGN_UNROLL
          for (std::ptrdiff_t k = 0; k < Packs; ++k) sums[i][k] += value * load(weights + k * kLanes);
        }
      }
    }
    COALIGN_UNROLL
    for (int i = 0; i < kCells; ++i) {
      COALIGN_UNROLL
      for (std::ptrdiff_t k = 0; k < Packs; ++k) {
        if (x + i < count)
          store(out + (x + i) * outputs + first_output + k * kLanes, greater(sums[i][k], least));
      }
    }
  }
}

}  // namespace

template <Isa>
void apply_layer(const Layer& layer, const float* in, std::ptrdiff_t row_stride, int count, float* out) {
  if (layer.outputs == 3 * kLanes) {
    apply_part<3>(layer, in, row_stride, count, 0, out);
  } else {
    for (int first = 0; first < layer.outputs; first += kOutputStep)
      apply_part<kOutputStep / kLanes>(layer, in, row_stride, count, first, out);
  }
}
COALIGN_EMIT(apply_layer);

}  // namespace coalign::kernels

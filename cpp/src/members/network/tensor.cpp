#include "members/network/tensor.hpp"

namespace coalign {
namespace {

/// Rows after the last, for what the kernel reads beyond the end of even the shortest one.
constexpr int kSpareRows = 2 * kernels::kCellsAtOnce / (2 * Tensor::kMargin);

}  // namespace

Tensor::Tensor(Size size, int channels)
    : size_(size),
      channels_(channels),
      values_((size.width + 2 * kMargin) * channels, size.height + 2 * kMargin + kSpareRows, 0) {}

Tensor Tensor::through(const kernels::Layer& layer, Workers& workers) const {
  Tensor out({size_.width / layer.stride, size_.height / layer.stride}, layer.outputs);
  const int reach = (layer.side - 1) / 2 * layer.dilation;
  workers.for_each(out.size_.height, [&](int y) {
    COALIGN_KERNEL(apply_layer)(layer, at(-reach, y * layer.stride - reach), values_.width(), out.size_.width,
                                out.row(y).data());
  });
  return out;
}

}  // namespace coalign

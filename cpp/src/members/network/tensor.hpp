#pragma once

#include <Eigen/Core>

#include "coalign/geometry/transform.hpp"
#include "coalign/image/image.hpp"
#include "coalign/runtime/workers.hpp"
#include "kernels/convolution.hpp"

namespace coalign {

/// A grid of cells, each with its channels side by side, and zeros round it for a layer's taps.
class Tensor {
 public:
  /// A column for each cell.
  using Row = Eigen::Map<Eigen::ArrayXXf>;
  using ConstRow = Eigen::Map<const Eigen::ArrayXXf>;
  /// How far a layer's taps may reach, in cells.
  static constexpr int kMargin = 4;

  Tensor() = default;
  /// All zero.
  Tensor(Size size, int channels);

  [[nodiscard]] Size size() const { return size_; }
  [[nodiscard]] Row row(int y) {
    return {&values_(kMargin * channels_, kMargin + y), channels_, size_.width};
  }
  [[nodiscard]] ConstRow row(int y) const { return {at(0, y), channels_, size_.width}; }

  /// The layer's outputs, on a grid that is coarser by its stride.
  [[nodiscard]] Tensor through(const kernels::Layer& layer, Workers& workers) const;

 private:
  [[nodiscard]] const float* at(int x, int y) const {
    return values_.row(kMargin + y) + static_cast<std::ptrdiff_t>(kMargin + x) * channels_;
  }

  Size size_{0, 0};
  int channels_ = 0;
  Image values_;
};

}  // namespace coalign

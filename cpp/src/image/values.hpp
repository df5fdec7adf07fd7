#pragma once

#include <Eigen/Core>

#include "coalign/image/image.hpp"

namespace coalign {

/// All the pixels, for arithmetic.
inline Eigen::Map<Eigen::ArrayXf> values_of(Image& image) {
  return {image.data(), static_cast<Eigen::Index>(image.size())};
}

}  // namespace coalign

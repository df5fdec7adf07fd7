#pragma once

#include <cstddef>

namespace coalign::kernels {

/// Pixels as a kernel reads them.
struct Plane {
  const float* pixels;
  int width;
  int height;
  std::ptrdiff_t stride;
};

/// The rows `first` to `last - 1` of an image that a kernel writes.
struct Band {
  float* pixels;  ///< Of row 0.
  int width;
  int first;
  int last;
};

inline constexpr int kMostLanes = 16;

}  // namespace coalign::kernels

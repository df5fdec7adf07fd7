#pragma once

#include <array>

#include "coalign/geometry/transform.hpp"
#include "coalign/image/image.hpp"

namespace coalign {

[[nodiscard]] inline Size size_of(ImageView image) { return {image.width, image.height}; }

/// The copy that zoom_by(factor) maps to: each pixel is the mean of the area it covers, over the pixels
/// that are not NaN.
[[nodiscard]] Image shrink(ImageView image, double factor);

/// The mirror image, left to right.
[[nodiscard]] Image flipped(ImageView image);

/// Samples bilinearly, with no filter against aliasing. NaN outside the image and next to NaN.
[[nodiscard]] Image warp(ImageView image, const Matrix3& out_from_image, Size out);
/// Two images of one size, at less than twice the cost.
[[nodiscard]] std::array<Image, 2> warp(const std::array<Image, 2>& images, const Matrix3& out_from_image,
                                        Size out);

}  // namespace coalign

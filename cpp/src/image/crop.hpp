#pragma once

#include "coalign/geometry/transform.hpp"
#include "coalign/image/image.hpp"

namespace coalign {

/// A copy of a window that may reach beyond the image, where it has the value `outside`.
[[nodiscard]] Image padded_crop(ImageView image, int left, int top, Size size, float outside);

}  // namespace coalign

#include "image/crop.hpp"

namespace coalign {

Image padded_crop(ImageView image, int left, int top, Size size, float outside) {
  Image crop(size.width, size.height, outside);
  const int first = std::max(left, 0);
  const int count = std::min(left + size.width, image.width) - first;
  for (int y = std::max(top, 0); count > 0 && y < std::min(top + size.height, image.height); ++y) {
    std::copy_n(image.row(y) + first, count, crop.row(y - top) + (first - left));
  }
  return crop;
}

}  // namespace coalign

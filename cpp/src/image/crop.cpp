#include "image/crop.hpp"

namespace coalign {

Image padded_crop(ImageView image, int left, int top, Size size, float outside) {
  Image crop(size.width, size.height);
  const int first = std::clamp(-left, 0, size.width);
  const int last = std::clamp(image.width - left, first, size.width);
  for (int y = 0; y < size.height; ++y) {
    float* const row = crop.row(y);
    if (first == last || top + y < 0 || top + y >= image.height) {
      std::fill_n(row, size.width, outside);
      continue;
    }
    std::fill(row, row + first, outside);
    std::copy_n(image.row(top + y) + (left + first), last - first, row + first);
    std::fill(row + last, row + size.width, outside);
  }
  return crop;
}

}  // namespace coalign

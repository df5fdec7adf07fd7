#include "coalign/image/image.hpp"

#include <stdexcept>

namespace coalign {

Image::Image(int width, int height) : width_(width), height_(height) {
  if (width < 0 || height < 0) throw std::invalid_argument("an image cannot have a negative size");
  pixels_ = allocate_floats(size() + kSlack);
  std::fill_n(data() + size(), kSlack, 0.0F);
}

}  // namespace coalign

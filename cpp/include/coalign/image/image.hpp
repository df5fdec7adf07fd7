#pragma once

#include <algorithm>
#include <cstddef>

#include "coalign/runtime/memory.hpp"

namespace coalign {

/// Grey pixels that someone else owns, row by row. A pixel that is not finite is "no data".
struct ImageView {
  const float* pixels = nullptr;
  int width = 0;
  int height = 0;
  std::ptrdiff_t stride = 0;  ///< Pixels from one row to the next.

  [[nodiscard]] const float* row(int y) const { return pixels + y * stride; }
  [[nodiscard]] float operator()(int x, int y) const { return row(y)[x]; }
  [[nodiscard]] ImageView crop(int x, int y, int columns, int rows) const {
    return {row(y) + x, columns, rows, stride};
  }
};

/// Grey pixels with no gap between rows. A pixel that is not finite is "no data".
class Image {
 public:
  /// Floats after the last pixel, all zero, that a vector load may read.
  static constexpr std::size_t kSlack = 32;

  Image() = default;
  /// Leaves the pixels unset. Throws std::invalid_argument on a negative size.
  Image(int width, int height);
  Image(int width, int height, float value) : Image(width, height) { std::fill_n(data(), size(), value); }
  explicit Image(ImageView view) : Image(from_buffer(view.pixels, view.width, view.height, view.stride)) {}
  Image(const Image& other) : Image(other.view()) {}
  Image(Image&&) noexcept = default;
  Image& operator=(const Image& other) { return *this = Image(other); }
  Image& operator=(Image&&) noexcept = default;
  ~Image() = default;

  /// Copies a buffer of any number type. `stride` counts pixels; 0 means `width`.
  template <class Pixel>
  [[nodiscard]] static Image from_buffer(const Pixel* pixels, int width, int height,
                                         std::ptrdiff_t stride = 0) {
    Image image(width, height);
    for (int y = 0; y < height; ++y) {
      const Pixel* row = pixels + y * (stride != 0 ? stride : width);
      std::transform(row, row + width, image.row(y), [](Pixel value) { return static_cast<float>(value); });
    }
    return image;
  }

  [[nodiscard]] int width() const { return width_; }
  [[nodiscard]] int height() const { return height_; }
  [[nodiscard]] std::size_t size() const { return static_cast<std::size_t>(width_) * height_; }
  [[nodiscard]] float* data() { return pixels_.get(); }
  [[nodiscard]] const float* data() const { return pixels_.get(); }
  [[nodiscard]] float* row(int y) { return data() + static_cast<std::ptrdiff_t>(y) * width_; }
  [[nodiscard]] const float* row(int y) const { return data() + static_cast<std::ptrdiff_t>(y) * width_; }
  [[nodiscard]] float& operator()(int x, int y) { return row(y)[x]; }
  [[nodiscard]] float operator()(int x, int y) const { return row(y)[x]; }

  [[nodiscard]] ImageView view() const { return {data(), width_, height_, width_}; }
  operator ImageView() const {
    return view();
  }  // NOLINT(google-explicit-constructor): as string to string_view

 private:
  int width_ = 0;
  int height_ = 0;
  Floats pixels_;
};

}  // namespace coalign

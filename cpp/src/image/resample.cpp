#include "coalign/image/resample.hpp"

#include <cmath>
#include <limits>
#include <vector>

#include "image/plane.hpp"
#include "kernels/filters.hpp"
#include "kernels/warp.hpp"

namespace coalign {
namespace {

constexpr float kNoData = std::numeric_limits<float>::quiet_NaN();

std::vector<kernels::Run> runs_over(int pixels, double factor) {
  const double length = 1 / factor;
  std::vector<kernels::Run> runs(std::max(1L, std::lround(pixels * factor)));
  for (std::size_t i = 0; i < runs.size(); ++i) {
    const double from = std::min(static_cast<double>(i) * length, pixels - 1e-3);
    const double to = std::min<double>(from + length, pixels);
    const int first = static_cast<int>(from);
    const int last = std::max(first, static_cast<int>(to - 1e-6));
    runs[i] = {first, last, static_cast<float>(std::min<double>(first + 1, to) - from),
               last > first ? static_cast<float>(to - last) : 0};
  }
  return runs;
}

template <std::size_t Count>
std::array<Image, Count> warp_all(const std::array<kernels::Plane, Count>& planes,
                                  const Matrix3& out_from_image, Size out) {
  const Size size{planes[0].width, planes[0].height};
  std::array<Image, Count> warped;
  for (Image& image : warped) image = Image(out.width, out.height);
  Eigen::Matrix<double, 3, 3, Eigen::RowMajor> image_from_out = invert(out_from_image);
  if (size.width < 2 || size.height < 2 || !image_from_out.allFinite()) {
    for (Image& image : warped) std::fill_n(image.data(), image.size(), kNoData);
    return warped;
  }
  // A matrix and its negative are one map; the kernel takes negative depths to lie beyond the horizon.
  if (out_from_image.row(2).dot(Eigen::Vector3d(size.centre().x(), size.centre().y(), 1)) < 0)
    image_from_out *= -1;
  constexpr double kCost = 3.0 * Count;  // Of a pixel, beside a filter's.
  in_bands(out.height, kCost * out.width, [&](int first, int last) {
    std::array<kernels::Band, Count> bands{};
    for (std::size_t i = 0; i < Count; ++i) bands.at(i) = {warped.at(i).data(), out.width, first, last};
    COALIGN_KERNEL(warp_bilinear)(planes.data(), Count, image_from_out.data(), bands.data());
  });
  return warped;
}

}  // namespace

Image shrink(ImageView image, double factor) {
  constexpr double kLeastShare = 0.4;  // Of a run, that must have data.
  const std::vector<kernels::Run> rows = runs_over(image.height, factor);
  const std::vector<kernels::Run> columns = runs_over(image.width, factor);
  Image small(static_cast<int>(columns.size()), static_cast<int>(rows.size()));
  if (image.width == 0 || image.height == 0) return {small.width(), small.height(), kNoData};
  filter_in_bands(image, 0, small, [&](kernels::Plane in, float* scratch, kernels::Band out) {
    COALIGN_KERNEL(shrink)(in, rows.data(), columns.data(), static_cast<float>(kLeastShare / factor), scratch,
                           out);
  });
  return small;
}

Image flipped(ImageView image) {
  Image copy(image.width, image.height);
  for (int y = 0; y < image.height; ++y)
    std::reverse_copy(image.row(y), image.row(y) + image.width, copy.row(y));
  return copy;
}

Image warp(ImageView image, const Matrix3& out_from_image, Size out) {
  return std::move(warp_all(std::array{plane_of(image)}, out_from_image, out)[0]);
}

std::array<Image, 2> warp(const std::array<Image, 2>& images, const Matrix3& out_from_image, Size out) {
  return warp_all(std::array{plane_of(images[0]), plane_of(images[1])}, out_from_image, out);
}

}  // namespace coalign

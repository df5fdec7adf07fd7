#include "members/scene.hpp"

#include <algorithm>
#include <cmath>

#include "coalign/image/filters.hpp"

namespace coalign {
namespace {

int fourier_length(int least) {
  return *std::lower_bound(std::begin(kernels::kFourierLengths), std::end(kernels::kFourierLengths) - 1,
                           least);
}

/// Covers the centres first to last - 1 on an axis of `cells` with transforms.
std::vector<Span> spans_over(int first, int last, int cells, int radius) {
  const int side = 2 * radius + 1;
  // The pattern may wrap round as far as its corners, where little of it lies.
  const int reach = radius / 2;
  const int origin = std::max(0, first - radius);
  const int end = std::min(cells, last + radius);
  const int whole = std::max({end - first + reach, last - origin + reach, end - origin, side});
  if (whole <= kernels::kLongestFourier) return {{origin, fourier_length(whole), first, last - first}};
  const int length = fourier_length(3 * side);
  const int step = length - 2 * reach - 2;
  std::vector<Span> spans;
  for (int at = first; at < last; at += step) {
    spans.push_back({at - reach - 1, length, at, std::min(step, last - at)});
  }
  return spans;
}

Image padded(const Image& image, int margin) {
  Image out(image.width() + 2 * margin, image.height() + 2 * margin, 0);
  for (int y = 0; y < image.height(); ++y)
    std::copy_n(image.row(y), image.width(), out.row(y + margin) + margin);
  return out;
}

/// The share of the pattern that lies on data, by where its centre is, taking it for a Gaussian.
Image overlap_of(const Image& cover, double area) {
  const Image spread = blur(padded(cover, 1), std::sqrt(area / 12));
  return Image(spread.view().crop(1, 1, cover.width(), cover.height()));
}

}  // namespace

Scene scene_of(const Subject& subject, const Sweep& how, double factor, const Pattern& pattern,
               const Disc& disc) {
  Scene scene{factor, static_cast<int>(how.overhang * how.cells), cells_of(subject, how.look, factor, 1), {}};
  for (Image& channel : scene.cells.channels) channel = padded(channel, scene.margin);
  scene.weights = overlap_of(padded(scene.cells.cover, scene.margin), pattern.area());
  const float most = *std::max_element(scene.weights.data(), scene.weights.data() + scene.weights.size());
  const Point centre = map_point(zoom_by(factor), disc.centre).array() + scene.margin;
  const double reach = disc.radius * factor + 1;
  const auto area = static_cast<float>(pattern.area());
  // Added to the overlap, to hold back small ones; less so in a sweep that is out to find them.
  const float lift = how.overhang > 0 ? 0.1F : 0.5F;
  constexpr float kLeastOverlap = 0.17F;
  for (int y = 0; y < scene.weights.height(); ++y) {
    for (int x = 0; x < scene.weights.width(); ++x) {
      float& weight = scene.weights(x, y);
      const bool allowed =
          weight > kLeastOverlap * most && (Point(x, y) - centre).squaredNorm() <= reach * reach;
      weight = allowed ? std::sqrt(2 * (1 + lift) / ((weight + lift) * area)) : 0;
    }
  }
  return scene;
}

std::vector<Tile> tiles_of(const Scene& scene, int radius) {
  const Image& weights = scene.weights;
  int left = weights.width();
  int top = weights.height();
  int right = 0;
  int bottom = 0;
  for (int y = 0; y < weights.height(); ++y) {
    for (int x = 0; x < weights.width(); ++x) {
      if (!(weights(x, y) > 0)) continue;
      left = std::min(left, x);
      right = std::max(right, x + 1);
      top = std::min(top, y);
      bottom = y + 1;
    }
  }
  std::vector<Tile> tiles;
  if (right == 0) return tiles;
  for (const Span& y : spans_over(top, bottom, weights.height(), radius)) {
    for (const Span& x : spans_over(left, right, weights.width(), radius)) tiles.push_back({&scene, x, y});
  }
  return tiles;
}

Floats spectrum_of(const Tile& tile) {
  const std::ptrdiff_t size = static_cast<std::ptrdiff_t>(tile.x.length) * tile.y.length;
  const Floats planes = allocate_floats(2 * size);
  std::fill_n(planes.get(), 2 * size, 0.0F);
  float* plane = planes.get();
  for (const Image& channel : tile.scene->cells.channels) {
    const int left = std::max(0, tile.x.origin);
    const int right = std::min(channel.width(), tile.x.origin + tile.x.length);
    for (int y = std::max(0, tile.y.origin); y < std::min(channel.height(), tile.y.origin + tile.y.length);
         ++y) {
      const std::ptrdiff_t row = y - tile.y.origin;
      std::copy(channel.row(y) + left, channel.row(y) + right,
                plane + row * tile.x.length + left - tile.x.origin);
    }
    plane += size;
  }
  Floats spectrum = allocate_floats(4 * size);
  COALIGN_KERNEL(transform_scene)(planes.get(), {tile.x.length, tile.y.length}, spectrum.get());
  return spectrum;
}

}  // namespace coalign

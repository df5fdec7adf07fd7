#include "members/scene.hpp"

#include <algorithm>
#include <cmath>

#include "coalign/image/filters.hpp"
#include "image/crop.hpp"
#include "image/values.hpp"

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
  return padded_crop(image, -margin, -margin, {image.width() + 2 * margin, image.height() + 2 * margin}, 0);
}

/// The share of the pattern that lies on data, by where its centre is, taking it for a Gaussian.
Image overlap_of(const Image& cover, int margin, double area) {
  const Image spread = blur(padded(cover, margin + 1), std::sqrt(area / 12));
  return Image(spread.view().crop(1, 1, spread.width() - 2, spread.height() - 2));
}

}  // namespace

Scene scene_of(const Subject& subject, const Sweep& how, double factor, const Pattern& pattern,
               const Disc& disc) {
  Scene scene{factor, static_cast<int>(how.overhang * how.cells), cells_of(subject, how.look, factor, 1), {}};
  for (Image& channel : scene.cells.channels) channel = padded(channel, scene.margin);
  scene.weights = overlap_of(scene.cells.cover, scene.margin, pattern.area());
  const float most = values_of(scene.weights).maxCoeff();
  const Point centre = map_point(zoom_by(factor), disc.centre).array() + scene.margin;
  const double reach = disc.radius * factor + 1;
  const auto area = static_cast<float>(pattern.area());
  // Added to the overlap, to hold back small ones; less so in a sweep that is out to find them.
  const float lift = how.overhang > 0 ? 0.1F : 0.5F;
  constexpr float kLeastOverlap = 0.17F;
  for (int y = 0; y < scene.weights.height(); ++y) {
    float* const weights = scene.weights.row(y);
    const auto across = static_cast<float>(centre.x());
    const auto room = static_cast<float>(reach * reach - (y - centre.y()) * (y - centre.y()));
    for (int x = 0, width = scene.weights.width(); x < width; ++x) {
      const float offset = static_cast<float>(x) - across;
      const bool allowed = weights[x] > kLeastOverlap * most && offset * offset <= room;
      weights[x] = allowed ? weights[x] + lift : HUGE_VALF;
    }
  }
  values_of(scene.weights) = (2 * (1 + lift) / area / values_of(scene.weights)).sqrt();
  return scene;
}

std::vector<Tile> tiles_of(const Scene& scene, int radius) {
  const Image& weights = scene.weights;
  int left = weights.width();
  int top = weights.height();
  int right = 0;
  int bottom = 0;
  for (int y = 0; y < weights.height(); ++y) {
    int first = 0;
    int last = weights.width();
    while (first < last && !(weights(first, y) > 0)) ++first;
    while (first < last && !(weights(last - 1, y) > 0)) --last;
    if (first == last) continue;
    left = std::min(left, first);
    right = std::max(right, last);
    top = std::min(top, y);
    bottom = y + 1;
  }
  std::vector<Tile> tiles;
  if (right == 0) return tiles;
  for (const Span& y : spans_over(top, bottom, weights.height(), radius)) {
    for (const Span& x : spans_over(left, right, weights.width(), radius)) tiles.push_back({&scene, x, y});
  }
  return tiles;
}

Floats spectrum_of(const Tile& tile) {
  const auto window = [&](const Image& channel) {
    return padded_crop(channel, tile.x.origin, tile.y.origin, {tile.x.length, tile.y.length}, 0);
  };
  Image first = window(tile.scene->cells.channels[0]);
  Image second = window(tile.scene->cells.channels[1]);
  Floats spectrum = allocate_floats(4 * first.size());
  COALIGN_KERNEL(transform_scene)(first.data(), second.data(), {tile.x.length, tile.y.length},
                                  spectrum.get());
  return spectrum;
}

}  // namespace coalign

#include "gibbs/features.hpp"

#include <array>
#include <cmath>

#include "coalign/image/field.hpp"
#include "coalign/image/filters.hpp"
#include "gibbs/equalise.hpp"
#include "gibbs/morphology.hpp"
#include "gibbs/pixels.hpp"

namespace coalign::gibbs {
namespace {

/// Replaces each NaN by the mean of the nearest data.
void fill_gaps(Image& image) {
  if (!pixels(image).hasNaN()) return;
  // Rounding can leave the last row or column out of the half, and with it the only data.
  if (image.size() == 1) {
    image(0, 0) = 0;
    return;
  }
  Image half = shrink(image, 0.5);
  fill_gaps(half);
  half = blur(half, 1);
  for (int y = 0; y < image.height(); ++y) {
    for (int x = 0; x < image.width(); ++x) {
      if (!std::isnan(image(x, y))) continue;
      image(x, y) = half(std::min(x / 2, half.width() - 1), std::min(y / 2, half.height() - 1));
    }
  }
}

Image known_pixels(ImageView image) {
  Image known(image);
  pixels(known) = pixels(known).isFinite().cast<float>();

  return known;
}

/// Half ranks and half the tones themselves. Ranks alone would blow up the noise of a plain background.
Image even_tones(ImageView image) {
  Image tones(image);
  Image ranks = equalise(image);
  auto values = pixels(tones);
  auto rank = pixels(ranks);
  constexpr float kTail = 0.005F;
  float low = HUGE_VALF;
  float high = -HUGE_VALF;
  for (Eigen::Index i = 0; i < values.size(); ++i) {
    if (!std::isfinite(values[i])) values[i] = rank[i] = NAN;
    if (rank[i] >= kTail) low = std::min(low, values[i]);
    if (rank[i] <= 1 - kTail) high = std::max(high, values[i]);
  }
  const float gain = high > low ? 1 / (high - low) : 0;
  values = (rank + ((values - low) * gain).max(0).min(1)) / 2;
  fill_gaps(tones);
  return tones;
}

/// The channels that need the fine pixels, pooled into cells.
std::array<Image, kChannels> pooled_channels(const Image& tones, double side) {
  std::array<Image, kChannels> channels;
  const auto pool = [&](const Image& fine) { return blur(shrink(fine, kCellsPerSide / side), 0.5); };
  const auto pool_values = [&](const auto& values) {
    Image fine(tones.width(), tones.height());
    pixels(fine) = values;
    return pool(fine);
  };
  constexpr float kNoise = 0.003F;  // Keeps the roots from stretching differences of less than a grey level.
  const int radius = std::max(1, static_cast<int>(std::lround(side / 32)));
  const Image lower = dilate(erode(tones, radius), radius);
  const Image upper = erode(dilate(tones, radius), radius);
  const Image smooth = blur(tones, 0.8);
  OrientationField field = orientation_field(tones, side / 12);
  pixels(field.gradient) = pixels(field.gradient).isNaN().select(0, pixels(field.gradient));
  channels[kTone] = pool(tones);
  channels[kFloor] = pool(lower);
  channels[kRelief] = pool_values((pixels(upper) - pixels(lower) + kNoise).sqrt());
  channels[kExtremity] = pool_values(3 * (pixels(tones) - 0.5F).square());
  channels[kGrain] = pool_values(2 * ((pixels(tones) - pixels(smooth)).abs() + kNoise).sqrt());
  channels[kSteepness] = pool_values(2 * (pixels(field.gradient) + kNoise).sqrt());
  channels[kCosine] = pool(field.cosine);
  channels[kSine] = pool(field.sine);
  channels[kCoherence] = channels[kCosine];
  pixels(channels[kCoherence]) =
      (pixels(channels[kCosine]).square() + pixels(channels[kSine]).square()).sqrt();
  return channels;
}

/// The direction in which the tone and the relief change, saturated at the local amount of change.
void add_borders(std::array<Image, kChannels>& channels) {
  const Size size = size_of(channels[kTone]);
  Image& cosine = channels[kBorderCosine] = Image(size.width, size.height, 0);
  Image& sine = channels[kBorderSine] = cosine;
  Image power = cosine;
  for (const Channel channel : {kFloor, kRelief, kTone}) {
    const Gradient gradient = gradient_of(channels[channel]);
    const auto dx = pixels(gradient.dx);
    const auto dy = pixels(gradient.dy);
    pixels(cosine) += dx.square() - dy.square();
    pixels(sine) += 2 * dx * dy;
    pixels(power) += dx.square() + dy.square();
  }
  const Image usual = blur(power, kCellsPerSide / 6);
  pixels(power) += pixels(usual) + 0.25F * pixels(usual).mean() + 1e-5F;
  pixels(cosine) /= pixels(power);
  pixels(sine) /= pixels(power);
}

}  // namespace

Scene::Scene(ImageView image) : known_(known_pixels(image)), tones_(even_tones(image)), pyramid_(tones_) {}

FeatureMap describe(const Scene& scene, double side) {
  const double zoom = std::min(1.0, kTextureSide / side);
  const Image tones = shrink(scene.tones().level(0), zoom);
  std::array<Image, kChannels> channels = pooled_channels(tones, side * zoom);
  add_borders(channels);
  const Size inner = size_of(channels[kTone]);
  const Image known = shrink(scene.known(), kCellsPerSide / side);

  FeatureMap map{{inner.width + 2, inner.height + 2}, shift_by({1, 1}) * zoom_by(kCellsPerSide / side), {}};
  map.cells.reserve(static_cast<std::size_t>(map.size.area()));
  for (int y = -1; y <= inner.height; ++y) {
    const int row = std::clamp(y, 0, inner.height - 1);
    for (int x = -1; x <= inner.width; ++x) {
      const int column = std::clamp(x, 0, inner.width - 1);
      Cell& cell = map.cells.emplace_back();
      for (int channel = 0; channel < kKnown; ++channel) cell[channel] = channels[channel](column, row);
      cell[kKnown] = known(std::min(column, known.width() - 1), std::min(row, known.height() - 1));
      if (x != column || y != row) cell[kKnown] = cell[kBorderCosine] = cell[kBorderSine] = 0;
    }
  }
  return map;
}

}  // namespace coalign::gibbs

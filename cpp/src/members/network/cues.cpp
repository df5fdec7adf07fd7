#include "coalign/members/network.hpp"

#include <Eigen/Core>
#include <cmath>

#include "coalign/image/filters.hpp"
#include "members/subject.hpp"

namespace coalign {
namespace {

// Sigmas, in pixels.
constexpr double kContrastRadius = 3;
constexpr double kDetailRadius = 2;
/// The share of the whole image's contrast that is added to the local one, so that flat areas stay quiet.
constexpr float kFloorShare = 0.2F;
constexpr float kTiny = 1e-12F;

struct Levels {
  float mean = 0;
  float spread = 0;
  float gradient = 0;
};

/// Of the pixels that have a gradient.
Levels levels_of(ImageView image, const Image& gradient) {
  Eigen::Array4d sums = Eigen::Array4d::Zero();
  for (int y = 0; y < image.height; ++y) {
    for (int x = 0; x < image.width; ++x) {
      const double value = image(x, y);
      if (!std::isnan(gradient(x, y))) sums += Eigen::Array4d(1, value, value * value, gradient(x, y));
    }
  }
  sums /= std::max(sums[0], 1.0);
  return {static_cast<float>(sums[1]),
          static_cast<float>(std::sqrt(std::max(sums[2] - sums[1] * sums[1], 0.0))),
          static_cast<float>(sums[3])};
}

/// Linear up to about `unit`, and never past ±1.
float saturated(float value, float unit) { return value / (std::abs(value) + unit + kTiny); }

}  // namespace

Image cues_of(ImageView image) {
  const OrientationField field = usual_field(image);
  const Levels levels = levels_of(image, field.gradient);
  const Image contrast = local_mean(field.gradient, kContrastRadius);
  const Image background = local_mean(image, kDetailRadius);
  Image cues(kCues * image.width, image.height, 0);
  for (int y = 0; y < image.height; ++y) {
    float* cue = cues.row(y);
    for (int x = 0; x < image.width; ++x, cue += kCues) {
      if (std::isnan(field.gradient(x, y))) continue;
      const float local = contrast(x, y) + kFloorShare * levels.gradient + kTiny;
      cue[0] = field.cosine(x, y);
      cue[1] = field.sine(x, y);
      cue[kContrastCue] = saturated(local, levels.gradient);
      cue[3] = saturated(image(x, y) - background(x, y), local);
      cue[4] = saturated(image(x, y) - levels.mean, 1.5F * levels.spread);
    }
  }
  return cues;
}

}  // namespace coalign

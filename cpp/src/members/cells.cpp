#include "members/cells.hpp"

#include <cmath>
#include <tuple>

#include "coalign/image/filters.hpp"
#include "image/values.hpp"
#include "kernels/gradient.hpp"

namespace coalign {
namespace {

/// Cells whose cover is still NaN where there is no data.
Cells averaged(const Subject& subject, Cue cue, int level, double factor) {
  if (cue == Cue::brightness) {
    const Gradient g = gradient_of(subject.pyramid().level(level));
    return {{shrink(g.dx, factor), shrink(g.dy, factor)}, shrink(g.length, factor)};
  }
  const OrientationField& field = subject.field(level);
  Image strength = shrink(field.gradient, factor);
  if (cue == Cue::orientation)
    return {{shrink(field.cosine, factor), shrink(field.sine, factor)}, std::move(strength)};
  Cells cells{{strength, Image(strength.width(), strength.height(), 0)}, strength};
  values_of(cells.channels[0]) = values_of(strength).sqrt();
  return cells;
}

void zero_gaps(Cells& cells) {
  float* cover = cells.cover.data();
  float* a = cells.channels[0].data();
  float* b = cells.channels[1].data();
  for (std::size_t i = 0; i < cells.cover.size(); ++i) {
    const bool gap = std::isnan(cover[i]);
    const float first = a[i];
    const float second = b[i];
    a[i] = gap ? 0 : first;
    b[i] = gap ? 0 : second;
    cover[i] = gap ? 0.0F : 1.0F;
  }
}

void band_pass(Cells& cells, double fine_sigma, double coarse_sigma) {
  Image weight = blur(cells.cover, coarse_sigma);
  for (Image& channel : cells.channels) {
    Image mean = blur(channel, coarse_sigma);
    values_of(channel) -= values_of(cells.cover) * values_of(mean) / (values_of(weight) + 1e-3F);
    if (fine_sigma > 0) channel = blur(channel, fine_sigma);
    values_of(channel) *= values_of(cells.cover);
  }
}

float mean_square(Cells& cells) {
  const float total =
      values_of(cells.channels[0]).square().sum() + values_of(cells.channels[1]).square().sum();
  return total / (values_of(cells.cover).sum() + 1) + 1e-20F;
}

/// Evens out the strength of a cue, so that no part of the image outvotes the rest.
void level_out(Cells& cells, double sigma) {
  constexpr float kFloorShare = 0.3F;
  Image gain(cells.cover.width(), cells.cover.height());
  values_of(gain) = values_of(cells.channels[0]).square() + values_of(cells.channels[1]).square();
  gain = blur(gain, sigma);
  values_of(gain) = (values_of(gain) + kFloorShare * mean_square(cells)).sqrt().inverse();
  for (Image& channel : cells.channels) values_of(channel) *= values_of(gain);
}

int level_for(const Look& look, double factor) { return Pyramid::level_near(factor * look.pixels_per_cell); }

/// How many times a cue's two channels turn when the image turns once.
int turns_of(Cue cue) {
  if (cue == Cue::orientation) return 2;
  return cue == Cue::brightness ? 1 : 0;
}

}  // namespace

Cells cells_of(const Subject& subject, const Look& look, double factor, int samples) {
  const int level = level_for(look, factor);
  Cells cells = averaged(subject, look.cue, level, factor * samples / Pyramid::factor_of(level));
  zero_gaps(cells);
  constexpr double kPooling = 0.45;  // The sigma, in cells, that makes fine samples act as whole cells.
  band_pass(cells, samples > 1 ? kPooling * samples : 0, look.background * samples);
  if (look.cue != Cue::orientation) level_out(cells, 2 * samples);
  const float gain = 1 / std::sqrt(mean_square(cells));
  for (Image& channel : cells.channels) values_of(channel) *= gain;
  return cells;
}

void prepare_cells(const Subject& subject, const Look& look, double factor) {
  if (look.cue != Cue::brightness) std::ignore = subject.field(level_for(look, factor));
}

std::array<Image, 2> warp_cells(const Cells& cells, Cue cue, const Matrix3& out_from_cells, Size out) {
  std::array<Image, 2> channels = warp(cells.channels, out_from_cells, out);
  const double angle = -turns_of(cue) * angle_at(invert(out_from_cells), out.centre());
  COALIGN_KERNEL(turn_vectors)(channels[0].data(), channels[1].data(), static_cast<float>(std::cos(angle)),
                               static_cast<float>(std::sin(angle)), channels[0].size());
  return channels;
}

}  // namespace coalign

#include "refine/blocks.hpp"

#include <algorithm>
#include <cmath>

#include "coalign/image/field.hpp"
#include "image/values.hpp"

namespace coalign::refining {
namespace {

using kernels::kBlockSide;
using Taps = std::array<float, 3>;

/// The spacing of each pass of a blur; smoothing n is the first n passes.
constexpr std::array<int, Method::kSmoothings - 1> kPasses{1, 1, 2, 2, 4};
constexpr Taps kDerivative{2.0F / 3, -1.0F / 12, 0};
/// A derivative up to half the Nyquist frequency, which changes sign above it. Aliasing and interpolation
/// both shift the highest frequencies wrongly, and on photographs their pulls on this filter cancel.
constexpr Taps kUnbiasedDerivative{0.2943F, 0.169F, -0.0441F};
constexpr float kFewestPixels = 24;
constexpr float kRounding = 1e-6F;  // Of a sum of floats, relative to it.

Image diffused(Image square, int passes) {
  Image scratch(square.width(), square.height() + 2);
  for (int pass = 0; pass < passes; ++pass) {
    COALIGN_KERNEL(diffuse)(square.data(), square.width(), kPasses.at(pass), scratch.data());
  }
  return square;
}

/// Sharper than the members' field, and NaN where there is no data.
std::array<Image, 2> field_of(const Image& square) {
  constexpr double kContrastRadius = 3;
  constexpr float kSaturation = 1.5F;
  OrientationField field = orientation_field(square, kContrastRadius, 0, kSaturation);
  values_of(field.cosine) += 0 * values_of(field.gradient);
  values_of(field.sine) += 0 * values_of(field.gradient);
  return {std::move(field.cosine), std::move(field.sine)};
}

/// A block before it is weighted; its noise is for residuals of unit variance.
struct Reading {
  Block block;
  double pixel = 1;  ///< Fixed pixels in one of the patch's.
  double pixels = 0;
  double squares = 0;  ///< Of the residuals.
};

/// The line that treats both images alike, since both are noisy; its gain is zero if either is flat.
template <class Moments>
kernels::Photometry line_through(const Moments& m) {
  const auto spread_a = m.aa - m.a * m.a / m.pixels;
  const auto spread_b = m.bb - m.b * m.b / m.pixels;
  if (!(spread_a > kRounding * m.aa && spread_b > kRounding * m.bb)) return {};
  const auto gain = std::copysign(std::sqrt(spread_b / spread_a), m.ab - m.a * m.b / m.pixels);
  return {static_cast<float>(gain), static_cast<float>(m.a / m.pixels), static_cast<float>(m.b / m.pixels)};
}

/// One line through the grey values of all patches, as each of them measures its own.
SharedLine shared_line(const std::vector<Patch>& patches) {
  struct {
    double pixels = 0, a = 0, b = 0, aa = 0, ab = 0, bb = 0;
  } total;
  Point origin = Point::Zero();
  for (const Patch& patch : patches) {
    const double unit_a = patch.warped_standard.unit;
    const double unit_b = patch.reference_standard.unit;
    const Point mean(patch.warped_standard.mean, patch.reference_standard.mean);
    if (!mean.allFinite()) continue;
    if (total.pixels == 0) origin = mean;
    const double a = mean.x() - origin.x();
    const double b = mean.y() - origin.y();
    for (const kernels::BlockMoments& m : patch.moments) {
      total.pixels += m.pixels;
      total.a += m.pixels * a + unit_a * m.a;
      total.b += m.pixels * b + unit_b * m.b;
      total.aa += m.pixels * a * a + unit_a * (2 * a * m.a + unit_a * m.aa);
      total.ab += m.pixels * a * b + a * unit_b * m.b + b * unit_a * m.a + unit_a * unit_b * m.ab;
      total.bb += m.pixels * b * b + unit_b * (2 * b * m.b + unit_b * m.bb);
    }
  }
  const kernels::Photometry line = line_through(total);
  std::vector<kernels::Photometry> lines;
  lines.reserve(patches.size());
  for (const Patch& patch : patches) {
    const auto [mean_a, unit_a] = patch.warped_standard;
    const auto [mean_b, unit_b] = patch.reference_standard;
    const double offset =
        origin.y() + line.centre_b - mean_b - line.gain * (origin.x() + line.centre_a - mean_a);
    lines.push_back({line.gain * unit_a / unit_b, 0, static_cast<float>(offset / unit_b)});
  }
  const double covariance = total.ab - total.a * total.b / total.pixels;
  const double spread = total.bb - total.b * total.b / total.pixels;
  return {std::move(lines), line.gain != 0 ? line.gain * covariance / spread : 0};
}

Eigen::Matrix2d symmetric(const float* entries) {
  return (Eigen::Matrix2d() << entries[0], entries[1], entries[1], entries[2]).finished();
}

/// Takes from a block what a shift has in common with a change of offset or of gain: `sums` are those of the
/// probe and the gradient times that change, and `square` is its own.
void project_out(Block& block, const float* sums, double square) {
  const Point probe(sums[0], sums[1]);
  const Point gradient(sums[2], sums[3]);
  block.noise -= probe * probe.transpose() / square;
  block.slope -= (probe * gradient.transpose() + gradient * probe.transpose()) / (2 * square);
}

/// Adds one plane of a patch to the readings of its blocks. Without a `shared` line, each block fits its own.
void read(const Patch& patch, const Image& a, const Image& b, Method method,
          const kernels::Photometry* shared, Reading* readings) {
  const bool grey = !method.on_field();
  const Image smooth_a = method.smoothing > 0 ? diffused(a, method.smoothing) : Image();
  const Image smooth_b = method.smoothing > 0 ? diffused(b, method.smoothing) : Image();
  const Taps& taps = patch.in_step ? kUnbiasedDerivative : kDerivative;
  const double units = grey ? std::pow(patch.reference_standard.unit, 2) : 1;
  const Eigen::Matrix2d& response = patch.response;
  const PatchMoments all_moments = grey ? patch.moments : moments_of(a, b, patch.margin);
  for (int i = 0; i < kPatchBlocks; ++i) {
    const kernels::BlockMoments& moments = all_moments.at(i);
    kernels::Photometry line = line_through(moments);
    if (moments.pixels < kFewestPixels || line.gain == 0) continue;
    if (!grey) line.gain = 1;
    const auto at = [&](const Image& plane) { return block_in(plane, patch.margin, i); };
    const kernels::BlockPlanes planes{at(a), at(b), at(method.smoothing > 0 ? smooth_a : a),
                                      at(method.smoothing > 0 ? smooth_b : b), a.width()};
    kernels::BlockSums sums{};
    COALIGN_KERNEL(block_sums)(planes, taps.data(), shared != nullptr ? *shared : line, &sums);
    Block local{Point::Zero(),
                {sums.score[0], sums.score[1]},
                symmetric(std::data(sums.slope)),
                symmetric(std::data(sums.probe))};
    if (shared == nullptr) project_out(local, std::data(sums.plain), moments.pixels);
    if (method.likeness == Likeness::local_grey) project_out(local, std::data(sums.by_value), sums.value);

    Reading& reading = readings[i];
    const int row = i / kBlocksAcross;
    reading.block.at = map_point(patch.fixed_from_patch,
                                 kBlockSide * Point(i % kBlocksAcross + 0.5, row + 0.5).array() - 0.5);
    reading.block.score += units * response.transpose() * local.score;
    reading.block.slope += units * response.transpose() * local.slope * response;
    reading.block.noise += units * response.transpose() * local.noise * response;
    reading.pixel = std::sqrt(2 / response.squaredNorm());
    reading.pixels += moments.pixels;
    reading.squares += units * (sums.residual + 1e-4 * kRounding * moments.bb);
  }
}

/// Weighs a block by the share of its gradients that is signal, over the variance of its residuals.
Block weighted(const Reading& reading, double usual_variance, Method method) {
  const Block& block = reading.block;
  if (!block.informs()) return {};
  const double own_variance = reading.squares / reading.pixels;
  const double dispersion = method.dispersion();
  // The deviation of the slope's trace that noise alone would cause.
  const double chance =
      std::sqrt(dispersion * own_variance * block.noise.trace()) / (reading.pixel * method.grain());
  const double signal = block.slope.trace() - 0.7 * chance;
  // A block that happens to agree closely must not outweigh the rest.
  const double variance = own_variance + 0.5 * usual_variance;
  const double weight = signal / (variance * block.noise.trace());
  if (!(weight > 0 && std::isfinite(weight))) return {};
  // A slope that noise has raised also gets more weight; Stein's lemma gives the excess.
  const Eigen::Matrix2d excess = block.noise * (chance * chance / (signal * block.noise.trace()));
  return {block.at, weight * block.score, weight * (block.slope - excess),
          weight * weight * dispersion * own_variance * block.noise};
}

}  // namespace

double Method::dispersion() const { return on_field() ? 2 : 1; }

double Method::grain() const {
  double variance = on_field() ? 1.5 : 0.6;
  for (int pass = 0; pass < smoothing; ++pass) variance += kPasses.at(pass) * kPasses.at(pass) / 2.0;
  return std::sqrt(variance / 2);
}

double weighted_median(std::vector<std::pair<double, double>> values_and_weights) {
  double half = 0;
  for (const auto& entry : values_and_weights) half += entry.second / 2;
  auto first = values_and_weights.begin();
  auto last = values_and_weights.end();
  while (last - first > 1) {
    const auto middle = first + (last - first) / 2;
    std::nth_element(first, middle, last);
    double below = 0;
    for (auto entry = first; entry != middle; ++entry) below += entry->second;
    (below >= half ? last : first) = middle;
    if (below < half) half -= below;
  }
  return first == last ? 0 : first->first;
}

const SharedLine& Comparison::line() {
  if (line_.in_patches.empty()) line_ = shared_line(patches_);
  return line_;
}

const std::vector<FieldPatch>& Comparison::fields() {
  if (!fields_.empty()) return fields_;
  fields_.resize(patches_.size());
  workers_->for_each(static_cast<int>(patches_.size()), [this](int i) {
    fields_[i] = {field_of(patches_[i].warped), field_of(patches_[i].reference)};
  });
  return fields_;
}

std::vector<Block> Comparison::blocks(Method method) {
  const FieldPatch* const field = method.on_field() ? fields().data() : nullptr;
  const kernels::Photometry* const lines =
      method.likeness == Likeness::grey ? line().in_patches.data() : nullptr;
  std::vector<Reading> readings(patches_.size() * kPatchBlocks);
  workers_->for_each(static_cast<int>(patches_.size()), [&](int p) {
    const Patch& patch = patches_[p];
    Reading* const first = &readings[static_cast<std::size_t>(p) * kPatchBlocks];
    if (field == nullptr) {
      read(patch, patch.warped, patch.reference, method, lines == nullptr ? nullptr : &lines[p], first);
    } else {
      for (int c = 0; c < 2; ++c)
        read(patch, field[p].warped.at(c), field[p].reference.at(c), method, nullptr, first);
    }
  });
  std::vector<std::pair<double, double>> variances;
  variances.reserve(readings.size());
  for (const Reading& reading : readings) {
    const Block& block = reading.block;
    if (!block.informs() || block.slope.trace() <= 0) continue;
    variances.emplace_back(reading.squares / reading.pixels, block.slope.trace() / block.noise.trace());
  }
  const double usual_variance = weighted_median(std::move(variances));
  std::vector<Block> blocks;
  blocks.reserve(readings.size());
  for (const Reading& reading : readings) blocks.push_back(weighted(reading, usual_variance, method));
  return blocks;
}

}  // namespace coalign::refining

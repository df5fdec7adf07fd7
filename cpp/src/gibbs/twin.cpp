#include "gibbs/twin.hpp"

#include <stdexcept>

#include "coalign/image/filters.hpp"
#include "gibbs/pixels.hpp"

namespace coalign::gibbs {
namespace {

constexpr double kScaleReach = 1.6;
/// The image's side in sides of the object; the cost grows as its square.
constexpr double kWidestSweep = 12;

/// Band-passed, with the local contrast evened out so that no one edge decides; zero where there is no data.
Image detail_of(const Image& image) {
  Image detail = local_mean(image, 0.8);
  const Image broad = local_mean(image, 3);
  pixels(detail) += pixels(image) * 0 - pixels(broad);
  Image size = detail;
  pixels(size) = pixels(size).abs();
  const Image usual = local_mean(size, 4);
  const auto known = pixels(size).isFinite();
  const float mean = known.select(pixels(size), 0).sum() / static_cast<float>(known.count() + 1);
  pixels(detail) = known.select(pixels(detail) / (pixels(usual) + mean + 1e-30F), 0);
  return detail;
}

double correlation_of_detail(const Image& object, Image seen) {
  pixels(seen) += pixels(object) * 0;
  const Image first = detail_of(object);
  const Image second = detail_of(seen);
  return (pixels(first) * pixels(second)).sum() /
         std::sqrt(pixels(first).square().sum() * pixels(second).square().sum() + 1e-9);
}

}  // namespace

TwinSearch::TwinSearch(const Prototype& prototype, ImageView image, Workers& workers)
    : prototype_(prototype), image_(image), pyramid_(image), workers_(workers) {}

std::unique_ptr<Matcher> TwinSearch::matcher(const std::optional<Prior>& prior) const {
  try {
    return std::make_unique<Matcher>(image_, prototype_.cutout.banded, SearchSpace{Transform::affine, prior},
                                     workers_);
  } catch (const std::invalid_argument&) {
    return nullptr;
  }
}

void TwinSearch::sweep() {
  if (std::sqrt(size_of(image_).area()) > kWidestSweep * side_of(prototype_.pose)) return;
  if (const auto dense = matcher(Prior{Matrix3::Identity(), HUGE_VAL, 180, kScaleReach})) {
    consider(dense->propose(dense_proposers().front()));
  }
}

void TwinSearch::try_poses(std::vector<Matrix3> poses) {
  if (poses.empty()) return;
  for (Matrix3& pose : poses) pose = prototype_.cutout.from_prototype * prototype_.pose * invert(pose);
  if (const auto dense = matcher(std::nullopt)) consider(dense->assess(poses));
}

void TwinSearch::consider(const std::vector<Hypothesis>& hypotheses) {
  for (const Hypothesis& hypothesis : hypotheses) {
    const double zoom =
        std::min({1.0, kTextureSide / side_of(prototype_.pose), 1 / side_of(hypothesis.matrix)});
    // The band helps if the ground is the same too, and misleads if it is not.
    for (const Image* cutout : {&prototype_.cutout.banded, &prototype_.cutout.bare}) {
      const Image object = shrink(*cutout, zoom);
      const double agreement =
          correlation_of_detail(object, pyramid_.warp(zoom_by(zoom) * hypothesis.matrix, size_of(object)));
      if (!(agreement > agreement_)) continue;
      agreement_ = agreement;
      cutout_from_image_ = hypothesis.matrix;
      cutout_ = cutout;
    }
  }
}

Refinement TwinSearch::refined() const {
  // The two frames differ by a shift, which leaves the covariance of the affine parameters as it is.
  Refinement refinement = refine(image_, *cutout_, cutout_from_image_, Transform::affine, workers_);
  refinement.matrix = invert(prototype_.cutout.from_prototype) * refinement.matrix;
  return refinement;
}

}  // namespace coalign::gibbs

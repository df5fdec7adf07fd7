#include "pipeline/search.hpp"

#include <algorithm>
#include <cmath>

#include "coalign/image/resample.hpp"
#include "refine/overlap.hpp"

namespace coalign {
namespace {

Matrix3 flip_of(ImageView image) {
  return (Matrix3() << -1, 0, image.width - 1, 0, 1, 0, 0, 0, 1).finished();
}

SearchSpace after(const Matrix3& flip, SearchSpace space) {
  if (space.prior) space.prior->matrix *= flip;
  return space;
}

/// `mean_square` is in fixed pixels.
void raise_misfit(Refinement& refinement, Transform family, double mean_square) {
  const double more = mean_square - refinement.misfit * refinement.misfit;
  if (!(more > 0 && std::isfinite(more))) return;
  refinement.misfit = std::sqrt(mean_square);
  refinement.error = std::sqrt(refinement.error * refinement.error + more);
  refinement.covariance +=
      covariance_of_shift(refinement.matrix, family, Eigen::Matrix2d::Identity() * more / 2);
}

}  // namespace

bool has_mirrored_prior(const RegisterOptions& options, ImageView moving) {
  if (!options.prior) return false;
  const Eigen::Matrix2d linear =
      linear_part(options.prior->matrix, Size{moving.width, moving.height}.centre());
  return linear(0, 0) * linear(1, 1) < linear(0, 1) * linear(1, 0);
}

Search::Search(ImageView moving, ImageView fixed, const SearchSpace& space, bool mirrored,
               const RegisterOptions& options, Workers& workers)
    : options_(&options),
      workers_(&workers),
      mirrored_(mirrored),
      flipped_(mirrored ? flipped(moving) : Image()),
      flip_(mirrored ? flip_of(moving) : Matrix3::Identity()),
      findings_{
          {moving.width, moving.height}, {fixed.width, fixed.height}, after(flip_, space), judge_names(), {}},
      matcher_(mirrored ? flipped_.view() : moving, fixed, findings_.space, workers) {}

const Ensemble& Search::ensemble() const {
  return options_->ensemble != nullptr ? *options_->ensemble : default_ensemble();
}

std::optional<std::vector<Hypothesis>> Search::propose(const std::string& proposer) {
  const std::vector<std::string> dense = dense_proposers();
  if (std::find(dense.begin(), dense.end(), proposer) != dense.end()) return matcher_.propose(proposer);
  if (!options_->other_proposers) return std::nullopt;
  return matcher_.assess(options_->other_proposers(proposer, mirrored_));
}

void Search::run(Stages stages) {
  verdict_ = run_cascade(
      ensemble(), findings_, [&](const std::string& proposer) { return propose(proposer); }, stages);
}

Refinement Search::refined(const Matrix3& pose) const {
  // The refinement sees a misfit only up to a few hundredths of the overlap's width. A larger one shows as a
  // lesser one, or between alike sensors as an error of more than this share of the width.
  constexpr double kTellingError = 0.003;
  const auto [searched, fixed] = matcher_.pixels_for(pose);
  const Image restored_pixels = mirrored_ ? flipped(searched) : Image();
  const ImageView moving = mirrored_ ? restored_pixels.view() : searched;
  const Transform family = findings_.space.transform;
  Refinement result = refine(moving, fixed, restored(pose), family, *workers_);
  const bool suspect = result.misfit > 0 || result.evidence == Evidence::intensity;
  if (!suspect || family == Transform::projective ||
      result.error < kTellingError * (verdict_.vote ? verdict_.vote->width : HUGE_VAL))
    return result;

  const refining::Overlap overlap(moving, fixed, result.matrix);
  if (overlap.points().empty()) return result;
  if (const std::optional<Matrix3> better = matcher_.better_in_perspective(pose)) {
    const Matrix3 change = restored(*better) * invert(result.matrix);
    double squares = 0;
    for (const Point& point : overlap.points()) squares += (map_point(change, point) - point).squaredNorm();
    raise_misfit(result, family, squares / static_cast<double>(overlap.points().size()));
  }
  return result;
}

}  // namespace coalign

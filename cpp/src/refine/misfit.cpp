#include "refine/misfit.hpp"

#include <Eigen/LU>
#include <algorithm>
#include <cmath>
#include <optional>

namespace coalign::refining {
namespace {

constexpr double kClearOfChance = 3.5;  // Standard deviations.
constexpr float kSureMatch = 0.75F;     // A correlation that needs no search.
constexpr float kLeastScatter = 0.03F;  // Of the correlations of unrelated blocks.
constexpr double kNoMatch = 3;          // The odds that a block matches nowhere.
constexpr float kMostSure = 6;          // Standard deviations; a cap, so that no few blocks outvote the rest.
// The logarithm of the odds that a spread needs. Alike sensors show one far more clearly, so more is asked.
constexpr double kLeastOdds = 4;
constexpr double kLeastOddsIfAlike = 10;
constexpr std::array kSpreads{0.0F, 0.4F, 0.6F, 0.9F, 1.3F, 2.0F, 3.0F};  // Pixels along each axis.

constexpr int kShifts = 2 * kSearchReach + 1;
using Surface = Eigen::Array<float, kShifts, kShifts>;

/// Calls `visit` with the indices of the blocks of one patch that have one other between them. Blocks that
/// touch share some noise through the filters.
template <class Visit>
void for_neighbours(const Visit& visit) {
  for (int i = 0; i < kPatchBlocks; ++i) {
    if (i % kBlocksAcross + 2 < kBlocksAcross) visit(i, i + 2);
    if (i / kBlocksAcross + 2 < kBlocksAcross) visit(i, i + 2 * kBlocksAcross);
  }
}

/// How much likelier a block is to match at each shift than to match nowhere.
std::optional<Surface> likelihood_of(const FieldPatch& field, int x, int y) {
  if (std::isnan(field.reference[0](x + kernels::kBlockSide / 2, y + kernels::kBlockSide / 2)))
    return std::nullopt;
  const std::array a{field.warped[0].row(y) + x, field.warped[1].row(y) + x};
  const std::array b{field.reference[0].row(y) + x, field.reference[1].row(y) + x};
  const int stride = field.warped[0].width();
  float here = 0;
  COALIGN_KERNEL(block_correlations)(a.data(), b.data(), stride, 0, &here);
  Surface scores = Surface::Zero();
  if (here > kSureMatch) {
    scores(kSearchReach, kSearchReach) = kMostSure;
  } else {
    COALIGN_KERNEL(block_correlations)(a.data(), b.data(), stride, kSearchReach, scores.data());
    // Scores that still rise at the rim are the flank of a blurred edge, and no match.
    if (scores.maxCoeff() > scores.block<kShifts - 2, kShifts - 2>(1, 1).maxCoeff()) return std::nullopt;
    scores -= scores.mean();
    scores /= std::max({std::sqrt(scores.square().mean()), scores.maxCoeff() / kMostSure, kLeastScatter});
  }
  return (scores.max(0).square() / 2).exp();
}

Surface gaussian(float spread) {
  const auto shifts = Eigen::Array<float, kShifts, 1>::LinSpaced(-kSearchReach, kSearchReach);
  const Eigen::Matrix<float, kShifts, 1> row =
      (shifts.square() / (-2 * spread * spread - 0.01F)).max(-30).exp();
  return row * row.transpose() / (row.sum() * row.sum());
}

}  // namespace

double local_misfit(const std::vector<Block>& residuals) {
  double products = 0;
  double squares = 0;
  double response = 0;
  for (std::size_t first = 0; first < residuals.size(); first += kPatchBlocks) {
    for_neighbours([&](int i, int j) {
      const Block& a = residuals[first + i];
      const Block& b = residuals[first + j];
      if (!a.informs() || !b.informs()) return;
      const double weight = 1 / std::sqrt(a.noise.trace() * b.noise.trace());
      const double product = weight * a.score.dot(b.score);
      products += product;
      squares += product * product;
      response += weight * a.slope.cwiseProduct(b.slope).sum() / 2;
    });
  }
  return response > 0 && products > kClearOfChance * std::sqrt(squares) ? products / response : 0;
}

double gross_misfit(Comparison& comparison, Method method, Workers& workers) {
  std::array<Surface, kSpreads.size()> priors;
  std::transform(kSpreads.begin(), kSpreads.end(), priors.begin(), gaussian);
  using Odds = Eigen::Array<double, kSpreads.size(), 1>;
  const std::vector<FieldPatch>& fields = comparison.fields();
  std::vector<Odds> by_patch(fields.size(), Odds::Zero());
  workers.for_each(static_cast<int>(fields.size()), [&](int p) {
    const int margin = comparison.patches()[p].margin;
    Odds product = Odds::Ones();  // Each factor is under exp(kMostSure^2 / 2), so a patch's fit a double.
    for (int i = 0; i < kPatchBlocks; ++i) {
      const auto likelihood = likelihood_of(fields[p], margin + i % kBlocksAcross * kernels::kBlockSide,
                                            margin + i / kBlocksAcross * kernels::kBlockSide);
      for (int k = 0; likelihood && k < product.size(); ++k)
        product(k) *= kNoMatch + (priors.at(k) * *likelihood).sum();
    }
    by_patch[p] = product.log();
  });
  Odds odds = Odds::Zero();
  for (const Odds& part : by_patch) odds += part;
  if (odds.maxCoeff() < odds(0) + (method.on_field() ? kLeastOdds : kLeastOddsIfAlike)) return 0;
  int best = 0;
  while (odds(best) < odds.maxCoeff() - 1) ++best;  // The least spread that is about as likely as any.
  return 2 * std::pow(kSpreads.at(best), 2) / std::abs(comparison.patches().front().response.determinant());
}

}  // namespace coalign::refining

#include "members/judges.hpp"

#include <algorithm>
#include <cmath>

#include "coalign/members/matcher.hpp"
#include "members/overlay.hpp"

namespace coalign {
namespace {

// The blocks' evidence under which a pose is hopeless, and over which the network's say fades to nothing.
constexpr double kHopeless = 4.6;
constexpr double kLikely = 8;
constexpr double kPlain = 9.5;
constexpr double kOpinionWeight = 1.1;
constexpr double kOpinionOfHopeless = -1;

double evidence_of_blocks(const Dossier& dossier) {
  const auto& [pooled, coarse, middle, fine, information, room, chance, opinion] = dossier;
  // The weights are rounded from a logistic regression of true poses against false ones, and scaled so that
  // the sum reads as a z: false poses stay under about 6.5.
  const double z = 0.42 * pooled.z + 0.22 * middle.z + 0.11 * fine.z;
  const double agreeing = pooled.agreeing + coarse.agreeing + middle.agreeing + fine.agreeing;
  const double doubt = (chance - 5) + 25 * (middle.noise - 0.1) + 0.4 * room + 0.65 * std::min(room, 1.2);
  // An image that fits well inside the other may show one building, and meet another of its kind.
  const double look_alikes = 2 * std::clamp(room - 0.8, 0.0, 0.4);
  return z + 2.4 * agreeing - doubt - look_alikes + overlap_credit(pooled, kPooledView.pixels);
}

}  // namespace

Evidence weigh(const std::vector<Block>& blocks, const Matrix3& correction) {
  constexpr int kSide = Block::kSide;
  constexpr int kZero = Block::kZero;
  constexpr int kPeakSide = 5;
  using Scores = Eigen::Array<float, kSide, kSide, Eigen::RowMajor>;
  Scores total = Scores::Zero();
  Scores present = Scores::Zero();  // The variance of the blocks that reach each shift.
  Evidence evidence;
  float variance = 0;
  for (const Block& block : blocks) {
    const Point shift = map_point(correction, block.centre) - block.centre;
    evidence.moved = std::max(evidence.moved, shift.norm());
    if (!(shift.cwiseAbs().maxCoeff() < kZero - 1)) continue;
    const int x = static_cast<int>(std::lround(shift.x()));
    const int y = static_cast<int>(std::lround(shift.y()));
    const Eigen::Map<const Scores> scores(block.scores.data());
    const int width = kSide - std::abs(x);
    const int height = kSide - std::abs(y);
    total.block(std::max(0, -y), std::max(0, -x), height, width) +=
        scores.block(std::max(0, y), std::max(0, x), height, width);
    present.block(std::max(0, -y), std::max(0, -x), height, width) += block.variance;
    variance += block.variance;
    evidence.pixels += block.pixels;
    if (scores.block<3, 3>(y + kZero - 1, x + kZero - 1).maxCoeff() >= scores.maxCoeff()) ++evidence.agreeing;
  }
  if (!(variance > 0)) return {};
  total *= (variance / present.max(0.3F * variance)).sqrt();
  const double peak = total(kZero, kZero);
  total.block<kPeakSide, kPeakSide>(kZero - kPeakSide / 2, kZero - kPeakSide / 2) = 0;
  const double others = kSide * kSide - kPeakSide * kPeakSide;
  const double mean = total.sum() / others;
  const double spread =
      std::sqrt(std::max(0.0, total.square().sum() / others - mean * mean) + 1e-3 * variance);
  evidence.z = peak / std::sqrt(variance);
  evidence.joint_z = (peak - mean) / spread;
  evidence.margin = (peak - total.maxCoeff()) / spread;
  evidence.agreeing /= static_cast<double>(blocks.size()) + 4;

  evidence.noise = std::sqrt(variance / evidence.pixels);
  return evidence;
}

double overlap_credit(const Evidence& evidence, double pixels) {
  return 0.8 * std::log(evidence.pixels / (pixels * pixels) + 0.025);
}

std::vector<std::string> judge_names() {
  return {"evidence", "joint-z", "margin", "agreeing", "mutual-information"};
}

bool is_doubtful(const Dossier& dossier) {
  const double evidence = evidence_of_blocks(dossier);
  return evidence > kHopeless && evidence < kPlain;
}

std::vector<double> scores_of(const Dossier& dossier) {
  const auto& [pooled, coarse, middle, fine, information, room, chance, opinion] = dossier;
  const double blocks = evidence_of_blocks(dossier);
  const double say = kOpinionWeight * std::clamp((kPlain - blocks) / (kPlain - kLikely), 0.0, 1.0);
  return {blocks + say * opinion.value_or(kOpinionOfHopeless),
          std::max({coarse.joint_z, middle.joint_z, fine.joint_z}),
          std::max({coarse.margin, middle.margin, fine.margin}), middle.agreeing, information};
}

}  // namespace coalign

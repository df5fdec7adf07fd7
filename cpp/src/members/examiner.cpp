#include "members/examiner.hpp"

#include <cmath>

#include "members/polish.hpp"

namespace coalign {
namespace {

constexpr View kMiddle{160, false};
constexpr View kFine{280, false};
/// A z under this is not worth more polish.
constexpr double kPromising = 5.5;
/// A pose with more z than this, in which fewer than this share of the blocks agree, may fit only a part.
constexpr double kPartlyRight = 7;
constexpr double kMostlyRight = 0.7;
/// A correction of more grid pixels than this may have stopped short.
constexpr double kSettled = 2;
// How far off a pose may itself be, as shares of the image's side, when it is held against the prior.
constexpr double kScreenedSlack = 0.03;
constexpr double kFinalSlack = 0.012;

}  // namespace

bool Examiner::allows(const Matrix3& matrix, double slack) const {
  if (!space_.prior) return true;
  const Prior& prior = *space_.prior;
  const Point centre = moving_.pyramid().size().centre();
  const Point landing = map_point(prior.matrix, centre);
  const Matrix3 change = matrix * invert(prior.matrix);
  const double side = scale_at(matrix, centre) * moving_.side();
  return (map_point(matrix, centre) - landing).norm() <= prior.shift + slack * side &&
         std::abs(angle_at(change, landing)) <= prior.rotation * kRadiansPerDegree + 2 * slack &&
         std::abs(std::log(scale_at(change, landing))) <= std::log(prior.scale) + 2 * slack;
}

double Examiner::room_for(const Matrix3& matrix) const {
  const double width = overlay_.width(matrix);
  double widest = std::max(scale_at(matrix, moving_.centroid()) * moving_.side(), fixed_.side());
  if (space_.prior) widest = std::min(widest, width + 2 * space_.prior->shift);
  const bool scale_given = space_.prior || space_.transform <= Transform::rigid;
  return std::log(widest / width) / (scale_given ? 2 : 1);
}

Evidence Examiner::polish(Matrix3& matrix, View view, Transform family, double reach) const {
  const Matches matches = overlay_.match(matrix, view, reach);
  if (matches.blocks.empty()) return {};
  const Matrix3 correction = best_correction(matches.blocks, family);
  const Matrix3 corrected = matches.corrected(matrix, correction);
  // A view too coarse for the scene's detail must not drag a pose out of a narrow prior.
  if (!allows(corrected, kFinalSlack) && allows(matrix, 0)) return weigh(matches.blocks, Matrix3::Identity());
  matrix = corrected;
  return weigh(matches.blocks, correction);
}

void Examiner::screen(Candidate& candidate, View view) const {
  // Two more freedoms would help a false pose more than they help a true one.
  const Evidence evidence = polish(candidate.matrix, view, std::min(space_.transform, Transform::similarity));
  candidate.screen_z = evidence.z;
  const bool possible = evidence.pixels > 0 && allows(candidate.matrix, kScreenedSlack);
  candidate.rank = possible ? evidence.z + overlap_credit(evidence, view.pixels) : -HUGE_VAL;
}

void Examiner::advance(Candidate& candidate) const {
  Evidence& evidence = candidate.dossier.middle;
  for (int round = 0; round < 3; ++round) {
    evidence = polish(candidate.matrix, kMiddle, space_.transform);
    if (evidence.moved < kSettled || evidence.z < kPromising) break;
  }
  if (std::max(evidence.z, candidate.screen_z) > kPartlyRight && evidence.agreeing < kMostlyRight) {
    if (const std::optional<Candidate> better = spread(candidate.matrix);
        better && better->dossier.middle.z > evidence.z) {
      candidate.matrix = better->matrix;
      evidence = better->dossier.middle;
    }
  }
  candidate.rank = 0.6 * candidate.rank + 0.4 * evidence.z;
}

std::optional<Candidate> Examiner::spread(Matrix3 matrix) const {
  constexpr int kMostRounds = 6;
  constexpr double kClearGain = 1.15;  // Of z; less may be had by bending a pose to chance peaks.
  std::optional<double> z_before;
  for (int round = 0; round < kMostRounds; ++round) {
    const Matches matches = overlay_.match(matrix, kMiddle);
    if (matches.blocks.empty()) return {};
    const Matrix3 correction = bold_correction(matches.blocks, space_.transform);
    if (weigh(matches.blocks, correction).moved < kSettled) break;
    if (!z_before) z_before = weigh(matches.blocks, Matrix3::Identity()).z;
    matrix = matches.corrected(matrix, correction);
  }
  if (!z_before) return {};
  Candidate better{matrix};
  better.dossier.middle = polish(better.matrix, kMiddle, space_.transform);
  if (better.dossier.middle.z < kClearGain * *z_before || !allows(better.matrix, kFinalSlack)) return {};
  return better;
}

void Examiner::finish(Candidate& candidate) const {
  Matrix3& matrix = candidate.matrix;
  Dossier& dossier = candidate.dossier;
  dossier.fine = polish(matrix, kFine, space_.transform);
  // A strip is matched from its middle outwards, each length fixing the angle well enough for the next.
  for (double reach = Overlay::kUsualReach;
       dossier.fine.z > kPromising && !overlay_.reaches_ends(matrix, reach);) {
    reach *= 3;
    polish(matrix, kFine, space_.transform, reach);
  }
  workers_.for_each(2, [&](int i) {
    const Matches matches = overlay_.match(matrix, i == 0 ? kCoarseView : kPooledView);
    (i == 0 ? dossier.coarse : dossier.pooled) = weigh(matches.blocks, Matrix3::Identity());
    if (i == 1) dossier.information = overlay_.information(matrix);
  });
  dossier.room = room_for(matrix);
  if (dossier.fine.pixels == 0 || !std::isfinite(dossier.room) || !allows(matrix, kFinalSlack))
    candidate.rank = -HUGE_VAL;
}

}  // namespace coalign

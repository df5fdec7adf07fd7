#include "coalign/boosting/cascade.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "boosting/pose_space.hpp"

namespace coalign {
namespace {

// In spreads above a judge's centre.
constexpr double kBeyondChance = 3;
constexpr double kLinearRange = 8;
constexpr double kPoorestRival = -3;
constexpr double kMisgiving = -0.8;
constexpr double kDissent = -1.3;
/// How much of the winner's excess over chance a rival needs to contend.
constexpr double kContention = 0.6;
/// A rival is a mere likeness if its mutual information trails by so many spreads, and to under this share.
constexpr double kPlainLead = 3;
constexpr double kLikeness = 0.72;
/// A prior whose shift is under this share of the overlap's width leaves a fine pattern one answer.
constexpr double kPinningShift = 0.045;

double standardised(const Judge& judge, const Findings& findings, const Hypothesis& hypothesis) {
  return (hypothesis.scores[findings.column_of(judge.name)] - judge.centre) / judge.spread;
}

/// The lowest of the judges' ratings. It is below even a false match's in a repeating pattern, where the
/// others are convinced; in a fine one, the rivals are too many and too near for any proposer to list.
double worst_rating(const Ensemble& ensemble, const Findings& findings, const Hypothesis& hypothesis) {
  double worst = HUGE_VAL;
  for (const Judge& judge : ensemble.judges)
    worst = std::min(worst, standardised(judge, findings, hypothesis));
  return worst;
}

/// Whether a pose hardly stands out from nearby shifts although nearly every block fits, as on a brick wall,
/// or although the first proposer missed it. Another proposer may then find a better repeat.
bool looks_repeating(const Findings& findings, const Hypothesis& hypothesis) {
  constexpr double kMostBlocks = 0.55;
  constexpr double kOrdinaryZ = 5;
  if (findings.judges != judge_names() || hypothesis.scores[findings.column_of("joint-z")] >= kOrdinaryZ)
    return false;
  return findings.proposals.size() > 1 || hypothesis.scores[findings.column_of("agreeing")] > kMostBlocks;
}

/// Keeps one judge's wild score, on a sensor unlike any in training, from deciding alone.
double tempered(double score) { return kLinearRange * std::asinh(score / kLinearRange); }

/// The logarithm of the number of distinct poses in the search, each a chance of a false match.
double log_chances(const Findings& findings, const Vote& vote) {
  constexpr double kUsualScale = 2.5;
  const auto& [transform, prior] = findings.space;
  const double scale = scale_at(vote.winner.matrix, findings.moving.centre());
  double shift = std::sqrt(std::max(findings.fixed.area(), findings.moving.area() * scale * scale)) / 2;
  if (prior) shift = std::min(shift, prior->shift);
  const double turn = transform < Transform::rigid ? 0 : std::min(prior ? prior->rotation : 180, 180.0);
  const double zoom = transform < Transform::similarity ? 1 : (prior ? prior->scale : kUsualScale);
  const auto steps = [](double reach) { return std::log1p(reach / kSamePose); };
  return 2 * steps(2 * shift / std::max(vote.width, 1.0)) + steps(turn * kRadiansPerDegree) +
         steps(std::log(zoom));
}

/// The overlap's area, in fixed pixels, if the moving image's pixels are `scale` of those wide.
double overlap_area(const Findings& findings, const Matrix3& pose, double scale) {
  constexpr int kSteps = 16;
  // Count on the image with the smaller footprint, which the other could fall between the points of.
  const bool swap = findings.fixed.area() < findings.moving.area() * scale * scale;
  const Size from = swap ? findings.fixed : findings.moving;
  const Size to = swap ? findings.moving : findings.fixed;
  const Matrix3 map = swap ? invert(pose) : pose;
  int inside = 0;
  for (int y = 0; y < kSteps; ++y) {
    for (int x = 0; x < kSteps; ++x) {
      const Point point = map_point(map, Point((x + 0.5) * from.width, (y + 0.5) * from.height) / kSteps);
      inside += point.minCoeff() >= 0 && point.x() <= to.width && point.y() <= to.height ? 1 : 0;
    }
  }
  return from.area() * (swap ? 1 : scale * scale) * inside / (kSteps * kSteps);
}

/// The logarithms of the overlap's share of the most that it could be, and of its width in the coarser
/// image's pixels. The strongest false matches are small in one way or the other.
std::array<double, 2> log_overlap(const Findings& findings, const Matrix3& pose) {
  constexpr double kKnownScale = 1.5;
  constexpr double kLeastShare = 1.0 / 16;
  constexpr double kLeastWidth = 16;
  constexpr double kAmpleWidth = 256;
  const auto& [transform, prior] = findings.space;
  const double scale = std::clamp(scale_at(pose, findings.moving.centre()), 1e-6, 1e6);
  const double area = overlap_area(findings, pose, scale);
  const auto [smaller, larger] = std::minmax({findings.fixed.area(), findings.moving.area() * scale * scale});
  const bool scale_known = transform < Transform::similarity || (prior && prior->scale < kKnownScale);
  return {
      std::log(std::max(area / (scale_known ? smaller : larger), kLeastShare)),
      std::log(std::clamp(std::sqrt(area) / std::max(scale, 1.0), kLeastWidth, kAmpleWidth) / kAmpleWidth)};
}

/// Beyond odds that a few hundred pairs can vouch for, further evidence adds ever less.
double chance_of(double log_odds) {
  constexpr double kVouchedFor = 5;
  if (log_odds > kVouchedFor) log_odds = kVouchedFor + std::log1p(log_odds - kVouchedFor);
  return 1 / (1 + std::exp(-log_odds));
}

/// The other judges cannot carry a pose that the first finds ordinary for a search of this size.
bool stands_out(const Ensemble& ensemble, const Findings& findings, const Vote& vote) {
  constexpr double kInOpenSearch = 1.5;  // spreads
  constexpr double kOpenChances = 16;
  constexpr double kPerLogChance = 0.25;
  const double least =
      kInOpenSearch - kPerLogChance * std::max(0.0, kOpenChances - log_chances(findings, vote));
  return ensemble.judges.empty() || standardised(ensemble.judges.front(), findings, vote.winner) >= least;
}

Verdict decide(const Ensemble& ensemble, const Stage& stage, const Findings& findings) {
  const std::optional<Vote> outcome = vote(ensemble, findings);
  if (!outcome) return {};
  const std::vector<double> values = features(ensemble, findings, *outcome);
  double log_odds = stage.intercept;
  for (std::size_t i = 0; i < values.size(); ++i) log_odds += stage.coefficients[i] * values[i];
  if (!stands_out(ensemble, findings, *outcome)) log_odds = std::min(log_odds, 0.0);

  const auto& prior = findings.space.prior;
  const bool pinned = prior && prior->shift < kPinningShift * outcome->width;
  const double worst = worst_rating(ensemble, findings, outcome->winner);
  Verdict verdict{outcome};
  verdict.ambiguous = (outcome->rival && contends(ensemble, findings, outcome->winner, *outcome->rival)) ||
                      (log_odds > 0 && !pinned && worst < kDissent);
  verdict.confidence = (verdict.ambiguous ? kEvenOdds : 1) * chance_of(log_odds);
  verdict.accepted = !verdict.ambiguous && log_odds >= stage.accept;
  verdict.certain = verdict.accepted && log_odds >= stage.certain &&
                    (pinned || (worst >= kMisgiving && !looks_repeating(findings, outcome->winner)));
  return verdict;
}

}  // namespace

std::vector<double> features(const Ensemble& ensemble, const Findings& findings, const Vote& vote) {
  double rival = kPoorestRival;
  if (vote.rival && !ensemble.judges.empty()) {
    rival = std::max(rival, standardised(ensemble.judges.front(), findings, *vote.rival));
  }
  const auto [share, pixels] = log_overlap(findings, vote.winner.matrix);
  std::vector<double> values{
      vote.share, -tempered(rival), -log_chances(findings, vote), std::log(std::max(vote.finders, 1)), share,
      pixels};
  for (const Judge& judge : ensemble.judges)
    values.push_back(tempered(standardised(judge, findings, vote.winner)));
  return values;
}

bool contends(const Ensemble& ensemble, const Findings& findings, const Hypothesis& winner,
              const Hypothesis& rival) {
  if (ensemble.judges.empty()) return false;
  const double lead = standardised(ensemble.judges.front(), findings, winner) - kBeyondChance;
  const double second = standardised(ensemble.judges.front(), findings, rival) - kBeyondChance;
  // The repeats of a natural pattern match edge for edge, but only the true one does so in its grey levels
  // too.
  const auto tells_apart = [&](const Judge& judge) {
    const double winners = standardised(judge, findings, winner);
    const double rivals = standardised(judge, findings, rival);
    return judge.name == "mutual-information" && winners - rivals > kPlainLead &&
           rivals < kLikeness * winners;
  };
  return second > 0 && second > kContention * lead &&
         std::none_of(ensemble.judges.begin(), ensemble.judges.end(), tells_apart);
}

Verdict run_cascade(const Ensemble& ensemble, Findings& findings, const Propose& propose, Stages stages) {
  validate(ensemble);
  findings.proposals.clear();
  Verdict verdict;
  for (const Stage& stage : ensemble.stages) {
    auto hypotheses = propose(stage.proposer);
    if (!hypotheses) break;
    findings.proposals.push_back({stage.proposer, std::move(*hypotheses)});
    verdict = decide(ensemble, stage, findings);
    if (stages == Stages::first || (stages == Stages::until_certain && verdict.certain)) break;
  }
  return verdict;
}

}  // namespace coalign

#include "coalign/members/matcher.hpp"

#include <Eigen/LU>
#include <cmath>
#include <stdexcept>

#include "coalign/geometry/fit.hpp"
#include "image/cleaning.hpp"
#include "image/marks.hpp"
#include "members/examiner.hpp"
#include "members/proposers.hpp"
#include "members/straightening.hpp"
#include "members/symmetry.hpp"

namespace coalign {
namespace {

using Candidates = std::vector<Candidate>;

// Poses are the same if they are nearer than these shares of the smaller image's side.
constexpr double kSamePeak = 0.1;
constexpr double kSamePolished = 0.03;

/// How many candidates go on to a step, and by how much z they may trail the leader.
struct Cut {
  std::size_t most;
  double gap;
};
constexpr Cut kToAdvance{5, 3};
constexpr Cut kToFinish{3, 2};

}  // namespace

std::vector<std::string> dense_proposers() {
  std::vector<std::string> names;
  for (const Proposer& proposer : proposers()) names.emplace_back(proposer.name);
  return names;
}

struct Matcher::State {
  State(ImageView moving_pixels, ImageView fixed_pixels, const SearchSpace& space, Workers& team)
      : pixels(cleaned_pair(moving_pixels, fixed_pixels, team)),
        straight(pixels.images()[0], space),
        workers(team) {}

  Unmarked pixels;
  Straightening straight;
  Workers& workers;
  Subject moving{straight.image()};
  Subject fixed{pixels.images()[1]};
  Examiner examiner{moving, fixed, straight.space(), workers};
  Lazy<Candidates> first_screening;
  std::array<Lazy<bool>, 2> symmetric;  // Of the moving and the fixed image.

  template <class Step>
  void for_each(Candidates& candidates, const Step& step) const {
    workers.for_each(static_cast<int>(candidates.size()), [&](int i) { step(candidates[i]); });
  }

  /// Drops the candidates that are ruled out or repeat an earlier one.
  void keep_distinct(Candidates& candidates, double share, std::size_t most = SIZE_MAX) const {
    Candidates kept;
    for (const Candidate& candidate : candidates) {
      if (kept.size() == most) break;
      const auto same = [&](const Candidate& other) {
        return examiner.overlay().distance(other.matrix, candidate.matrix) < share;
      };
      if (std::isfinite(candidate.rank) && std::none_of(kept.begin(), kept.end(), same))
        kept.push_back(candidate);
    }
    candidates = std::move(kept);
  }

  void keep_best(Candidates& candidates, Cut cut = {SIZE_MAX, HUGE_VAL}) const {
    std::stable_sort(candidates.begin(), candidates.end(),
                     [](const Candidate& a, const Candidate& b) { return a.rank > b.rank; });
    keep_distinct(candidates, kSamePolished, cut.most);
    if (candidates.empty()) return;
    // The rivals of a strong leader stay, however far behind in z, so that a repeating scene shows as one.
    const double least = std::min(candidates.front().rank - cut.gap, 0.7 * candidates.front().rank);
    while (candidates.back().rank < least) candidates.pop_back();
  }

  [[nodiscard]] Candidates screened(const Proposer& proposer) const {
    Candidates candidates;
    const SweepRange range = range_of(proposer, moving, fixed, straight.space());
    for (const Peak& peak : sweep(moving, fixed, proposer.sweep, range, workers)) {
      if (examiner.allows(peak.matrix, 0.06)) candidates.push_back({peak.matrix});
    }
    keep_distinct(candidates, kSamePeak, proposer.screened);
    // A guess that is better than a cell may be the only way to detail that cells average away.
    if (const auto& prior = straight.space().prior; prior && !range.scales.empty()) {
      candidates.push_back(
          {nearest_in_family(prior->matrix, moving.pyramid().size(), straight.space().transform)});
    }
    std::vector<Matrix3> poses;
    for (const Candidate& candidate : candidates) poses.push_back(candidate.matrix);
    examiner.overlay().prepare(poses, proposer.screen);
    for_each(candidates, [&](Candidate& candidate) { examiner.screen(candidate, proposer.screen); });
    keep_best(candidates);
    return candidates;
  }

  [[nodiscard]] const Candidates& first_screened() const {
    return first_screening.get([&] { return screened(proposers().front()); });
  }

  /// The mean z of the first proposer's also-rans, drawn towards a usual value when they are few.
  [[nodiscard]] double chance() const {
    constexpr std::size_t kLeaders = 2;
    constexpr double kUsual = 4;
    const Candidates& candidates = first_screened();
    double count = 2;
    double total = count * kUsual;
    for (std::size_t i = kLeaders; i < candidates.size(); ++i, ++count) total += candidates[i].screen_z;
    return total / count;
  }

  [[nodiscard]] std::vector<Hypothesis> judged(Candidates candidates) const {
    for_each(candidates, [&](Candidate& candidate) { examiner.finish(candidate); });
    keep_distinct(candidates, kSamePolished);
    const double usual = chance();
    for_each(candidates, [&](Candidate& candidate) {
      candidate.dossier.chance = usual;
      if (is_doubtful(candidate.dossier))
        candidate.dossier.opinion = examiner.overlay().opinion(candidate.matrix);
    });
    std::vector<Hypothesis> hypotheses;
    for (const Candidate& candidate : candidates)
      hypotheses.push_back({candidate.matrix * straight.matrix(), scores_of(candidate.dossier)});
    return hypotheses;
  }
};

Matcher::Matcher(ImageView moving, ImageView fixed, const SearchSpace& space, Workers& workers) {
  if (space.prior) validate(*space.prior);
  state_ = std::make_unique<State>(moving, fixed, space, workers);
}

Matcher::~Matcher() = default;

std::vector<Hypothesis> Matcher::propose(std::string_view proposer) {
  const State& s = *state_;
  const std::vector<Proposer> all = proposers();
  const auto named =
      std::find_if(all.begin(), all.end(), [&](const Proposer& p) { return p.name == proposer; });
  if (named == all.end()) throw std::invalid_argument("unknown proposer '" + std::string(proposer) + "'");
  Candidates candidates = named == all.begin() ? s.first_screened() : s.screened(*named);
  s.keep_best(candidates, kToAdvance);
  s.for_each(candidates, [&](Candidate& candidate) { s.examiner.advance(candidate); });
  s.keep_best(candidates, kToFinish);
  std::vector<Hypothesis> hypotheses = s.judged(std::move(candidates));
  std::stable_sort(hypotheses.begin(), hypotheses.end(), [](const Hypothesis& a, const Hypothesis& b) {
    return a.scores.front() > b.scores.front();
  });
  return hypotheses;
}

std::vector<Hypothesis> Matcher::assess(const std::vector<Matrix3>& poses) {
  const State& s = *state_;
  Candidates candidates;
  for (const Matrix3& pose : poses) {
    const Matrix3 straightened = pose * invert(s.straight.matrix());
    if (!(linear_part(straightened, s.moving.centroid()).determinant() > 0)) continue;
    candidates.push_back(
        {nearest_in_family(straightened, s.moving.pyramid().size(), s.straight.space().transform)});
  }
  s.for_each(candidates, [&](Candidate& candidate) { s.examiner.screen(candidate, kCoarseView); });
  s.keep_distinct(candidates, kSamePolished);
  s.for_each(candidates, [&](Candidate& candidate) { s.examiner.advance(candidate); });
  return s.judged(std::move(candidates));
}

std::optional<Matrix3> Matcher::better_in_perspective(const Matrix3& pose) const {
  const State& s = *state_;
  const SearchSpace any{Transform::projective, std::nullopt};
  const auto better = Examiner(s.moving, s.fixed, any, s.workers).spread(pose * invert(s.straight.matrix()));
  constexpr double kBeyondChance = 12;  // A z; two more freedoms can lift a weak pose nearly so far.
  if (!better || better->dossier.middle.z < kBeyondChance) return {};
  return better->matrix * s.straight.matrix();
}

bool Matcher::looks_symmetric(const Matrix3& pose) const {
  const State& s = *state_;
  const bool moving = s.examiner.overlay().moving_is_inner(pose);
  return s.symmetric.at(moving ? 0 : 1).get([&] {
    return coalign::looks_symmetric(moving ? s.moving : s.fixed, s.workers);
  });
}

std::array<ImageView, 2> Matcher::pixels_for(const Matrix3& pose) const {
  return state_->pixels.images(pose);
}

}  // namespace coalign

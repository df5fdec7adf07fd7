#include "coalign/refine/refine.hpp"

#include <algorithm>

#include <cmath>

#include <stdexcept>
#include <vector>

#include "refine/misfit.hpp"
#include "refine/solution.hpp"

namespace coalign {
namespace refining {
namespace {

constexpr double kStartDeviation = 0.005;  // Of each direction, as a share of the overlap's width.
constexpr double kCoarsestWidth = 80;      // The overlap is once to twice this many pixels across at first.
constexpr double kThinnest = 24;
constexpr int kTrialPatches = 16;  // Also all that the field is worth: what limits it is not noise.
constexpr int kMostPatches = 64;
constexpr int kMargin = 4;
constexpr int kSearchMargin = kSearchReach + 2;
constexpr int kMostSteps = 5;
constexpr double kInterpolationBias =
    6e-4;  // Pixels that are left on photographs when it does not average out.
// Correlations of the grey values, above which the sensors are alike, may be, or may be under heavy noise.
constexpr double kAlike = 0.9;
constexpr double kPerhapsAlike = 0.6;
constexpr double kPerhapsNoisy = 0.25;
// A level whose error is under this many of its pixels lets the next one be skipped.
constexpr double kSureEnoughToSkip = 0.05;

// One whose error is over this many has seen too little to end the descent: the detail may all be finer.
constexpr double kVague = 0.25;

/// A solution, and how it was reached.
struct Attempt {
  Matrix3 from;
  Method method;
  Solution solution;
  double pixel = 1;  ///< Fixed pixels in one of the level's.

  double correlation = 0;  ///< Of the level's grey values.

  bool in_step = false;  ///< As in Patch.

  [[nodiscard]] double grain() const { return pixel * method.grain(); }

  /// The deviation, with a handicap for the bias that it does not show. Grey values that differ by more than
  /// noise are more biased than the field, and a gain in each block is more than alike sensors need.
  [[nodiscard]] double cost() const {
    if (method.on_field()) return solution.deviation;
    return solution.deviation * (1.1 + solution.coloured) *
           (method.likeness == Likeness::local_grey ? 1.1 : 1);
  }
};

/// Descends from a coarse level for as long as finer ones promise more, trying each on a few patches, and
/// then measures the best level in full.
class Refiner {
 public:
  Refiner(ImageView moving, ImageView fixed, const Matrix3& start, Transform transform,
          const Overlap& overlap, Workers& workers)
      : moving_(moving),
        fixed_(fixed),
        transform_(transform),
        overlap_(overlap),
        workers_(workers),
        start_(start) {}

  Refinement run() {
    int binning = coarsest_binning();
    Level level(moving_, fixed_, start_, overlap_, binning, workers_);
    Attempt best = trial(level, nullptr);
    while (binning > 1) {
      const double doubt = best.solution.deviation + std::sqrt(misfit_);
      binning /= binning >= 4 && doubt < kSureEnoughToSkip * best.pixel ? 4 : 2;
      Level finer(moving_, fixed_, start_, overlap_, binning, workers_);
      const Attempt attempt = trial(finer, &best);
      // A true misfit can only lower the correlation of finer pixels; aliasing at a coarse level can feign
      // one.
      if (1 - attempt.correlation < (1 - best.correlation) / 2) misfit_ = 0;
      // Under a misfit, finer blocks match only where the model happens to fit.
      const bool too_fine = std::sqrt(misfit_) > attempt.pixel;
      // In a near tie, grey values gain from the finer level's choice of filters, and the field gains
      // nothing.
      const double bar = (attempt.method.on_field() ? 0.9 : 1.1) * promise(level, best);
      if ((too_fine || promise(finer, attempt) > bar) && best.solution.measured > 0) {
        if (best.solution.deviation < kVague * best.pixel && attempt.correlation <= best.correlation) break;
        continue;
      }
      level = std::move(finer);
      best = attempt;
      misfit_ = std::max(misfit_, best.solution.misfit);
    }
    return conclude(finish(level, best));
  }

 private:
  [[nodiscard]] int coarsest_binning() const {
    for (int binning = 1;; binning *= 2) {
      const double pixel = Level::pixel_size(start_, overlap_, 2 * binning);
      if (!(overlap_.width() >= kCoarsestWidth * pixel && overlap_.thickness() >= kThinnest * pixel))
        return binning;
    }
  }

  /// The deviation to be expected once a level is measured in full.
  [[nodiscard]] static double promise(const Level& level, const Attempt& attempt) {
    const double whole = level.sites(attempt.method.on_field() ? kTrialPatches : kMostPatches).detail;
    return attempt.solution.deviation *
           (whole > 0 ? std::sqrt(level.sites(kTrialPatches).detail / whole) : 1);
  }

  [[nodiscard]] Attempt measure(Comparison& comparison, Attempt attempt, Method method) const {
    attempt.method = method;
    attempt.in_step = !comparison.patches().empty() && comparison.patches().front().in_step;
    attempt.solution = solve(comparison.blocks(method), overlap_, overlap_.tangents(attempt.from, transform_),
                             {attempt.grain(), method.dispersion(), kStartDeviation * overlap_.width()});
    return attempt;
  }

  /// The pose after an attempt's step, or a share of it. The linear model holds for about two grains.
  [[nodiscard]] Matrix3 outcome(const Attempt& attempt, double share = 1) const {
    const Flow& step = attempt.solution.step;
    return overlap_.moved(attempt.from, transform_,
                          step * (share / std::max(1.0, overlap_.length_of(step) / (2 * attempt.grain()))));
  }

  /// Whether what the linear model may have missed is small beside the noise, or beside `tolerance` pixels.
  [[nodiscard]] bool settled(const Attempt& attempt, double tolerance) const {
    const double length = overlap_.length_of(attempt.solution.step);
    const double missed = length * (0.05 + length / attempt.grain());
    const double noise = attempt.solution.deviation;
    return length < 2 * noise || missed < std::max(0.3 * noise, tolerance * attempt.pixel);
  }

  /// Steps once, and measures again.
  void step(const Level& level, int patches, int margin, Comparison& comparison, Attempt& attempt) const {
    attempt.from = outcome(attempt);
    comparison = {level.patches(level.sites(patches), attempt.from, margin, workers_), workers_};
    attempt = measure(comparison, attempt, attempt.method);
  }

  /// Measures in each way that the grey values and a coarser level leave open, and keeps the most precise.
  [[nodiscard]] Attempt choose_likeness(Comparison& comparison, const Attempt& blank,
                                        const Attempt* coarser) const {
    const double correlation = comparison.line().correlation;
    const bool open = coarser == nullptr || coarser->method.on_field();
    std::vector<Attempt> attempts;
    const auto consider = [&](Likeness likeness) {
      Method method{likeness};
      if (coarser != nullptr && coarser->method.on_field() == method.on_field())
        method.smoothing = coarser->method.smoothing;
      attempts.push_back(measure(comparison, blank, method));
    };
    if (!open) {
      consider(coarser->method.likeness);
    } else if (correlation > (coarser == nullptr ? kPerhapsNoisy : kPerhapsAlike)) {
      consider(Likeness::grey);
      const bool worth_more = correlation > (coarser == nullptr ? kPerhapsAlike : kAlike);
      if (worth_more && attempts.front().solution.coloured > 0) consider(Likeness::local_grey);
    }
    if (correlation <= (open ? kAlike : kPerhapsAlike)) consider(Likeness::orientation);
    return *std::min_element(attempts.begin(), attempts.end(),
                             [](const Attempt& a, const Attempt& b) { return a.cost() < b.cost(); });
  }

  [[nodiscard]] Attempt choose_smoothing(Comparison& comparison, Attempt best) const {
    const int first = best.method.smoothing;
    for (int way = -1; way <= 1 && best.method.smoothing == first; way += 2) {
      for (int next = first + way; next >= 0 && next < Method::kSmoothings; next += way) {
        const Attempt attempt = measure(comparison, best, {best.method.likeness, next});
        if (attempt.solution.deviation >= best.solution.deviation && best.solution.measured > 0) break;
        best = attempt;
      }
    }
    return best;
  }

  /// Chooses a method on a few patches. The first level, which has no `coarser`, also looks for gross misfit.
  Attempt trial(const Level& level, const Attempt* coarser) {
    Matrix3 from = start_;
    if (coarser != nullptr) {
      // Only what is more than noise is taken, since the start may be better than a coarse level can tell.
      const Solution& solution = coarser->solution;
      from =
          outcome(*coarser,
                  solution.chi_square > solution.measured ? 1 - solution.measured / solution.chi_square : 0);
    }
    const int margin = coarser == nullptr ? kSearchMargin : kMargin;
    Comparison comparison(level.patches(level.sites(kTrialPatches), from, margin, workers_), workers_);
    Attempt attempt = choose_likeness(
        comparison, {from, {}, {}, Level::pixel_size(start_, overlap_, level.binning())}, coarser);
    for (int i = 0; i < kMostSteps && !settled(attempt, 0.1); ++i)
      step(level, kTrialPatches, margin, comparison, attempt);
    if (level.binning() == 1 && !attempt.method.on_field()) attempt = choose_smoothing(comparison, attempt);
    attempt.correlation = comparison.line().correlation;
    if (coarser == nullptr)
      misfit_ = std::max(gross_misfit(comparison, attempt.method, workers_), attempt.solution.misfit);
    return attempt;
  }

  [[nodiscard]] Attempt finish(const Level& level, Attempt attempt) const {
    const int patches = attempt.method.on_field() ? kTrialPatches : kMostPatches;
    const bool partial = std::min(patches, level.size()) > kTrialPatches;
    Comparison comparison({}, workers_);
    for (int i = 0; i < kMostSteps && ((i == 0 && partial) || !settled(attempt, 1e-4)); ++i) {
      step(level, patches, kMargin, comparison, attempt);
    }
    return attempt;
  }

  [[nodiscard]] Refinement conclude(const Attempt& attempt) const {
    const Solution& solution = attempt.solution;
    const double misfit = std::max(misfit_, solution.misfit);
    FlowMatrix covariance = solution.covariance;
    const double bias = attempt.in_step ? kInterpolationBias * attempt.pixel : 0;
    covariance.diagonal().head<2>().array() += misfit / 2 + bias * bias;

    Refinement result;
    result.matrix = solution.measured > 0 ? outcome(attempt) : attempt.from;
    const Tangents tangents = overlap_.tangents(result.matrix, transform_);
    const SmallMatrix along = tangents.flows.transpose().lazyProduct(overlap_.metric());
    const SmallMatrix to_parameters = tangents.to_parameters.lazyProduct(along);
    const SmallMatrix spread = to_parameters.lazyProduct(covariance);
    const SmallMatrix product = spread.lazyProduct(to_parameters.transpose());
    result.covariance = (product + product.transpose()) / 2;
    result.misfit = std::sqrt(misfit);
    result.error = std::sqrt(covariance.cwiseProduct(overlap_.metric()).sum());
    if (solution.measured > 0)
      result.evidence = attempt.method.on_field() ? Evidence::orientation : Evidence::intensity;
    return result;
  }

  ImageView moving_;
  ImageView fixed_;
  Transform transform_;
  const Overlap& overlap_;
  Workers& workers_;
  const Matrix3& start_;
  double misfit_ = 0;  // A mean square: the most that any level has shown.
};

}  // namespace
}  // namespace refining

std::string_view name_of(Evidence evidence) {
  if (evidence == Evidence::none) return "none";
  return evidence == Evidence::orientation ? "orientation" : "intensity";
}

Refinement refine(ImageView moving, ImageView fixed, const Matrix3& start, Transform transform,
                  Workers& workers) {
  if (!start.allFinite() || !invert(start).allFinite() || start(2, 2) == 0) {
    throw std::invalid_argument("the start must be a finite, invertible matrix");
  }
  const MemoryScope memory;
  const refining::Overlap overlap(moving, fixed, start);
  if (overlap.points().size() < 4) {
    const double size = std::max({fixed.width, fixed.height, 1});
    const Eigen::Matrix2d anywhere = Eigen::Matrix2d::Identity() * (size * size / 2);
    return {start, covariance_of_shift(start, transform, anywhere), 0, size, Evidence::none};
  }
  return refining::Refiner(moving, fixed, start, transform, overlap, workers).run();
}

}  // namespace coalign

#include "solvers/box_search.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <deque>
#include <numeric>
#include <tuple>

namespace coalign::solvers {
namespace {

// A squared distance this near a squared radius, relatively, decides nothing.
constexpr double kDoubt = 1e-8;
constexpr double kRemeasure = 100;  // Updates lose digits, so a box this much smaller is measured afresh.
constexpr int kFewEntries = 4;
constexpr std::size_t kMostStalls = 3;  // For each axis. Boundaries that coincide or touch never part.

/// A ball whose boundary may cross a box, or which is all that its owner is sure of there.
struct Entry {
  double nearest, furthest;  // Squared distances from its centre to the box.
  int rank;                  // In the order of owner, then falling weight.
};

struct Ranked {
  double inner, outer;  // The squared radius, less and plus the doubt.
  Weight weight;
  int owner;  // From 0.
  int row;
};

struct Box {
  std::vector<Entry> entries;
  std::vector<int> settled;  // Rows of balls that hold the box and newly prove to be their owner's best.
  int entry_count = 0;
  int settled_count = 0;
  Weight settled_weight = 0;  // With those of the boxes around this one.
  Weight bound = 0;
};

double squared_nearest(double center, double low, double high) {
  const double distance = center - std::min(std::max(center, low), high);
  return distance * distance;
}

double squared_furthest(double center, double low, double high) {
  const double distance = std::max(center - low, high - center);
  return distance * distance;
}

class BoxSearch {
 public:
  BoxSearch(const Balls& balls, const std::vector<Weight>& weights, const std::vector<int>& owners,
            SubsetSearch& subsets, const Incumbent& best, Effort& effort)
      : subsets_(subsets),
        best_(best),
        effort_(effort),
        centers_(balls.centers.rows(), balls.centers.cols()) {
    std::vector<int> rows(weights.size());
    std::iota(rows.begin(), rows.end(), 0);
    std::sort(rows.begin(), rows.end(), [&](int a, int b) {
      return std::tie(owners[a], weights[b], a) < std::tie(owners[b], weights[a], b);
    });
    int owner = 0;
    for (const int row : rows) {
      if (!ranked_.empty() && owners[row] != owners[ranked_.back().row]) ++owner;
      centers_.row(static_cast<Eigen::Index>(ranked_.size())) = balls.centers.row(row);
      const double squared = balls.radii[row] * balls.radii[row];
      ranked_.push_back({squared * (1 - kDoubt), squared * (1 + kDoubt), weights[row], owner, row});
    }
    for (Eigen::Index k = 0; k < centers_.cols(); ++k) {
      const double low = (balls.centers.col(k) - balls.radii).minCoeff();
      const double high = (balls.centers.col(k) + balls.radii).maxCoeff();
      sides_.push_back({std::nextafter(low, -HUGE_VAL), std::nextafter(high, HUGE_VAL)});
    }
  }

  void run() {
    Box whole;
    for (int rank = 0; rank < static_cast<int>(ranked_.size()); ++rank) whole.entries.push_back({0, 0, rank});
    whole.entry_count = static_cast<int>(ranked_.size());
    explore(whole, 0, 0, HUGE_VAL);
  }

 private:
  struct Side {
    double low, high;
  };

  /// `stalls` counts the halvings since a ball was last decided; `measured` is the width at the last measure.
  void explore(Box& box, std::size_t depth, std::size_t stalls, double measured) {
    if (box.entry_count <= kFewEntries || stalls > kMostStalls * sides_.size()) return finish(box);
    const auto widest = std::max_element(sides_.begin(), sides_.end(),
                                         [](Side a, Side b) { return a.high - a.low < b.high - b.low; });
    const Side side = *widest;
    if ((side.high - side.low) * kRemeasure < measured) {
      measure(box);
      measured = side.high - side.low;
    }
    if (depth == halves_.size()) halves_.emplace_back();
    std::array<Box, 2>& halves = halves_[depth];
    const double middle = side.low / 2 + side.high / 2;
    const std::array<Side, 2> parts{{{side.low, middle}, {middle, side.high}}};
    const double* centers = centers_.col(widest - sides_.begin()).data();
    for (const int i : {0, 1}) narrow(box, centers, side, parts[i], halves[i]);
    effort_.spend(8 + box.entry_count);

    const int better = halves[1].bound > halves[0].bound ? 1 : 0;
    for (const int i : {better, 1 - better}) {
      Box& half = halves[i];
      if (half.bound <= best_.weight) break;
      *widest = parts[i];
      members_.insert(members_.end(), half.settled.begin(), half.settled.begin() + half.settled_count);
      explore(half, depth + 1, half.entry_count == box.entry_count ? stalls + 1 : 0, measured);
      members_.resize(members_.size() - half.settled_count);
    }
    *widest = side;
  }

  void measure(Box& box) const {
    for (int i = 0; i < box.entry_count; ++i) {
      Entry& entry = box.entries[i];
      entry.nearest = entry.furthest = 0;
      for (int k = 0; k < centers_.cols(); ++k) {
        entry.nearest += squared_nearest(centers_(entry.rank, k), sides_[k].low, sides_[k].high);
        entry.furthest += squared_furthest(centers_(entry.rank, k), sides_[k].low, sides_[k].high);
      }
    }
  }

  /// Makes `half` from `box`, of which one `side` shrinks to `part`. Its tests are too even to branch on.
  void narrow(const Box& box, const double* centers, Side side, Side part, Box& half) const {
    if (static_cast<int>(half.entries.size()) < box.entry_count) {
      half.entries.resize(box.entry_count);
      half.settled.resize(box.entry_count);
    }
    Entry* const entries = half.entries.data();
    int* const settled = half.settled.data();
    const Ranked* const ranked = ranked_.data();
    int count = 0;
    int settled_count = 0;
    Weight settled_weight = box.settled_weight;
    Weight bound = box.settled_weight;
    int touched_owner = -1;
    int held_owner = -1;
    for (const Entry *at = box.entries.data(), *end = at + box.entry_count; at != end; ++at) {
      Entry entry = *at;
      const Ranked& ball = ranked[entry.rank];
      const double center = centers[entry.rank];
      entry.nearest +=
          squared_nearest(center, part.low, part.high) - squared_nearest(center, side.low, side.high);
      entry.furthest +=
          squared_furthest(center, part.low, part.high) - squared_furthest(center, side.low, side.high);
      const int touches =
          static_cast<int>(!(entry.nearest > ball.outer)) & static_cast<int>(ball.owner != held_owner);
      const int holds = touches & static_cast<int>(entry.furthest < ball.inner);
      const int leads = touches & static_cast<int>(ball.owner != touched_owner);
      const int settles = holds & leads;
      touched_owner += (ball.owner - touched_owner) & -touches;
      held_owner += (ball.owner - held_owner) & -holds;
      bound += ball.weight & -Weight{leads};
      settled_weight += ball.weight & -Weight{settles};
      settled[settled_count] = ball.row;
      settled_count += settles;
      entries[count] = entry;
      count += touches - settles;
    }
    half.entry_count = count;
    half.settled_count = settled_count;
    half.settled_weight = settled_weight;
    half.bound = bound;
  }

  void finish(const Box& box) {
    std::vector<int> candidates(box.entry_count);
    for (int i = 0; i < box.entry_count; ++i) candidates[i] = ranked_[box.entries[i].rank].row;
    subsets_.run(members_, candidates);
  }

  SubsetSearch& subsets_;
  const Incumbent& best_;
  Effort& effort_;
  std::vector<Ranked> ranked_;
  Eigen::MatrixXd centers_;  // By rank, one column for each axis.
  std::vector<Side> sides_;
  std::deque<std::array<Box, 2>> halves_;  // By depth.
  std::vector<int> members_;
};

}  // namespace

void search_by_boxes(const Balls& balls, const std::vector<Weight>& weights, const std::vector<int>& owners,
                     SubsetSearch& subsets, const Incumbent& best, Effort& effort) {
  BoxSearch(balls, weights, owners, subsets, best, effort).run();
}

}  // namespace coalign::solvers

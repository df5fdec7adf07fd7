#include "members/correlator.hpp"

#include <algorithm>
#include <cmath>

namespace coalign {
namespace {

constexpr std::size_t kHitsKept = 300;

void keep_best(std::vector<Hit>& hits) {
  // Ties are broken by pose, so that the order does not depend on how the work was shared out.
  const auto rank = [](const Hit& hit) {
    return std::array<double, 5>{-hit.score, hit.angle, hit.factor, hit.cell.x(), hit.cell.y()};
  };
  const std::size_t kept = std::min(hits.size(), kHitsKept);
  std::nth_element(hits.begin(), hits.begin() + static_cast<std::ptrdiff_t>(kept), hits.end(),
                   [&](const Hit& a, const Hit& b) { return rank(a) < rank(b); });
  hits.resize(kept);
}

/// Correlates one batch of a pattern's angles with tiles of one period.
class Correlator {
 public:
  Correlator(const Pattern& pattern, int batch, const float* turned, kernels::Period period,
             int hits_per_angle)
      : pattern_(pattern),
        first_angle_(batch * lanes_),
        hits_per_angle_(hits_per_angle),
        period_(period),
        spectra_(room_for(period)),
        scratch_(room_for(period)) {
    COALIGN_KERNEL(transform_patterns)(turned, pattern_.radius(), period_, spectra_.get());
  }

  void run(const Tile& tile, const float* spectrum, std::vector<Hit>& hits) {
    Image weights(tile.y.count, tile.x.count);
    int shifts = 0;
    for (int x = 0; x < tile.x.count; ++x) {
      for (int y = 0; y < tile.y.count; ++y) {
        weights(y, x) = tile.scene->weights(tile.x.first + x, tile.y.first + y);
        shifts += weights(y, x) > 0 ? 1 : 0;
      }
    }
    if (shifts == 0) return;
    Columns columns{{2 * lanes_, tile.x.count}, {2 * lanes_, tile.x.count}};
    Image energy(lanes_, 2);
    const kernels::ShiftWindow window{tile.x.first - tile.x.origin, tile.y.first - tile.y.origin,
                                      tile.x.count, tile.y.count, weights.data()};
    COALIGN_KERNEL(correlate)
    (spectrum, spectra_.get(), period_, window, pattern_.cue() == Cue::brightness, scratch_.get(),
     columns.peaks.data(), columns.rows.data(), energy.data());
    const Turns& turns = pattern_.turns();
    for (int lane = 0; lane < lanes_ && first_angle_ + lane < static_cast<int>(turns.angles.size()); ++lane) {
      // Where chance correlations run high, as when two street grids line up, a peak means a little less.
      constexpr double kPriorShifts = 100;
      const double variance =
          ((energy(lane, 0) + energy(lane, 1)) / 2 + kPriorShifts) / (shifts + kPriorShifts);
      const double gain = std::pow(variance, -0.2);
      const double angle = turns.angles[first_angle_ + lane];
      collect(tile, columns, lane, angle, gain, hits);
      if (turns.with_half_turns) collect(tile, columns, lanes_ + lane, angle + kPi, gain, hits);
    }
    if (hits.size() > 4 * kHitsKept) keep_best(hits);
  }

 private:
  /// The best of each column of shifts, at (slot, column).
  struct Columns {
    Image peaks;
    Image rows;
  };

  [[nodiscard]] Floats room_for(kernels::Period period) const {
    return allocate_floats(static_cast<std::size_t>(period.width + 1) * (period.height + 1) * 2 * lanes_);
  }

  void collect(const Tile& tile, Columns& columns, int slot, double angle, double gain,
               std::vector<Hit>& hits) const {
    Image& peaks = columns.peaks;
    for (int n = 0; n < hits_per_angle_; ++n) {
      int best = 0;
      float highest = 0;
      for (int x = 0; x < tile.x.count; ++x) {
        best = peaks(slot, x) > highest ? x : best;
        highest = std::max(highest, peaks(slot, x));
      }
      if (highest == 0) return;
      const Point cell(tile.x.first + best, tile.y.first + static_cast<int>(columns.rows(slot, best)));
      hits.push_back({gain * highest, angle, tile.scene->factor, cell.array() - tile.scene->margin});
      for (int x = std::max(0, best - 1); x < std::min(tile.x.count, best + 2); ++x) peaks(slot, x) = 0;
    }
  }

  const Pattern& pattern_;
  int lanes_ = COALIGN_KERNEL(lane_count)();
  int first_angle_;
  int hits_per_angle_;
  kernels::Period period_;
  Floats spectra_;
  Floats scratch_;
};

void search_some(const std::vector<Tile>& tiles, const Pattern& pattern, Workers& workers,
                 std::vector<Hit>& hits) {
  std::vector<std::size_t> starts{0};  // Of the runs of tiles that have one period, and then their end.
  for (std::size_t i = 1; i < tiles.size(); ++i) {
    if (tiles[i].x.length != tiles[i - 1].x.length || tiles[i].y.length != tiles[i - 1].y.length)
      starts.push_back(i);
  }
  const auto runs = static_cast<int>(starts.size());
  starts.push_back(tiles.size());
  std::vector<Floats> spectra(tiles.size());
  workers.for_each(static_cast<int>(tiles.size()), [&](int i) { spectra[i] = spectrum_of(tiles[i]); });
  // A narrow search must still meet the rivals of its best peak.
  constexpr int kFewestHits = 24;
  const int hits_per_angle =
      std::max(1, kFewestHits / static_cast<int>(tiles.size() * pattern.turns().angles.size()));
  std::vector<std::vector<Hit>> found(static_cast<std::size_t>(pattern.batches()) * runs);
  workers.for_each(pattern.batches(), [&](int batch) {
    const Floats turned = pattern.turned(batch);
    workers.for_each(runs, [&](int run) {
      const Tile& first = tiles[starts[run]];
      Correlator correlator(pattern, batch, turned.get(), {first.x.length, first.y.length}, hits_per_angle);
      for (std::size_t i = starts[run]; i < starts[run + 1]; ++i)
        correlator.run(tiles[i], spectra[i].get(), found[batch * runs + run]);
    });
  });
  for (const std::vector<Hit>& some : found) hits.insert(hits.end(), some.begin(), some.end());
  keep_best(hits);
}

}  // namespace

std::vector<Hit> search_tiles(const std::vector<Tile>& tiles, const Pattern& pattern, Workers& workers) {
  constexpr std::ptrdiff_t kTilesAtOnce = 64;  // Their spectra take up to 26 MB.
  std::vector<Hit> hits;
  for (auto first = tiles.begin(); first != tiles.end();) {
    const auto last = first + std::min(kTilesAtOnce, tiles.end() - first);
    search_some({first, last}, pattern, workers, hits);
    first = last;
  }
  return hits;
}

}  // namespace coalign

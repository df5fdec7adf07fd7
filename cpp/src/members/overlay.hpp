#pragma once

#include <array>
#include <optional>

#include "members/blocks.hpp"
#include "members/cells.hpp"

namespace coalign {

/// A resolution at which a pose is examined.
struct View {
  double pixels;  ///< Across the overlap, unless the coarser image has fewer.
  bool pooled;    ///< Whether the field is computed finer and averaged, as a sweep's is.
};

/// The views that candidates are screened in.
inline constexpr View kPooledView{64, true};
inline constexpr View kCoarseView{90, false};

/// Blocks matched on a grid over the overlap of two images.
struct Matches {
  Matrix3 grid_from_fixed;
  std::vector<Block> blocks;  ///< None if the pose is degenerate or the images hardly overlap.

  /// The pose after a correction, which is a map of the grid onto itself.
  [[nodiscard]] Matrix3 corrected(const Matrix3& pose, const Matrix3& correction) const {
    return invert(grid_from_fixed) * correction * grid_from_fixed * pose;
  }
};

/// Lays the moving image on the fixed one and compares them. Safe to share among the workers' tasks.
class Overlay {
 public:
  /// How many sides from its centre the smaller image is compared: all of it, unless it is a strip.
  static constexpr double kUsualReach = 1.5;

  Overlay(const Subject& moving, const Subject& fixed, Workers& workers)
      : moving_(moving), fixed_(fixed), workers_(workers) {}

  /// Computes what the matches of these poses will share, with one thread for each image.
  void prepare(const std::vector<Matrix3>& poses, View view) const;
  [[nodiscard]] Matches match(const Matrix3& matrix, View view, double reach = kUsualReach) const;
  /// See network_opinion().
  [[nodiscard]] double opinion(const Matrix3& matrix) const;
  /// The mutual information of the grey levels, in nats.
  [[nodiscard]] double information(const Matrix3& matrix) const;

  /// Whether the moving image has the smaller footprint.
  [[nodiscard]] bool moving_is_inner(const Matrix3& matrix) const;
  /// The side of the smaller footprint, in fixed pixels.
  [[nodiscard]] double width(const Matrix3& matrix) const;
  /// How far apart two poses put the corners of the smaller image, as a share of its side.
  [[nodiscard]] double distance(const Matrix3& a, const Matrix3& b) const;
  /// Whether `reach` takes in all of the smaller image.
  [[nodiscard]] bool reaches_ends(const Matrix3& matrix, double reach) const;

 private:
  /// A window of one level of the fixed image's pyramid.
  struct Grid {
    int level;
    int x;
    int y;
    Size size;

    [[nodiscard]] Matrix3 from_fixed() const {
      return shift_by(Point(-x, -y)) * zoom_by(Pyramid::factor_of(level));
    }
    [[nodiscard]] ImageView in(ImageView whole) const { return whole.crop(x, y, size.width, size.height); }
  };

  /// The fixed image's field, as match_blocks() takes it.
  struct Target {
    std::array<Image, 2> padded;
    Image known;

    [[nodiscard]] FieldView in(const Grid& grid) const {
      return {{grid.in(padded[0]), grid.in(padded[1])}, grid.in(known)};
    }
  };

  template <class Value>
  using ByLevel = std::array<Lazy<Value>, Pyramid::kLevels>;

  [[nodiscard]] std::optional<Grid> grid_for(const Matrix3& matrix, double pixels, double reach) const;
  [[nodiscard]] const Cells& pooled_source(int level) const;
  [[nodiscard]] const Target& pooled_target(int level) const;
  /// A measure of the two images' grey levels on one grid; zero if there is no grid.
  template <class Measure>
  [[nodiscard]] double measured(const Matrix3& matrix, double pixels, const Measure& measure) const;
  [[nodiscard]] std::vector<Block> match_pooled(const Matrix3& grid_from_moving, const Grid& grid) const;
  [[nodiscard]] std::vector<Block> match_sharp(const Matrix3& grid_from_moving, const Grid& grid) const;

  const Subject& moving_;
  const Subject& fixed_;
  Workers& workers_;
  ByLevel<Cells> pooled_moving_;
  ByLevel<Target> pooled_fixed_;
  ByLevel<Target> sharp_fixed_;
};

}  // namespace coalign

#pragma once

#include <array>
#include <vector>

#include "coalign/runtime/workers.hpp"
#include "kernels/patches.hpp"
#include "refine/overlap.hpp"

namespace coalign::refining {

inline constexpr int kBlocksAcross = 4;
inline constexpr int kPatchBlocks = kBlocksAcross * kBlocksAcross;
inline constexpr int kPatchSide = kBlocksAcross * kernels::kBlockSide;

/// The first pixel of a block of a patch's plane.
[[nodiscard]] const float* block_in(const Image& plane, int margin, int block);

using PatchMoments = std::array<kernels::BlockMoments, kPatchBlocks>;
[[nodiscard]] PatchMoments moments_of(const Image& a, const Image& b, int margin);

/// The same square of both images, with a margin. Both lack data in the same places.
struct Patch {
  Image warped;     ///< Resampled on the grid of the other.
  Image reference;  ///< As it was.
  int margin = 0;   ///< Its outermost pixels have no data.
  /// Whether the grids keep one phase all over the overlap, so that errors of interpolation do not average
  /// out.
  bool in_step = false;
  kernels::Standard warped_standard{};
  kernels::Standard reference_standard{};
  PatchMoments moments{};    ///< Of `warped` and `reference`.
  Matrix3 fixed_from_patch;  ///< From pixels counted without the margin.
  /// The displacement of `warped`, in its pixels, when the answer moves by one fixed pixel.
  Eigen::Matrix2d response;
};

/// Where to cut patches.
struct Sites {
  std::vector<Eigen::Vector2i> corners;
  double detail = 0;  ///< A rough measure of the information at them.
};

/// Both images at about one resolution, each binned by a whole factor. The finer is the reference, on whose
/// grid the other is resampled, so that nothing is aliased and no pixel is left out.
class Level {
 public:
  /// `binning` counts pixels of the coarser image. The pixels and the overlap must outlive the level.
  Level(ImageView moving, ImageView fixed, const Matrix3& matrix, const Overlap& overlap, int binning,
        Workers& workers);

  /// Fixed pixels in one pixel of the level that has this binning.
  [[nodiscard]] static double pixel_size(const Matrix3& matrix, const Overlap& overlap, int binning);

  [[nodiscard]] int binning() const { return binning_; }
  /// How many patches would cover the overlap.
  [[nodiscard]] int size() const { return static_cast<int>(candidates_.size()); }
  /// All of the overlap, or else the most detailed patch in each of `most` parts of it.
  [[nodiscard]] Sites sites(int most) const;
  [[nodiscard]] std::vector<Patch> patches(const Sites& sites, const Matrix3& matrix, int margin,
                                           Workers& workers) const;

 private:
  struct Binned {
    Image storage;
    ImageView view;
    Matrix3 from_whole;
  };
  struct Candidate {
    Eigen::Vector2i corner;
    double detail;
  };

  [[nodiscard]] static Binned bin(ImageView image, int factor, const std::vector<Point>& needed);
  [[nodiscard]] const Binned& reference() const { return on_fixed_ ? fixed_ : moving_; }
  [[nodiscard]] const Binned& other() const { return on_fixed_ ? moving_ : fixed_; }
  [[nodiscard]] Matrix3 fixed_from_reference(const Matrix3& matrix) const;
  [[nodiscard]] Matrix3 other_from_reference(const Matrix3& matrix) const;
  [[nodiscard]] double detail_at(const Eigen::Vector2i& corner, const Matrix3& to_other) const;

  int binning_;
  Point centre_;
  double width_;
  Binned moving_;
  Binned fixed_;
  bool on_fixed_ = true;
  std::vector<Candidate> candidates_;
};

}  // namespace coalign::refining

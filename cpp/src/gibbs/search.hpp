// The default energy over one image, and the search for its peak.
#pragma once

#include "coalign/runtime/workers.hpp"
#include "gibbs/prototype.hpp"

namespace coalign::gibbs {

struct Peak {
  std::vector<Candidate> path;     ///< From the scan's pose to the best.
  std::vector<Matrix3> finalists;  ///< The best few distinct maxima, the path's end first.
  /// By how much it tops a typical maximum. A few more objects of its kind leave that alone.
  double margin = 0;
};

class Search {
 public:
  /// `prototype` must outlive the search.
  Search(const Prototype& prototype, ImageView image);

  /// Poses here are on the scene, which is the image at no more resolution than the smallest object needs.
  [[nodiscard]] Matrix3 scene_from_image() const { return zoom_by(zoom_); }
  [[nodiscard]] const Scene& scene() const { return scene_; }

  [[nodiscard]] Cues cues(const Matrix3& pose) const;
  [[nodiscard]] double texture_energy(const Matrix3& pose, Slope* slope = nullptr) const;
  /// The weighted cues and texture's energy, and a weak preference for the prototype's shape and direction.
  [[nodiscard]] double energy(const Matrix3& pose, Slope* slope = nullptr) const;
  [[nodiscard]] Peak find(Workers& workers) const;

 private:
  /// The sides of the object that are tried, in pixels of the image.
  struct Sides {
    double least = 0;
    double usual = 0;
    int count = 0;
  };

  [[nodiscard]] static Sides sides_for(const Prototype& prototype, Size image);
  [[nodiscard]] const FeatureMap& map(int rung) const;
  [[nodiscard]] const FeatureMap& map_for(const Matrix3& pose) const;
  [[nodiscard]] double rough_energy(const FeatureMap& map, const Matrix3& pose, Slope* slope) const;
  [[nodiscard]] double full_energy(const FeatureMap& map, const Matrix3& pose, Slope* slope) const;
  [[nodiscard]] std::vector<Candidate> starts(Workers& workers) const;

  const Prototype& prototype_;
  Sides sides_;
  double zoom_;
  Scene scene_;
  std::vector<Lazy<FeatureMap>> maps_;  ///< One for each side.
};

}  // namespace coalign::gibbs

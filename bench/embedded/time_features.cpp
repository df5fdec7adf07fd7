// Prints the median processor seconds of one call into the library, on one thread.
//   time_features register MOVING.pgm FIXED.pgm [PRIOR SHIFT]
//   time_features locate PROTOTYPE.pgm IMAGE.pgm MASK.pgm
//   time_features clique GRAPH               rows of a weight, then 1 for each neighbour
//   time_features deepest_point BALLS        rows of a centre and a radius
//   time_features best_intersection VOTES    rows of a centre, a radius, a weight and an owner
// A table is a text file: the counts of its rows and columns, then its numbers.
#include <algorithm>
#include <array>
#include <ctime>
#include <fstream>
#include <functional>
#include <iostream>
#include <iterator>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "coalign/gibbs/appearance.hpp"
#include "coalign/register.hpp"
#include "coalign/solvers/best_intersection.hpp"
#include "coalign/solvers/deepest_point.hpp"
#include "coalign/solvers/max_weight_clique.hpp"

namespace {

using Arguments = std::vector<std::string>;
using Call = std::function<void()>;

coalign::Execution one_thread() { return {1, {}}; }

coalign::Image read_pgm(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  std::string magic;
  int width = 0;
  int height = 0;
  int white = 0;
  (file >> magic >> width >> height >> white).ignore();
  const std::vector<unsigned char> pixels(std::istreambuf_iterator<char>(file), {});
  if (magic != "P5" || pixels.size() != static_cast<std::size_t>(width) * height) {
    throw std::invalid_argument(path + " is not an 8-bit PGM file");
  }
  return coalign::Image::from_buffer(pixels.data(), width, height);
}

Eigen::MatrixXd read_table(const std::string& path) {
  std::ifstream file(path);
  Eigen::Index rows = 0;
  Eigen::Index columns = 0;
  file >> rows >> columns;
  Eigen::MatrixXd table(rows, columns);
  for (double& value : table.reshaped<Eigen::RowMajor>()) file >> value;
  if (!file) throw std::invalid_argument(path + " is not a table");
  return table;
}

template <class Value>
std::vector<Value> column_of(const Eigen::MatrixXd& table, Eigen::Index index) {
  const Eigen::VectorX<Value> column = table.col(index).cast<Value>();
  return {column.begin(), column.end()};
}

Call registering(const Arguments& files) {
  coalign::RegisterOptions options;
  options.execution = one_thread();
  if (files.size() > 2) options.prior = coalign::Prior{read_table(files[2]), std::stod(files.at(3))};
  return [moving = read_pgm(files.at(0)), fixed = read_pgm(files.at(1)), options] {
    (void)coalign::register_images(moving, fixed, options);
  };
}

Call locating(const Arguments& files) {
  return [prototype = read_pgm(files.at(0)), image = read_pgm(files.at(1)), mask = read_pgm(files.at(2))] {
    (void)coalign::AppearanceModel::learn(prototype, mask).locate(image, one_thread());
  };
}

Call clique(const Arguments& files) {
  const Eigen::MatrixXd table = read_table(files.at(0));
  const int size = static_cast<int>(table.rows());
  const Eigen::MatrixX<unsigned char> edges = table.rightCols(size).cast<unsigned char>();
  return [edges, size, weights = column_of<double>(table, 0)] {
    (void)coalign::max_weight_clique(coalign::Graph::from_matrix(edges.data(), size), weights);
  };
}

Call deepest_point(const Arguments& files) {
  const Eigen::MatrixXd table = read_table(files.at(0));
  const coalign::Balls balls{table.leftCols(table.cols() - 1), table.rightCols(1)};
  return [balls] { (void)coalign::deepest_point(balls); };
}

Call best_intersection(const Arguments& files) {
  const Eigen::MatrixXd table = read_table(files.at(0));
  const Eigen::Index axes = table.cols() - 3;
  const coalign::Balls balls{table.leftCols(axes), table.col(axes)};
  return [balls, weights = column_of<double>(table, axes + 1), owners = column_of<int>(table, axes + 2)] {
    (void)coalign::best_intersection(balls, weights, owners);
  };
}

/// A quick call is repeated until the clock can tell its time.
double seconds_of(const Call& call) {
  constexpr std::clock_t kLeast = CLOCKS_PER_SEC / 200;
  for (int repeats = 1;; repeats *= 4) {
    const std::clock_t start = std::clock();
    for (int repeat = 0; repeat < repeats; ++repeat) call();
    const std::clock_t spent = std::clock() - start;
    if (spent >= kLeast) return static_cast<double>(spent) / CLOCKS_PER_SEC / repeats;
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::map<std::string, Call (*)(const Arguments&)> features{{"register", registering},
                                                                   {"locate", locating},
                                                                   {"clique", clique},
                                                                   {"deepest_point", deepest_point},
                                                                   {"best_intersection", best_intersection}};
  const Arguments arguments(argv, argv + argc);
  const auto prepare = features.at(arguments.at(1));
  const Call call = prepare({arguments.begin() + 2, arguments.end()});
  std::array<double, 5> times{};
  for (double& time : times) time = seconds_of(call);
  std::sort(times.begin(), times.end());
  std::cout << times[times.size() / 2] << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}

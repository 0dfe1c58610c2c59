#include <Eigen/Geometry>
#include <algorithm>
#include <map>
#include <numbers>
#include <random>

#include "examples/spacetime/model.hpp"

namespace spacetime {
namespace {

using Point = Eigen::Vector3d;
using Triangle = std::array<int, 3>;
using Entries = std::vector<Eigen::Triplet<double>>;

constexpr int corner_count = 12;
/// A node, as whole weights of the icosahedron's corners, so that faces agree on the nodes that they share.
using Weights = std::array<int, corner_count>;

struct Mesh {
  std::vector<Point> nodes;
  std::vector<Triangle> triangles;
};

// Those of three golden rectangles. Neighbours are 2 apart.
Point corner(int k) {
  Point point = Point::Zero();
  point[k % 3] = k / 3 % 2 == 0 ? 1 : -1;
  point[(k + 1) % 3] = k < corner_count / 2 ? std::numbers::phi : -std::numbers::phi;
  return point;
}

std::vector<Triangle> faces() {
  const auto joined = [](int a, int b) { return (corner(a) - corner(b)).norm() < 3; };
  std::vector<Triangle> found;
  for (int a = 0; a < corner_count; ++a) {
    for (int b = 0; b < a; ++b) {
      for (int c = 0; c < b; ++c) {
        if (joined(a, b) && joined(b, c) && joined(a, c)) found.push_back({a, b, c});
      }
    }
  }
  return found;
}

Point position(const Weights& weights) {
  Point sum = Point::Zero();
  for (int k = 0; k < corner_count; ++k) sum += weights.at(k) * corner(k);
  return sum.normalized();
}

Mesh sphere(int frequency) {
  using Key = std::pair<double, Weights>;
  std::map<Key, int> by_latitude;
  std::vector<std::array<const int*, 3>> triangles;
  for (const Triangle& face : faces()) {
    const auto node = [&](int i, int j) {
      Weights weights{};
      weights.at(face[0]) = i;
      weights.at(face[1]) = j;
      weights.at(face[2]) = frequency - i - j;
      return &by_latitude[{position(weights).z(), weights}];
    };
    for (int i = 0; i < frequency; ++i) {
      for (int j = 0; i + j < frequency; ++j) {
        triangles.push_back({node(i, j), node(i + 1, j), node(i, j + 1)});
        if (i + j + 1 < frequency) triangles.push_back({node(i + 1, j + 1), node(i + 1, j), node(i, j + 1)});
      }
    }
  }
  Mesh mesh;
  for (auto& [key, number] : by_latitude) {
    number = static_cast<int>(mesh.nodes.size());
    mesh.nodes.push_back(position(key.second));
  }
  for (const auto& [a, b, c] : triangles) mesh.triangles.push_back({*a, *b, *c});
  return mesh;
}

Sparse matrix_of(const Entries& entries, tegula::Index rows, tegula::Index columns) {
  Sparse matrix(rows, columns);
  matrix.setFromTriplets(entries.begin(), entries.end());
  return matrix;
}

void set_space(Model& model, const Mesh& mesh) {
  Entries mass;
  Entries stiffness;
  for (const Triangle& nodes : mesh.triangles) {
    const auto side_opposite = [&](int k) -> Point {
      return mesh.nodes[nodes.at((k + 1) % 3)] - mesh.nodes[nodes.at((k + 2) % 3)];
    };
    const double area = side_opposite(0).cross(side_opposite(1)).norm() / 2;
    for (int i = 0; i < 3; ++i) {
      mass.emplace_back(nodes.at(i), nodes.at(i), area / 3);
      for (int j = 0; j < 3; ++j)
        stiffness.emplace_back(nodes.at(i), nodes.at(j), side_opposite(i).dot(side_opposite(j)) / (4 * area));
    }
  }
  const auto n = std::ssize(mesh.nodes);
  model.c0 = matrix_of(mass, n, n);
  model.g1 = matrix_of(stiffness, n, n);
  const Sparse step = model.g1 * Sparse(model.c0.cwiseInverse());
  model.g2 = step * model.g1;
  model.g3 = step * model.g2;
}

void set_time(Model& model, int steps) {
  Entries mass;
  Entries stiffness;
  for (int k = 0; k + 1 < steps; ++k) {
    mass.insert(mass.end(), {{k, k, 0.5}, {k + 1, k + 1, 0.5}});
    stiffness.insert(stiffness.end(), {{k, k, 1}, {k + 1, k + 1, 1}, {k, k + 1, -1}, {k + 1, k, -1}});
  }
  model.m0 = matrix_of(mass, steps, steps);
  model.m1 = matrix_of({{0, 0, 0.5}, {steps - 1, steps - 1, 0.5}}, steps, steps);
  model.m2 = matrix_of(stiffness, steps, steps);
}

// Each is at a random point of a random triangle, with a constant and random covariates.
void set_observations(Model& model, const Mesh& mesh, int fixed_effects) {
  std::mt19937_64 random(1);
  std::uniform_real_distribution<double> uniform;
  std::normal_distribution<double> normal;
  const auto nodes = static_cast<int>(mesh.nodes.size());
  const auto field = static_cast<int>(model.field_size());
  Entries entries;
  model.y.resize(2 * field);
  for (int row = 0; row < 2 * field; ++row) {
    const Triangle& around = mesh.triangles[random() % mesh.triangles.size()];
    const auto [low, high] = std::minmax({uniform(random), uniform(random)});
    const std::array weights{low, high - low, 1 - high};
    for (int k = 0; k < 3; ++k)
      entries.emplace_back(row, row / (2 * nodes) * nodes + around.at(k), weights.at(k));
    for (int k = 0; k < fixed_effects; ++k) entries.emplace_back(row, field + k, k == 0 ? 1 : normal(random));
    model.y[row] = normal(random);
  }
  model.ax = matrix_of(entries, 2 * field, field + fixed_effects);
}

}  // namespace

Model model_on_sphere(int frequency, int steps, int fixed_effects) {
  const Mesh mesh = sphere(frequency);
  Model model;
  set_space(model, mesh);
  set_time(model, steps);
  set_observations(model, mesh, fixed_effects);
  return model;
}

}  // namespace spacetime

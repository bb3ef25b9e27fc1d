// Seeded data of several shapes.
#pragma once

#include <span>
#include <vector>

#include "base/random.h"
#include "winnow/import.h"

namespace winnow {

struct Vectors {
  std::size_t dimension;
  std::vector<float> values;

  [[nodiscard]] std::size_t rows() const { return values.size() / dimension; }
  std::span<float> operator[](std::size_t row) { return {&values[row * dimension], dimension}; }
  std::span<const float> operator[](std::size_t row) const {
    return {&values[row * dimension], dimension};
  }

  void Append(std::span<const float> more) {
    values.insert(values.end(), more.begin(), more.end());
  }
  // Removes the last `count` rows, and returns them.
  Vectors HoldOut(std::size_t count);
  void Scale(std::size_t row, float factor);
};

float Normal(Random& random);

Vectors Gaussian(std::size_t rows, std::size_t dimension, std::uint64_t seed);

// Like embeddings: `rank` Gaussian components on random axes, with a little noise everywhere. Sets
// with different seeds lie in different subspaces.
Vectors LowRank(std::size_t rows, std::size_t dimension, std::size_t rank, std::uint64_t seed);

// Rows drawn around `clusters` Gaussian centres, at `spread` times the centres' own.
Vectors Clustered(std::size_t rows, std::size_t dimension, std::size_t clusters, float spread,
                  std::uint64_t seed);

// `vectors` must outlive it.
class MemorySource final : public VectorSource {
 public:
  explicit MemorySource(const Vectors& vectors)
      : dimension_(vectors.dimension), left_(vectors.values) {}

  [[nodiscard]] std::string name() const override { return "memory"; }
  [[nodiscard]] std::size_t dimension() const override { return dimension_; }
  Result<std::size_t> Read(std::span<float> values) override;

 private:
  std::size_t dimension_;
  std::span<const float> left_;
};

}  // namespace winnow

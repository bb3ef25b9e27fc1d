#pragma once

#include <memory>
#include <span>
#include <string>

#include "expr/batch.h"
#include "query/query.h"

namespace winnow {

// Whose some values are.
struct Members {
  std::span<const std::uint32_t> groups;   // For each value.
  std::span<const std::uint32_t> weights;  // How many rows each stands for. Empty: one.

  [[nodiscard]] std::size_t size() const { return groups.size(); }
  [[nodiscard]] std::uint32_t weight(std::size_t i) const {
    return weights.empty() ? 1 : weights[i];
  }
};

// One aggregate's state for each of some groups. No result depends on the order of the values, or
// on how they were shared among states that were then merged.
class Accumulator {
 public:
  // For any kind but kCountDistinct and kConcat, whose states have no bound.
  static std::unique_ptr<Accumulator> For(Aggregate::Kind kind, Type argument, Collation collation);
  virtual ~Accumulator() = default;

  // New groups have had no values.
  virtual void Resize(std::size_t groups) = 0;
  // Of memory.
  [[nodiscard]] virtual std::size_t bytes() const = 0;
  // kCountRows does not look at `values`.
  virtual void Add(const Batch& values, const Members& members) = 0;
  virtual void Save(std::size_t group, std::string& out) const = 0;

  // These two are of group 0. The first adds a state that was saved, and the second appends the
  // result as a field and leaves the group with no values.
  virtual void Merge(ByteReader& in) = 0;
  virtual Result<void> Finish(std::string& fields) = 0;
};

}  // namespace winnow

// Raw vectors, as they were given. The file has two sections: the floats of each row that has a
// vector, and a bitset of those rows, which is empty if they all do.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "base/bitset.h"
#include "io/lease.h"

namespace winnow {

inline constexpr FileFormat kVectorColumnFormat{{'v', 'e', 'c', 's'}, 1};
inline constexpr std::size_t kVectorColumnSections = 2;

// Any thread may use it.
class VectorColumn {
 public:
  static Result<VectorColumn> Open(std::shared_ptr<const CheckedFile> file,
                                   std::shared_ptr<PageCache> cache, std::size_t rows,
                                   std::size_t dimension);

  [[nodiscard]] const Section& values() const { return *values_; }
  [[nodiscard]] std::size_t vector_bytes() const { return dimension_ * sizeof(float); }
  [[nodiscard]] std::size_t rows() const { return rows_; }
  [[nodiscard]] std::size_t dimension() const { return dimension_; }

  [[nodiscard]] bool Has(std::uint32_t row) const {
    return before_.empty() || TestBit(present_, row);
  }
  // How many rows have a vector, and which.
  [[nodiscard]] std::size_t count() const { return before_.empty() ? rows_ : before_.back(); }
  [[nodiscard]] std::vector<std::uint32_t> PresentRows() const;

  // The rest take rows that have a vector. This points vectors[i] at that of rows[i], for as long
  // as `values`, a lease of values(), has it.
  Result<void> Gather(Lease& values, std::span<const std::uint32_t> rows, const float** vectors,
                      const Lease::Ahead& ahead) const;
  // The same for as long as this object and `copies` last, and for any number of rows.
  Result<void> Keep(ReadStream& reads, std::span<const std::uint32_t> rows, const float** vectors,
                    Arena& copies) const;
  void Guess(Lease& values, std::span<const std::uint32_t> rows) const;

 private:
  VectorColumn(std::unique_ptr<const Section> values, Buffer<std::uint64_t> present,
               std::size_t rows, std::size_t dimension);

  // Their places among the vectors. It may use `room`.
  std::span<const std::uint32_t> PlacesOf(std::span<const std::uint32_t> rows,
                                          std::vector<std::uint32_t>& room) const;

  std::unique_ptr<const Section> values_;
  Buffer<std::uint64_t> present_;
  std::vector<std::uint32_t> before_;  // How many bits precede each word of present_, and its end.
  std::size_t rows_;
  std::size_t dimension_;
};

}  // namespace winnow

#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "io/mapped_section.h"
#include "text/field_index.h"
#include "text/index_format.h"

namespace winnow {

// Moves through the terms of a stored field.
class DictionaryReader final : public TermWalk {
 public:
  // `section` must outlive it, and holds `groups`.
  DictionaryReader(const MappedSection& section, Extent groups, std::uint32_t rows)
      : section_(section), groups_(groups), part_rows_(rows) {}

  Result<bool> Next() override;
  // Forwards, to the first term from `target` on. False if there is none.
  Result<bool> Seek(std::string_view target);

  [[nodiscard]] std::string_view term() const override { return {term_.data(), term_bytes_}; }
  Result<Postings> Read() override;

 private:
  [[nodiscard]] std::uint64_t group_count() const { return groups_.size / sizeof(Extent); }
  Result<const std::byte*> Fetch(Extent extent) const;
  [[nodiscard]] Result<std::string_view> ReadGroup(std::uint64_t group) const;
  [[nodiscard]] Result<std::string_view> FirstTermOf(std::uint64_t group) const;

  const MappedSection& section_;
  Extent groups_;
  std::uint32_t part_rows_;
  std::uint64_t next_group_ = 0;
  const char* at_ = nullptr;  // What is left of the open group.
  const char* end_ = nullptr;

  std::array<char, 512> term_;
  std::size_t term_bytes_ = 0;
  std::uint64_t rows_ = 0;
  std::uint64_t occurrences_ = 0;
  Extent postings_{};
};

}  // namespace winnow

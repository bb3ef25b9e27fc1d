#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "io/lease.h"
#include "text/field_index.h"
#include "text/index_format.h"

namespace winnow {

// Moves through the terms of a stored field.
class DictionaryReader final : public TermWalk {
 public:
  // `section` holds `groups`. It and `reads` must outlive the reader.
  DictionaryReader(const Section& section, Extent groups, std::uint32_t rows, ReadStream& reads)
      : section_(section), reads_(reads), groups_(groups), part_rows_(rows) {}

  Result<bool> Next() override;
  // Forwards, to the first term from `target` on. False if there is none.
  Result<bool> Seek(std::string_view target);

  [[nodiscard]] std::string_view term() const override { return {term_.data(), term_bytes_}; }
  Result<Postings> Read() override;

 private:
  [[nodiscard]] std::uint64_t group_count() const { return groups_.size / sizeof(Extent); }
  // It is valid as long as `copy` is left alone.
  Result<std::string_view> ReadGroup(std::uint64_t group, bool is_next,
                                     std::vector<std::byte>& copy);
  Result<std::string_view> FirstTermOf(std::uint64_t group);

  const Section& section_;
  ReadStream& reads_;
  Trail trail_;
  std::vector<std::byte> open_copy_;
  std::vector<std::byte> probed_copy_;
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

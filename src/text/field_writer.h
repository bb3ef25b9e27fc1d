#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "io/checked_writer.h"
#include "text/index_format.h"
#include "text/postings.h"

namespace winnow {

// Appends one field to the first section of index_format.h.
class FieldWriter {
 public:
  FieldWriter(CheckedWriter& file, std::vector<std::uint32_t> lengths)
      : file_(file), lengths_(std::move(lengths)) {}

  // In the order of their bytes. `postings` has rows, and they ascend.
  Result<void> Add(std::string_view term, const PlainPostings& postings);
  Result<StoredField> Finish(std::uint32_t id);

 private:
  Result<void> WritePostings(const PlainPostings& postings);
  Result<void> WriteDictionary();

  CheckedWriter& file_;
  std::vector<std::uint32_t> lengths_;
  std::size_t terms_ = 0;
  std::string previous_;
  // Many groups are written together, so that a scan of the terms reads few pages.
  std::string dictionary_;
  std::vector<Extent> groups_;
  std::size_t written_groups_ = 0;  // The offsets of the others are into dictionary_.

  std::vector<PostingBlock> blocks_;
  std::string rows_;
  std::string positions_;
  std::string last_;
};

}  // namespace winnow
